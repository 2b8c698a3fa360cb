"""Rewrites the numbers of languages other than English in the notation that the readers know."""

import unicodedata

import regex

_WITH_NUMBER_WORDS = ("de", "es", "fr", "it", "nl", "pt")
# Not Spanish, which writes a decimal point in some countries and a comma in others.
_WITH_DECIMAL_COMMA = ("de", "fr", "it", "nl", "pt")
_IN_THOUSANDS = regex.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[.\xa0\u202f]\d{3})+(?![.-]?\d)")
_DECIMAL_COMMA = regex.compile(r"(?<![\d.,])(\d+),(\d+)(?![.,]?\d)")
_CURRENCY_AFTER = regex.compile(
    r"(?<![\d.,])(\d+(?:\.\d+)?)\s*(reais\b|real\b|euros?\b|€)"
    r"(?: (?:e|et|und|en) (\d{1,2}) (?:centavos?|c[êée]nt\w*))?",
    regex.I,
)
_HOURS = regex.compile(r"\b0?(\d{1,2})(?:[h:](\d\d)\b|h\b| horas?\b(?: e (\d\d)\b)?)", regex.I)
_FIRST_OF_MONTH = regex.compile(r"\b(?:1º|01)(?= de )")


def convert_number_words(text: str, language: str) -> str:
    """Turn number words into digits: "vinte e dois" becomes "22". English is left alone."""
    if (code := language[:2].lower()) not in _WITH_NUMBER_WORDS:
        return text
    from text_to_num import alpha2digit

    return str(alpha2digit(unicodedata.normalize("NFC", text), code, 0))


def normalise_notation(text: str, language: str) -> str:
    """Rewrite "1.200,50" as "1200.50", "doze reais" as "R$ 12", and "14h30" as "14:30"."""
    text = convert_number_words(text, language)
    if language[:2].lower() not in _WITH_DECIMAL_COMMA:
        return text
    text = _IN_THOUSANDS.sub(lambda number: regex.sub(r"\D", "", number[0]), text)
    text = _CURRENCY_AFTER.sub(_price, _DECIMAL_COMMA.sub(r"\1.\2", text))
    text = _HOURS.sub(lambda time: f"{time[1]}:{time[2] or time[3] or '00'}", text)
    return _FIRST_OF_MONTH.sub("1", text)


def _price(found: regex.Match[str]) -> str:
    sign = "R$" if found[2].lower().startswith("rea") else "€"
    return f"{sign} {found[1]}" + (f".{int(found[3]):02}" if found[3] else "")
