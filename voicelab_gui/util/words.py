"""Splits text into plain words, and ignores differences of case and encoding.

To compare what was said, use `core.values`, which also reads numbers, times and codes.
"""

import unicodedata

import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
"""Scripts that are written without spaces. Each character counts as a word."""

# A mark between digits stays, so that 12.50 is neither 12 nor 1250.
_PUNCTUATION = regex.compile(r"(?!(?<=\d)[.,:]\d)\p{P}")
_WORD = regex.compile(
    rf"[{UNSPACED_SCRIPTS}\p{{Sc}}]"
    rf"|(?:[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]|(?<=\d)[.,:](?=\d))+",
    regex.VERSION1,
)
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=t\b)")


def split_words(text: str, *, join: bool = False) -> list[str]:
    """The words of `text` in lower case. Punctuation splits a word, or with `join` is dropped."""
    text = _APOSTROPHE.sub("", fold_case(unicodedata.normalize("NFKC", text)))
    return _WORD.findall(_PUNCTUATION.sub("", text) if join else text)


def fold_case(text: str) -> str:
    """A form that is equal for texts that differ only in case, or in how accents are encoded.

    Turkish has a dotted and a dotless i, each with its own capital. All four are read as "i".
    """
    return unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i").replace("ı", "i"))


def strip_accents(text: str) -> str:
    """The text without its accents."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", text))
