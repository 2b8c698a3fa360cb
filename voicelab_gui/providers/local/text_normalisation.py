"""Rewrites what Piper would read badly."""

import re
import unicodedata

# Piper reads "$12" as "dollar twelve".
_PRICE = re.compile(r"([$€£])(\d+(?:[.,]\d+)*)")
_CURRENCY_WORDS = {"$": "dollars", "€": "euros", "£": "pounds"}
_REAIS = re.compile(r"R\$\s*(\d+(?:\.\d{3})*)(?:,(\d\d))?")
# People give a reference digit by digit; read as thousands, it is often misheard. Years are left.
_REFERENCE = re.compile(r"(?<![\d.,$€£])(?<!\$ )(?!(?:19|20)\d\d\b)\d{4,}(?![.,]?\d)")


def normalise_for_speech(text: str, voice: str) -> str:
    text = _REFERENCE.sub(lambda digits: " ".join(digits[0]), unicodedata.normalize("NFC", text))
    if voice.startswith("en_"):
        return _PRICE.sub(lambda price: f"{price[2]} {_CURRENCY_WORDS[price[1]]}", text)
    return _REAIS.sub(_in_reais, text) if voice.startswith("pt_") else text


def _in_reais(price: re.Match[str]) -> str:
    whole, cents = price[1].replace(".", ""), int(price[2] or 0)
    return f"{whole} {'real' if whole == '1' else 'reais'}" + f" e {cents} centavos" * bool(cents)
