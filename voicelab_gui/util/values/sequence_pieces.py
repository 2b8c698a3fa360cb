"""Parses the digits and letters that make up an ID or long number, such as "K X four seven"."""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from voicelab_gui.util.values.numbers import DIGIT_WORDS, ZERO_WORDS
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

PieceLink = Literal["tight", "comma", "stop", "loose"]
"""How two pieces are joined: directly, across a pause, across a full stop, or only possibly."""

_LETTER_NAMES = {
    **{
        name: name[0]
        for name in """
            alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima
            mike november oscar papa quebec romeo sierra tango uniform victor whiskey whisky xray
            yankee zulu bee cee dee gee jay kay pee tee vee zed zee
        """.split()
    },
    **{"x ray": "x", "eff": "f", "aitch": "h", "el": "l", "em": "m", "en": "n", "cue": "q"},
    **{"ess": "s", "ex": "x", "niner": "9"},
}
_LETTER_CASE_WORDS = ("capital", "uppercase", "lowercase")
_BEFORE_AN_EXAMPLE = {"as in": True, "for": True, "like": True, "like in": True}
_REPEATS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}
_SEPARATORS = dict.fromkeys(("dash", "hyphen", "slash", "space", "the number", "the letter"), True)
_PAUSES = (", ", ",", " - ", "... ", "...", " ... ", "—", " — ", "; ", "), ")
_MAX_BLOCK_LENGTH = 6
_LABEL = re.compile(r"pin|otp|id|code|ref|no|acct|ext|xx+")
"""A prefix that introduces or masks a number, as in "PIN-4072", and is not part of the number."""


@dataclass(frozen=True)
class SequencePiece:
    """A fragment of an ID or long number in a text, such as "four", "K as in kilo" or "KX47"."""

    text: str
    start: int
    end: int
    is_spelled: bool = False
    """Whether the piece is a single character, or a number in words."""
    is_doubtful: bool = False
    """Whether the piece could be an ordinary word, such as "a", "oh" or "hotel"."""
    is_block: bool = False
    """Whether the piece is several written characters that include a letter, such as "KX47"."""


def read_spelled_letter(tokens: Tokens, at: int) -> tuple[str, int] | None:
    """Parse "K", "capital K" or "K as in kilo". Return the letter and the next token index."""
    if tokens.word(at) in _LETTER_CASE_WORDS and tokens[at + 1].gap == " ":
        at += 1
    letter = tokens[at].text
    is_in_word = "'" in (tokens[at].gap, tokens[at + 1].gap)
    if len(letter) != 1 or letter not in string.ascii_lowercase or is_in_word:
        return None
    may_have_example = tokens.is_english and tokens[at + 1].gap in (" ", ", ", " (", "-")
    if may_have_example and (found := tokens.match_phrase(at + 1, _BEFORE_AN_EXAMPLE)):
        example = found[1]
        if tokens[example].text.startswith(letter):
            name = tokens.match_phrase(example, _LETTER_NAMES)
            return letter, name[1] if name else example + 1
    return letter, at + 1


def read_repeated_digit(tokens: Tokens, at: int) -> SequencePiece | None:
    """Parse a repeated digit, such as "double oh" or "triple five"."""
    word = tokens.next_word(at + 1)
    if tokens.word(at) not in _REPEATS or not (word in DIGIT_WORDS or word in ZERO_WORDS):
        return None
    return SequencePiece(
        str(DIGIT_WORDS.get(word, 0)) * _REPEATS[tokens.word(at)], at, at + 2, True
    )


def find_piece_runs(tokens: Tokens, main: Sequence[Term]) -> Iterator[list[SequencePiece]]:
    """Yield each series of adjacent digits and letters that may spell an ID, such as "K X 4".

    `main` holds the words and values already parsed from `tokens`. Only its plain words and numbers
    are considered, so the digits of a date or a price are not.
    """
    candidates = {term.start: term for term in main if term.kind in ("word", "number")}
    run: list[SequencePiece] = []
    position = 0
    for at in (term.start for term in main):
        found = tokens.match_phrase(at, _SEPARATORS) if run and run[-1].end == at else None
        if found and tokens.is_english and tokens[at].gap in (" ", ", "):
            position = found[1]
        if at < position:
            continue
        piece = _read_piece(tokens, at, candidates)
        if run and not (piece and classify_link(tokens, run[-1], piece)):
            yield run
            run = []
        if piece:
            run.append(piece)
            position = piece.end
    if run:
        yield run


