"""Joins neighbouring digits and letters into digit strings, codes and phone numbers.

"Four zero seven two" is one value, so it matches neither 4 nor 407. If the text is ambiguous, as in
"flight UA 123", both the joined and the separate interpretations are kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from voicelab_gui.util.values.numbers import DIGIT_WORDS, read_two_digits
from voicelab_gui.util.values.phones import read_international_number
from voicelab_gui.util.values.plain_words import is_before_noun
from voicelab_gui.util.values.sequence_pieces import (
    PieceLink,
    SequencePiece,
    classify_link,
    find_piece_runs,
)
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_COUNTED_WORDS = {"moment", "more", "last", "other", "people", "time"}
_PRICE_WORDS = {
    *"""
        cost costs price priced total fee fare charge charged pay owe balance comes bill
    """.split(),
    *["copay", "refund"],
}
_MAX_JOINED_GROUPS = 12
"""The largest number of loosely joined groups that are tried as one sequence."""


@dataclass(frozen=True)
class _Group:
    """Digits and letters said without a pause, such as "five five five" in a phone number.

    `link` is the kind of separator, such as a comma, between this group and the previous group.
    """

    pieces: list[SequencePiece]
    link: PieceLink

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def is_spelled(self) -> bool:
        """Whether the group is read out piece by piece, like "four two" and unlike "forty-two"."""
        is_number = len(self.pieces) == 1 and len(set(self.text)) > 1
        is_round = self.text.endswith("00")
        return all(piece.is_spelled for piece in self.pieces) and (is_round or not is_number)


def read_sequences(tokens: Tokens, main: Sequence[Term]) -> tuple[list[Term], list[Term]]:
    """Find IDs and long numbers that are spelled out in a text, such as "four zero seven two".

    `main` holds the words and values already parsed from `tokens`. Returns two lists. The first has
    the sequences that are certainly one value, so a search for 4 must not match inside "four zero
    seven two". The second has those that could also be separate words, such as "UA 123".
    """
    certain: list[Term] = []
    possible: list[Term] = []
    for run in find_piece_runs(tokens, main):
        groups = _join_across_pauses(tokens, list(_split_into_groups(tokens, run)))
        for group in groups:
            core = group.pieces[slice(*_find_certain_slice(tokens, group.pieces))]
            if core and (term := _make_sequence_term(tokens, core)).end - term.start > 1:
                certain.append(term)
                possible += _read_list_items(tokens, core)
        for pieces in _find_possible_joins(tokens, groups):
            first, last = _find_certain_slice(tokens, pieces)
            spans = (pieces[a:b] for a in {0, first} for b in {last, len(pieces)})
            possible += [
                _make_sequence_term(tokens, span)
                for span in spans
                if _may_be_sequence(tokens, span)
            ]
    return certain, possible


def _may_be_sequence(tokens: Tokens, pieces: list[SequencePiece]) -> bool:
    """Return whether these digits and letters could spell one ID or long number.

    One fragment alone is not a spelled-out ID. Nor is "Oh, two", where "Oh" does not mean zero.
    """
    is_pair = len(pieces) == 2 and tokens[pieces[1].start].gap == ", "
    return len(pieces) > 1 and not (is_pair and tokens.word(pieces[0].start) == "oh")


def _split_into_groups(tokens: Tokens, run: list[SequencePiece]) -> Iterator[_Group]:
    """Split spelled-out digits and letters at each pause, such as the comma in "5 5 5, 0 1 3"."""
    groups = [_Group([run[0]], "loose")]
    for before, piece in pairwise(run):
        if (between := classify_link(tokens, before, piece)) == "tight":
            groups[-1].pieces.append(piece)
        else:
            groups.append(_Group([piece], between or "loose"))
    for group in groups:
        if _may_be_two_numbers(tokens, group.pieces):
            yield from (_Group(group.pieces[:1], group.link), _Group(group.pieces[1:], "loose"))
        else:
            yield group


def _may_be_two_numbers(tokens: Tokens, pieces: list[SequencePiece]) -> bool:
    """Return whether two written numbers could be a range ("3-5") or unrelated ("in 2024 15")."""
    are_written = all(tokens[piece.start].is_digits and not piece.is_block for piece in pieces)
    if len(pieces) != 2 or not are_written:
        return False
    first, second = (piece.text for piece in pieces)
    is_phone_or_zip = (len(first), len(second)) in ((3, 4), (5, 4))
    if is_phone_or_zip or second.startswith("0"):
        return False
    if tokens[pieces[1].start].gap == "-":
        return (len(first), first) < (len(second), second)
    return len(second) not in (len(first), 3)


def _join_across_pauses(tokens: Tokens, groups: list[_Group]) -> list[_Group]:
    """Join groups that are spelled out with pauses, as in "five five five, zero one three"."""
    series = [[groups[0]]]
    for last, group in pairwise(groups):
        are_single = len(last.text) == len(group.text) == 1
        is_pause = group.link == "comma" or (group.link == "stop" and are_single)
        is_same_pause = len(series[-1]) == 1 or last.link == group.link
        # In "four zero seven two, one adult" the last number is not a part of the code.
        is_count = len(last.text) > len(group.text) == 1 and _is_count(tokens, group)
        if is_pause and is_same_pause and last.is_spelled and group.is_spelled and not is_count:
            series[-1].append(group)
        else:
            series.append([group])
    joined: list[_Group] = []
    for chain in (part for whole in series for part in _split_repeated_code(whole)):
        if _is_list(tokens, chain) or _are_alike(chain):
            joined += chain
        else:
            pieces = [piece for group in chain for piece in group.pieces]
            joined.append(_Group(pieces, chain[0].link))
    return joined


def _split_repeated_code(groups: list[_Group]) -> list[list[_Group]]:
    """Split an ID from its repetition in a phrase such as "K X 4, K as in kilo, X, four"."""
    first, rest = groups[0].text, "".join(group.text for group in groups[1:])
    is_repeated = len(first) > 2 and len(groups) > 2 and rest == first
    return [groups[:1], groups[1:]] if is_repeated else [groups]


def _is_count(tokens: Tokens, group: _Group) -> bool:
    return group.text.isdigit() and is_before_noun(tokens, group.pieces[-1].end)


def _is_list(tokens: Tokens, groups: Sequence[_Group]) -> bool:
    """Return whether comma-separated groups are followed by a last item, as in "1, 2, 3 or 4"."""
    end = groups[-1].pieces[-1].end
    item = tokens[end + 1]
    is_item = item.is_digits or item.text in DIGIT_WORDS or item.raw in set("ABCDEFGH")
    is_short = all(len(group.pieces) == 1 for group in groups)
    return tokens.word(end) in ("and", "or") and is_item and is_short


def _are_alike(groups: Sequence[_Group]) -> bool:
    """Return whether the parts of a spoken sequence have the same length and the same form.

    Such parts, as in "fourteen A, fourteen B", are a list of separate IDs, and not one long ID.
    """
    if len({len(group.text) for group in groups}) > 1:
        return False
    are_mixed = not any(group.text.isdigit() or group.text.isalpha() for group in groups)
    return are_mixed or (len(groups) == 2 and len(groups[0].text) not in (2, 3))


def _find_possible_joins(tokens: Tokens, groups: list[_Group]) -> Iterator[list[SequencePiece]]:
    """Yield each way to join adjacent groups of digits and letters into one ID or number.

    For example, "UA" and "123" in "flight UA 123" could be the single ID UA123.
    """
    for first in range(len(groups)):
        for last in range(first, min(first + _MAX_JOINED_GROUPS, len(groups))):
            chosen = groups[first : last + 1]
            links = {group.link for group in chosen[1:]}
            # Numbers separated by the same kind of pause are either all joined or not joined.
            edges = [
                (groups[at - 1], groups[at]) for at in (first, last + 1) if 0 < at < len(groups)
            ]
            is_cut = any(
                after.link in links - {"loose"}
                and (before.text + after.text).isdigit()
                and not _is_count(tokens, after)
                for before, after in edges
            )
            if len(chosen) == 1 or not (is_cut or _are_separate_numbers(tokens, chosen)):
                yield [piece for group in chosen for piece in group.pieces]


def _are_separate_numbers(tokens: Tokens, groups: list[_Group]) -> bool:
    """Return whether adjacent groups of digits are separate numbers and not one long number.

    They are separate in a list such as "9, 10 and 11", or if the last group counts something, as in
    "5-7 days".
    """
    *_, before, last = groups
    is_single = len(last.text) == 1 < len(before.text)
    if last.link == "stop" and (
        last.pieces[0].is_doubtful or (is_single and _is_count(tokens, last))
    ):
        return True  # The next sentence begins with "I" or with a count.
    if not all(group.text.isdigit() and len(group.pieces) == 1 for group in groups):
        return False
    return _is_list(tokens, groups) or (len(groups) == 2 and _is_count(tokens, groups[-1]))


def _read_list_items(tokens: Tokens, pieces: list[SequencePiece]) -> list[Term]:
    """Return each item of a rising series such as "1, 2, 3" as a separately searchable value.

    Such a series could be a list and not the number 123. Any other series gives an empty list.
    """
    is_list = len(pieces) > 1 and all(
        tokens[piece.start].gap == ", " and len(piece.text) == 1 and before.text < piece.text
        for before, piece in pairwise(pieces)
    )
    return [_make_sequence_term(tokens, [piece]) for piece in pieces] if is_list else []


def _find_certain_slice(tokens: Tokens, pieces: list[SequencePiece]) -> tuple[int, int]:
    """Return the start and end index of the fragments that surely belong to a spelled-out ID.

    The first or last fragment is left out if it could be an ordinary word, such as "a", or a count,
    such as the "two" in "two tickets".
    """
    # Alone, "hotel" could be a word. Together with "bravo" or "K as in kilo", it is a letter.
    names = [
        piece
        for piece in pieces
        if piece.is_spelled
        and piece.text.isalpha()
        and len(tokens.quote(piece.start, piece.end)) > 1
    ]

    def may_be_word(piece: SequencePiece, gap: str) -> bool:
        if tokens.word(piece.start) == "oh":
            return gap not in (" ", "-")
        return piece.is_doubtful and not (piece in names and len(names) > 1)

    first, last = pieces[0], pieces[-1]
    after = tokens.next_word(last.end)
    is_count = (
        last.text.isdigit()
        and tokens[last.start].gap != "-"
        and is_before_noun(tokens, last.end)
        and (after.endswith("s") or after in _COUNTED_WORDS)
        and not (len(pieces) == 2 and first.is_spelled and first.text.isdigit())
    )
    is_last_word = may_be_word(last, tokens[last.start].gap.replace(",", ""))
    start = 1 if may_be_word(first, tokens[first.end].gap) else 0
    drops_last = len(pieces) > 1 and (is_count or is_last_word)
    return start, len(pieces) - 1 if drops_last else len(pieces)


def _make_sequence_term(tokens: Tokens, pieces: Sequence[SequencePiece]) -> Term:
    """Join spelled-out digits and letters into one value, such as the ID KX4 for "K X four"."""
    start, end = pieces[0].start, pieces[-1].end
    text = "".join(piece.text for piece in pieces)
    # Among digits, the letter O is how people say zero.
    with_zeros = "".join(
        piece.text.replace("o", "0") if piece.is_spelled else piece.text for piece in pieces
    )
    forms: tuple[str, ...] = (
        (text,)
        if text.isalpha()
        else (with_zeros, text)
        if with_zeros.isdigit()
        else (text, with_zeros)
    )
    in_groups = pieces[0].text
    for before, piece in pairwise(pieces):
        is_apart = piece.start > before.end or tokens[piece.start].gap != " "
        in_groups += f"-{piece.text}" if is_apart else piece.text
    written = (forms[0].upper(), in_groups.upper())
    if not forms[0].isdigit():
        return Term("code", start, end, tuple(dict.fromkeys(forms)), written_forms=written)
    forms = tuple(dict.fromkeys((*forms, *_list_price_forms(tokens, pieces))))
    term = Term("number", start, end, forms, (f"spelled {forms[0]}",), written_forms=written)
    return read_international_number(tokens, term) or term


def _list_price_forms(tokens: Tokens, pieces: Sequence[SequencePiece]) -> tuple[str, ...]:
    """Return the price forms of a spoken pair of numbers, such as 12.50 for "twelve fifty".

    Forms with a currency are included if the sentence is about money.
    """
    first = pieces[0]
    cents = read_two_digits(tokens, first.end) if tokens[first.start].is_letters else None
    if not cents or cents.end != pieces[-1].end or not first.text.isdigit() or len(first.text) > 3:
        return ()
    if tokens.word_before(first.start) in ("at", "until", "by"):
        return ()
    figure = f"{int(first.text)}.{int(cents.value):02}".rstrip("0").rstrip(".")
    before = [tokens.word(at) for at in range(first.start - 6, first.start)]
    is_rate = tokens.next_word(cents.end) in ("per", "each") or (
        tokens.next_word(cents.end) == "a"
        and tokens.next_word(cents.end + 1) in ("day", "week", "month", "year")
    )
    is_alone = first.start == 0 and cents.end == len(tokens)
    is_price = (
        is_rate
        or is_alone
        or not _PRICE_WORDS.isdisjoint(before)
        or before[-2:] in (["ll", "be"], ["will", "be"])
    )
    return (figure, *(f"{figure} {symbol}" for symbol in "$£€")) if is_price else (figure,)
