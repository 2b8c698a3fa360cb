"""Rewrites prices and reference numbers, which the Piper text-to-speech model reads badly."""

import re
import unicodedata

# Piper reads "$12" as "dollar twelve".
_PRICE = re.compile(r"([$€£])(\d+(?:[.,]\d+)*)")
_CURRENCY_WORDS = {"$": "dollars", "€": "euros", "£": "pounds"}
_REAIS = re.compile(r"R\$\s*(\d+(?:\.\d{3})*)(?:,(\d\d))?")
# This matches a long number other than a year. Read as thousands, it would often be misheard.
_REFERENCE = re.compile(r"(?<![\d.,$€£])(?<!\$ )(?!(?:19|20)\d\d\b)\d{4,}(?![.,]?\d)")


def normalise_for_speech(text: str, voice: str) -> str:
    """Return the text with long numbers spelt digit by digit, and with prices in spoken order."""
    text = _REFERENCE.sub(lambda digits: " ".join(digits[0]), unicodedata.normalize("NFC", text))
    if voice.startswith("en_"):
        return _PRICE.sub(lambda price: f"{price[2]} {_CURRENCY_WORDS[price[1]]}", text)
    return _REAIS.sub(_spell_out_reais, text) if voice.startswith("pt_") else text


def _spell_out_reais(price: re.Match[str]) -> str:
    whole = price[1].replace(".", "")
    cents = int(price[2] or 0)
    reais = f"{whole} {'real' if whole == '1' else 'reais'}"
    return f"{reais} e {cents} centavos" if cents else reais
