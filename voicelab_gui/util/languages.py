"""Languages: their codes and names, and which one a text is in."""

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
# Common words that none of the others has, or has much use for.
_TELLING_WORDS = {
    "en": "the you your and with that this for have would what my it to of can are please thanks",
    "de": "der das und nicht ich sie ist ein eine mit für wenn bitte zu den auf danke mein",
    "es": "el los las y usted una con del es al pero puede gracias hola sus cuando quiero mi",
    "fr": "vous et est une pas pour avec je les des dans votre ne êtes merci bonjour au",
    "it": "il di che per sono della è gli grazie sei non puoi vorrei mio chiedi buongiorno",
    "nl": "het een van niet ik jij bent voor naar als op mijn bedankt altijd graag zijn",
    "pt": "você não é uma um com os ao em seu sua meu minha obrigado obrigada olá eu pelo são",
}
_LANGUAGE_OF = {word: code for code, common in _TELLING_WORDS.items() for word in common.split()}
_FEWEST_TELLING_WORDS = 3


def parse_language_code(language: str) -> str | None:
    """ "pt" for pt-BR. None if the language is not given, or is given by name."""
    code = re.fullmatch(r"([a-z]{2})([-_]\w+)?", language.strip().lower())
    return code[1] if code else None


def parse_region_code(language: str) -> str:
    """The country in a language's code: "GB" for en-GB. It is empty if none is given."""
    found = re.fullmatch(r"[a-z]{2}[-_]([a-z]{2})", language.strip().lower())
    return found[1].upper() if found else ""


def format_language_name(language: str) -> str:
    """ "Portuguese (pt-BR)": a small model does not know what a code alone means."""
    name = LANGUAGE_NAMES.get(parse_language_code(language) or "")
    return f"{name} ({language})" if name and len(language) > 2 else name or language


def detect_language(text: str) -> str | None:
    """One of NAMES, if the text leaves little doubt."""
    votes = Counter(_LANGUAGE_OF[word] for word in split_words(text) if word in _LANGUAGE_OF)
    for code, count in votes.most_common(1):
        if count >= _FEWEST_TELLING_WORDS and count > 2 * (votes.total() - count):
            return code
    return None
