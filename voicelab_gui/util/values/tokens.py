"""Splits a text into words, groups of digits and symbols, and keeps the punctuation between."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

import regex

from voicelab_gui.util.words import UNSPACED_SCRIPTS, fold_case

T = TypeVar("T")

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]"
_TOKEN = regex.compile(
    # Speech markup is not spoken. Nor are the Xs of XXXX1234, or the letters in an ISO time.
    r"(?P<unspoken></?(?:speak|say-as|break|prosody|emphasis|spell|phoneme|sub)\b[^<>]{0,200}>"
    r"|(?<=\d{4}-\d\d-\d\d)T(?=\d\d:)|(?<=T\d\d:\d\d:\d\d)Z|\b(?:[xX]{3,}|x)(?=\d{4}\b))"
    r"|(?P<digits>\d(?:\p{Cf}*\d)*)"
    rf"|(?P<letters>{_LETTER}(?:\p{{Cf}}*{_LETTER})*(?:(?<=[nN])['’][tT]\b)?)"
    r"|(?<=\b(?:[A-DO]|AB))[-−–](?![\w-]| \w\b)"  # The sign of a blood type or a grade.
    rf"|[{UNSPACED_SCRIPTS}\p{{Sc}}\p{{No}}%％٪+@°&]",
    regex.VERSION1,
)
# Typeset numbers have a no-break or thin space where others have a comma.
_IN_THOUSANDS = regex.compile(r"(?<![\d+)]\s?)\d{1,3}(?:[\xa0\u2009\u202f]\d{3})+(?!\s?\d)")
_DECORATION = regex.compile(r"[*`~\p{Cf}]")
_SPACE = regex.compile(r"\s+")
_MARKS = str.maketrans("‐‑‒–−’٫٬⁄", "-----'.,/")
_NEGATED = {
    **{
        f"{verb}n't": verb
        for verb in "do does did is are was were has have had could should would must need".split()
    },
    **{"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall"},
}
# People leave the apostrophe out when they type.
_NEGATED |= {spelling.replace("'", ""): verb for spelling, verb in _NEGATED.items()}
_MONTH_FIRST_REGIONS = ("", "us", "ca", "ph")
_LONGEST_PHRASE = 4


class Token(NamedTuple):
    """A word, a group of digits or a symbol."""

    text: str
    """In lower case, with the digits of every script as 0 to 9."""
    raw: str
    gap: str
    """The punctuation and space before it, without Markdown and with one kind of hyphen."""
    start: int
    end: int
    is_letters: bool = False
    is_digits: bool = False


_NOTHING = Token("", "", "\n", 0, 0)


class Tokens:
    """The tokens of one text. A position outside it gives an empty token, so readers may look."""

    def __init__(self, text: str, language: str) -> None:
        code, _, region = language.lower().replace("_", "-").partition("-")
        self.source = text
        self.language = code
        self.is_english = code == "en"
        self.is_month_first = self.is_english and region in _MONTH_FIRST_REGIONS
        """Whether 03/04 is the fourth of March."""
        self._tokens = list(_split(text, is_english=self.is_english))

    def __len__(self) -> int:
        return len(self._tokens)

    def __getitem__(self, at: int) -> Token:
        return self._tokens[at] if 0 <= at < len(self._tokens) else _NOTHING

    def word(self, at: int) -> str:
        """The English word at a position. It is empty in any other language."""
        return self[at].text if self.is_english else ""

    def next_word(self, at: int) -> str:
        """The English word at a position, if it continues the phrase before it."""
        return self.word(at) if self.continues_phrase(at) else ""

    def word_before(self, at: int) -> str:
        """The English word that leads up to a position with no punctuation between."""
        return self.word(at - 1) if self[at].gap.strip("-") == " " else ""

    def continues_phrase(self, at: int) -> bool:
        """Whether only a space or a hyphen, if anything, stands before this token."""
        return self[at].gap in ("", " ", "-")

    def is_attached(self, at: int) -> bool:
        """Whether this token and the one before it are parts of one word, as in "KX47"."""
        pair = self[at - 1], self[at]
        return not self[at].gap and all(each.is_letters or each.is_digits for each in pair)

    def begins_sentence(self, at: int) -> bool:
        """Whether a capital letter here may be only the start of a sentence."""
        return at == 0 or any(mark in self[at].gap for mark in ".!?\n")

    def match_phrase(self, at: int, table: Mapping[str, T]) -> tuple[T, int] | None:
        """Find the longest phrase of `table` that starts here. Returns its entry and its end."""
        found, phrase = None, ""
        for end in range(at + 1, min(at + _LONGEST_PHRASE, len(self)) + 1):
            gap = ". " if phrase == "sq" else "."
            if phrase and self[end - 1].gap not in ("", " ", "-", "/", gap):
                break
            phrase = f"{phrase} {self[end - 1].text}".lstrip()
            if phrase in table:
                found = table[phrase], end
        return found

    def quote(self, start: int, end: int) -> str:
        """The source text of these tokens, with any minus sign or decimal point before them."""
        lead = regex.search(r"(?<![^\s(:=])-?\.?\Z", self[start].gap)
        is_value = not self[start].is_letters and (start == 0 or self[start].gap not in ("-", "."))
        sign = lead[0] if lead and is_value else ""
        return sign + self.source[self[start].start : self[end - 1].end]


def _split(text: str, *, is_english: bool) -> Iterator[Token]:
    gap, position = "", 0
    text = _IN_THOUSANDS.sub(lambda number: _SPACE.sub(",", number[0]), text)
    for found in _TOKEN.finditer(text):
        gap += text[position : found.start()]
        raw, (start, position) = found[0], found.span()
        if found["unspoken"]:
            gap += ": " if raw[0] in "xX" else " "
            continue
        gap, plain = _plain_gap(gap), _plain(raw, is_digits=bool(found["digits"]))
        if is_english and plain in _NEGATED:
            yield Token(_NEGATED[plain], raw, gap, start, position, is_letters=True)
            yield Token("not", raw, " ", start, position, is_letters=True)
        else:
            kinds = bool(found["letters"]), bool(found["digits"])
            yield Token(plain.replace("'", ""), raw, gap, start, position, *kinds)
        gap = ""


def _plain(raw: str, *, is_digits: bool) -> str:
    if raw.isascii():
        return raw.lower()
    raw = _DECORATION.sub("", raw)
    if is_digits:
        return "".join(str(unicodedata.decimal(digit, 0)) for digit in raw)
    return fold_case(unicodedata.normalize("NFKC", raw)).translate(_MARKS).replace("٪", "%")


def _plain_gap(gap: str) -> str:
    if gap in ("", " "):
        return gap
    plain = unicodedata.normalize("NFKC", _DECORATION.sub("", gap)).translate(_MARKS)
    return _SPACE.sub(lambda space: "\n" if "\n" in space[0] else " ", plain) or " "
