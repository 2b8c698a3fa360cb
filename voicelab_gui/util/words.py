"""Splits text into plain words, ignoring differences of case and Unicode encoding.

To compare what was said in a call, use `util.values`, which also parses numbers, times and codes.
"""

import unicodedata

import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
"""The scripts that are written without spaces. Each of their characters counts as a word."""

# Punctuation between digits is kept, so that 12.50 matches neither 12 nor 1250.
_PUNCTUATION = regex.compile(r"(?!(?<=\d)[.,:]\d)\p{P}")
_WORD = regex.compile(
    rf"[{UNSPACED_SCRIPTS}\p{{Sc}}]"
    rf"|(?:[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]|(?<=\d)[.,:](?=\d))+",
    regex.VERSION1,
)
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=t\b)")


def split_words(text: str, *, join: bool = False) -> list[str]:
    """Return the words of `text` in lower case.

    Punctuation inside a word splits the word. If `join` is true, the punctuation is dropped
    instead.
    """
    text = _APOSTROPHE.sub("", fold_case(unicodedata.normalize("NFKC", text)))
    return _WORD.findall(_PUNCTUATION.sub("", text) if join else text)


def fold_case(text: str) -> str:
    """Normalise text so that differences of case and of accent encoding disappear.

    The Turkish dotted and dotless i, and their capitals, all become "i".
    """
    return unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i").replace("ı", "i"))


def strip_accents(text: str) -> str:
    """Return the text without its accents."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))
