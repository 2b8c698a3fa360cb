"""Parses language codes, names languages and detects the language of a text."""

import re
from collections import Counter

from voicelab_gui.util.words import split_words

LANGUAGE_NAMES = {
    "en": "English",
    "de": "German",
    "es": "Spanish",
    "fr": "French",
    "it": "Italian",
    "nl": "Dutch",
    "pt": "Portuguese",
}
# Each language is recognised by common words that are rare or absent in the other languages.
_MARKER_WORDS = {
    "en": "the you your and with that this for have would what my it to of can are please thanks",
    "de": "der das und nicht ich sie ist ein eine mit für wenn bitte zu den auf danke mein",
    "es": "el los las y usted una con del es al pero puede gracias hola sus cuando quiero mi",
    "fr": "vous et est une pas pour avec je les des dans votre ne êtes merci bonjour au",
    "it": "il di che per sono della è gli grazie sei non puoi vorrei mio chiedi buongiorno",
    "nl": "het een van niet ik jij bent voor naar als op mijn bedankt altijd graag zijn",
    "pt": "você não é uma um com os ao em seu sua meu minha obrigado obrigada olá eu pelo são",
}
_LANGUAGE_BY_WORD = {word: code for code, words in _MARKER_WORDS.items() for word in words.split()}
_MIN_MARKER_WORDS = 3


def parse_language_code(language: str) -> str | None:
    """Return the two-letter language in a code, such as "pt" for "pt-BR".

    Returns None if `language` is empty or is a name rather than a code.
    """
    code = re.fullmatch(r"([a-z]{2})([-_]\w+)?", language.strip().lower())
    return code[1] if code else None


def parse_region_code(language: str) -> str:
    """Return the country in a language code, such as "GB" for "en-GB", or "" if it has none."""
    match = re.fullmatch(r"[a-z]{2}[-_]([a-z]{2})", language.strip().lower())
    return match[1].upper() if match else ""


def format_language_name(language: str) -> str:
    """Return a language's name for use in a prompt, such as "Portuguese (pt-BR)" for "pt-BR".

    Small models do not understand a language code on its own.
    """
    name = LANGUAGE_NAMES.get(parse_language_code(language) or "")
    return f"{name} ({language})" if name and len(language) > 2 else name or language


def detect_language(text: str) -> str | None:
    """Return the code of the text's language, or None if the language is unclear.

    Only the languages in LANGUAGE_NAMES are recognised.
    """
    votes = Counter(
        _LANGUAGE_BY_WORD[word] for word in split_words(text) if word in _LANGUAGE_BY_WORD
    )
    for code, count in votes.most_common(1):
        if count >= _MIN_MARKER_WORDS and count > 2 * (votes.total() - count):
            return code
    return None
