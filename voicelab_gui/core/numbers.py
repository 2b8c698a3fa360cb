"""Spoken numbers as digits."""

import regex

_WITH_NUMBER_WORDS = ("en", "de", "es", "fr", "it", "nl", "pt")
_ONE_BY_ONE = regex.compile(r"(?<![\d.,])\d(?:[ ,-]+\d(?![\d]|[.,]\d)){2,}")
_AND_CENTS = regex.compile(
    r"(\d+) (dollars?|euros?|pounds?),? (?:and )?(\d{1,2}) (?:cents?|pence)\b", regex.I
)


def with_digits(text: str, language: str, *, joined: bool = True) -> str:
    """ "Twelve dollars and five cents" is "12.05 dollars", and "four four one" is "441"."""
    if language in _WITH_NUMBER_WORDS:
        from text_to_num import alpha2digit

        text = alpha2digit(text, language, 0)
    return (
        _ONE_BY_ONE.sub(lambda run: regex.sub(r"\D", "", run[0]), with_cents(text))
        if joined
        else text
    )


def with_cents(text: str) -> str:
    return _AND_CENTS.sub(lambda price: f"{price[1]}.{int(price[3]):02} {price[2]}", text)
