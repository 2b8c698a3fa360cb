"""Splits a text into words, groups of digits and symbols, keeping the punctuation between them."""

import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

import regex

from voicelab_gui.util.words import UNSPACED_SCRIPTS, fold_case

T = TypeVar("T")

_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED_SCRIPTS}]]"
_TOKEN = regex.compile(
    # Speech markup, the Xs in XXXX1234 and the letters in an ISO time are not spoken.
    r"(?P<unspoken></?(?:speak|say-as|break|prosody|emphasis|spell|phoneme|sub)\b[^<>]{0,200}>"
    r"|(?<=\d{4}-\d\d-\d\d)T(?=\d\d:)|(?<=T\d\d:\d\d:\d\d)Z|\b(?:[xX]{3,}|x)(?=\d{4}\b))"
    r"|(?P<digits>\d(?:\p{Cf}*\d)*)"
    rf"|(?P<letters>{_LETTER}(?:\p{{Cf}}*{_LETTER})*(?:(?<=[nN])['’][tT]\b)?)"
    r"|(?<=\b(?:[A-DO]|AB))[-−–](?![\w-]| \w\b)"  # This is the minus of a blood type or a grade.
    rf"|[{UNSPACED_SCRIPTS}\p{{Sc}}\p{{No}}%％٪+@°&]",
    regex.VERSION1,
)
# Typeset numbers separate thousands with a no-break space or a thin space instead of a comma.
_SPACED_THOUSANDS = regex.compile(r"(?<![\d+)]\s?)\d{1,3}(?:[\xa0\u2009\u202f]\d{3})+(?!\s?\d)")
_DECORATION = regex.compile(r"[*`~\p{Cf}]")
_SPACE = regex.compile(r"\s+")
_PUNCTUATION_EQUIVALENTS = str.maketrans("‐‑‒–−’٫٬⁄", "-----'.,/")
_NEGATIVE_CONTRACTIONS = {
    **{
        f"{verb}n't": verb
        for verb in "do does did is are was were has have had could should would must need".split()
    },
    **{"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall"},
}
# People leave the apostrophe out when they type.
_NEGATIVE_CONTRACTIONS |= {
    spelling.replace("'", ""): verb for spelling, verb in _NEGATIVE_CONTRACTIONS.items()
}
_MONTH_FIRST_REGIONS = ("", "us", "ca", "ph")
_MAX_PHRASE_TOKENS = 4


class Token(NamedTuple):
    """A single word, group of digits or symbol in a text."""

    text: str
    """The token in lower case, with the digits of every script converted to 0 to 9."""
    raw: str
    gap: str
    """The punctuation and space before the token, with Markdown removed and hyphens normalised."""
    start: int
    end: int
    is_letters: bool = False
    is_digits: bool = False


_EMPTY_TOKEN = Token("", "", "\n", 0, 0)