def classify_link(tokens: Tokens, before: SequencePiece, piece: SequencePiece) -> PieceLink | None:
    """Classify the separator between two fragments of a spelled-out ID or number.

    For example, a hyphen is "tight", a slash is "loose", ", " is "comma" and ". " is "stop".
    Returns None if the separator cannot occur inside an ID.
    """
    gap = tokens[piece.start].gap
    if before.is_block and _LABEL.fullmatch(before.text) and gap in ("-", "."):
        return "loose"
    is_named_mark = piece.start > before.end
    if is_named_mark or gap in ("-", ".") or _is_at_area_code(tokens, before, piece):
        return "tight"
    if gap == " ":
        return "loose" if before.is_block or piece.is_block else "tight"
    if gap in _PAUSES:
        return "comma"
    if gap == ". ":
        return "stop"
    return "loose" if gap in ("/", " / ", "_", "(") else None


def _is_at_area_code(tokens: Tokens, before: SequencePiece, piece: SequencePiece) -> bool:
    """Return whether either of two groups of digits is in brackets, as in "1 (555) 010"."""
    return (before.text + piece.text).isdigit() and any(
        tokens[group.start].gap.endswith("(")
        and tokens[group.end].gap in (")", ") ", ")-")
        and tokens[group.end].is_digits
        and (len(group.text) > 1 or group.text == "0")
        for group in (before, piece)
    )


def _read_piece(tokens: Tokens, at: int, candidates: Mapping[int, Term]) -> SequencePiece | None:
    """Parse one fragment of an ID or long number, such as "four" or "KX47", at token `at`.

    Returns None unless `candidates`, the text's plain words and numbers, has an item there.
    """
    if not (term := candidates.get(at)):
        return None
    token = tokens[at]
    word = tokens.word(at)
    if tokens.is_attached(at + 1):
        end = at + 2
        while tokens.is_attached(end):
            end += 1
        return SequencePiece(
            "".join(tokens[index].text for index in range(at, end)), at, end, is_block=True
        )
    if word in _REPEATS and tokens.next_word(at + 1) not in ("", *_REPEATS):
        repeated = _read_piece(tokens, at + 1, candidates)
        is_single = repeated and len(repeated.text) == 1
        return (
            SequencePiece(repeated.text * _REPEATS[word], at, repeated.end, True)
            if repeated and is_single
            else None
        )
    if term.kind == "number":
        digits = term.forms[0]
        is_plain = digits.isdigit() and (token.is_letters or term.end == at + 1)
        is_spelled = token.is_letters or len(digits) == 1
        # People who spell with examples say "seven as in seven" too.
        has_example = [tokens.word(at + n) for n in (1, 2, 3)] == ["as", "in", word]
        return (
            SequencePiece(digits, at, at + 4 if has_example else term.end, is_spelled)
            if is_plain
            else None
        )
    if token.is_digits:
        return SequencePiece(token.text, at, at + 1)
    return _read_letters(tokens, at)


def _read_letters(tokens: Tokens, at: int) -> SequencePiece | None:
    """Parse a spelled letter, a letter's name such as "bravo", or a short block of letters."""
    token = tokens[at]
    word = tokens.word(at)
    if word == "oh":
        return SequencePiece("0", at, at + 1, is_spelled=True, is_doubtful=True)
    if tokens.is_english and (name := tokens.match_phrase(at, _LETTER_NAMES)):
        is_word = name[1] == at + 1
        return SequencePiece(name[0], at, name[1], is_spelled=True, is_doubtful=is_word)
    if (letter := read_spelled_letter(tokens, at)) and (tokens.is_english or token.raw.isupper()):
        is_doubtful = letter[1] == at + 1 and _may_be_word(tokens, at)
        return SequencePiece(letter[0], at, letter[1], is_spelled=True, is_doubtful=is_doubtful)
    is_capitals = token.raw.isupper() and len(token.text) <= _MAX_BLOCK_LENGTH
    has_no_vowel = len(word) in (2, 3) and set(word).isdisjoint("aeiouy")
    is_block = token.raw.isascii() and token.gap != "'" and (is_capitals or has_no_vowel)
    return (
        SequencePiece(token.text, at, at + 1, is_block=True)
        if token.is_letters and is_block
        else None
    )


def _may_be_word(tokens: Tokens, at: int) -> bool:
    """Return whether a single letter could be the word "a" or "I", or the x in "2 x 500"."""
    raw = tokens[at].raw
    is_word = raw in ("a", "i", "I", "x") or (raw in ("A", "E", "O") and tokens.begins_sentence(at))
    return is_word and tokens[at + 1].gap == " " and tokens[at].gap != "-"
