"""Rewrites numbers in languages other than English into the notation that the parsers expect."""

import unicodedata

import regex

_NUMBER_WORD_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
# Spanish is left out, because it uses a decimal point in some countries and a comma in others.
_DECIMAL_COMMA_LANGUAGES = ("de", "fr", "it", "nl", "pt")
_GROUPED_THOUSANDS = regex.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:[.\xa0\u202f]\d{3})+(?![.-]?\d)")
_DECIMAL_COMMA = regex.compile(r"(?<![\d.,])(\d+),(\d+)(?![.,]?\d)")
_CURRENCY_AFTER = regex.compile(
    r"(?<![\d.,])(\d+(?:\.\d+)?)\s*(reais\b|real\b|euros?\b|€)"
    r"(?: (?:e|et|und|en) (\d{1,2}) (?:centavos?|c[êée]nt\w*))?",
    regex.I,
)
_HOURS = regex.compile(r"\b0?(\d{1,2})(?:[h:](\d\d)\b|h\b| horas?\b(?: e (\d\d)\b)?)", regex.I)
_FIRST_OF_MONTH = regex.compile(r"\b(?:1º|01)(?= de )")


def convert_number_words(text: str, language: str) -> str:
    """Convert number words to digits, such as "vinte e dois" to "22". English is left unchanged."""
    if (code := language[:2].lower()) not in _NUMBER_WORD_LANGUAGES:
        return text
    from text_to_num import alpha2digit

    return str(alpha2digit(unicodedata.normalize("NFC", text), code, 0))


def normalise_notation(text: str, language: str) -> str:
    """Rewrite another language's numbers, prices and times in English notation.

    For example, "1.200,50" becomes "1200.50", "doze reais" becomes "R$ 12" and "14h30" becomes
    "14:30".
    """
    text = convert_number_words(text, language)
    if language[:2].lower() not in _DECIMAL_COMMA_LANGUAGES:
        return text
    text = _GROUPED_THOUSANDS.sub(lambda number: regex.sub(r"\D", "", number[0]), text)
    text = _CURRENCY_AFTER.sub(_format_price, _DECIMAL_COMMA.sub(r"\1.\2", text))
    text = _HOURS.sub(lambda time: f"{time[1]}:{time[2] or time[3] or '00'}", text)
    return _FIRST_OF_MONTH.sub("1", text)


def _format_price(match: regex.Match[str]) -> str:
    sign = "R$" if match[2].lower().startswith("rea") else "€"
    return f"{sign} {match[1]}" + (f".{int(match[3]):02}" if match[3] else "")