class Tokens:
    """The sequence of tokens in one text.

    An index outside the text gives an empty token, so parsers can look ahead and behind without
    checking bounds.
    """

    def __init__(self, text: str, language: str) -> None:
        code, _, region = language.lower().replace("_", "-").partition("-")
        self.source = text
        self.language = code
        self.is_english = code == "en"
        self.is_month_first = self.is_english and region in _MONTH_FIRST_REGIONS
        """Whether dates put the month first, so that 03/04 means 4 March."""
        self._tokens = list(_tokenise(text, is_english=self.is_english))

    def __len__(self) -> int:
        return len(self._tokens)

    def __getitem__(self, at: int) -> Token:
        return self._tokens[at] if 0 <= at < len(self._tokens) else _EMPTY_TOKEN

    def word(self, at: int) -> str:
        """Return the token at index `at`, for comparison with English keywords such as "dollars".

        The result is empty if the text is in another language, so that no keyword matches.
        """
        return self[at].text if self.is_english else ""

    def next_word(self, at: int) -> str:
        """Return the English word at token `at`, or "" if there is punctuation just before it."""
        return self.word(at) if self.continues_phrase(at) else ""

    def word_before(self, at: int) -> str:
        """Return the English word just before a position, or "" if punctuation separates them."""
        return self.word(at - 1) if self[at].gap.strip("-") == " " else ""

    def continues_phrase(self, at: int) -> bool:
        """Return whether token `at` follows the previous token with at most a space or hyphen."""
        return self[at].gap in ("", " ", "-")

    def is_attached(self, at: int) -> bool:
        """Return whether this token and the previous token form one word, as in "KX47"."""
        pair = self[at - 1], self[at]
        return not self[at].gap and all(token.is_letters or token.is_digits for token in pair)

    def begins_sentence(self, at: int) -> bool:
        """Return whether this token starts a sentence, where a capital need not indicate a name."""
        return at == 0 or any(mark in self[at].gap for mark in ".!?\n")

    def match_phrase(self, at: int, table: Mapping[str, T]) -> tuple[T, int] | None:
        """Find the longest key of `table` that starts at this position.

        Returns the key's value and the position after the phrase, or None if no key matches.
        """
        found = None
        phrase = ""
        for end in range(at + 1, min(at + _MAX_PHRASE_TOKENS, len(self)) + 1):
            gap = ". " if phrase == "sq" else "."
            if phrase and self[end - 1].gap not in ("", " ", "-", "/", gap):
                break
            phrase = f"{phrase} {self[end - 1].text}".lstrip()
            if phrase in table:
                found = table[phrase], end
        return found

    def quote(self, start: int, end: int) -> str:
        """Return the source text of a range of tokens, with any leading minus or decimal point."""
        lead = regex.search(r"""(?<=^|[\s(:=]["'“‘\[{]*)-?\.?\Z""", self[start].gap)
        is_value = not self[start].is_letters and (start == 0 or self[start].gap not in ("-", "."))
        sign = lead[0] if lead and is_value else ""
        return sign + self.source[self[start].start : self[end - 1].end]


def _tokenise(text: str, *, is_english: bool) -> Iterator[Token]:
    """Yield the tokens of a text. A contraction such as "can't" becomes "can" and "not"."""
    gap = ""
    position = 0
    text = _SPACED_THOUSANDS.sub(lambda number: _SPACE.sub(",", number[0]), text)
    for match in _TOKEN.finditer(text):
        gap += text[position : match.start()]
        raw = match[0]
        start, position = match.span()
        if match["unspoken"]:
            gap += ": " if raw[0] in "xX" else " "
            continue
        gap = _normalise_gap(gap)
        normalised = _normalise_token(raw, is_digits=bool(match["digits"]))
        if is_english and normalised in _NEGATIVE_CONTRACTIONS:
            yield Token(
                _NEGATIVE_CONTRACTIONS[normalised], raw, gap, start, position, is_letters=True
            )
            yield Token("not", raw, " ", start, position, is_letters=True)
        else:
            kinds = bool(match["letters"]), bool(match["digits"])
            yield Token(normalised.replace("'", ""), raw, gap, start, position, *kinds)
        gap = ""


def _normalise_token(raw: str, *, is_digits: bool) -> str:
    if raw.isascii():
        return raw.lower()
    raw = _DECORATION.sub("", raw)
    if is_digits:
        return "".join(str(unicodedata.decimal(digit, 0)) for digit in raw)
    return (
        fold_case(unicodedata.normalize("NFKC", raw))
        .translate(_PUNCTUATION_EQUIVALENTS)
        .replace("٪", "%")
    )


def _normalise_gap(gap: str) -> str:
    if gap in ("", " "):
        return gap
    normalised = unicodedata.normalize("NFKC", _DECORATION.sub("", gap)).translate(
        _PUNCTUATION_EQUIVALENTS
    )
    return _SPACE.sub(lambda space: "\n" if "\n" in space[0] else " ", normalised) or " "
