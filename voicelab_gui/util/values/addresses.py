"""Reads e-mail and web addresses, written or spoken: "mira dot holt at example dot org"."""

from collections.abc import Iterator

from voicelab_gui.util.values.numbers import read_whole_number
from voicelab_gui.util.values.sequence_pieces import (
    SequencePiece,
    read_repeated_digit,
    read_spelled_letter,
)
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_MARK_NAMES = {
    **dict.fromkeys(("dot", "period", "full stop", "point"), "."),
    **dict.fromkeys(("dash", "hyphen"), "-"),
    **dict.fromkeys(("underscore", "under score"), "_"),
    **dict.fromkeys(("plus", "+"), "+"),
    **dict.fromkeys(("slash", "forward slash"), "/"),
    **dict.fromkeys(("@", "at", "at sign", "at symbol", "at the rate", "at the rate of"), "@"),
}
_ENDINGS = {
    *"""
        com org net edu gov mil int info biz io ai app dev co me us uk ca au nz ie in de fr
    """.split(),
    *"""
        es it nl pt br mx eu ch at be se no dk jp cn za tv health online shop store tech
    """.split(),
    *["example", "test", "invalid"],
}
# These endings are words too, so "done.It" is no address.
_WORDS_TOO = {"it", "in", "at", "be", "no", "me", "us", "online", "shop", "store", "test"}
_BEFORE_AN_ADDRESS = {
    *"""
        is was to at as on of or and the an us me it s be use via with for from you your
    """.split(),
    *["email", "mail", "address", "contact", "write", "visit", "have", "that"],
}
_LONGEST = 80


def read_address(tokens: Tokens, at: int) -> list[Term]:
    """Read what can only be an address. The whole address is first, then the words in it."""
    found = [term for term, is_certain in _addresses(tokens, at) if is_certain][:1]
    # These can be found in an address, but a search for an address does not break into them.
    words = [
        Term("word", each, each + 1, (f"part of {whole.forms[0]}",), (tokens[each].text,))
        for whole in found
        for each in range(whole.start, whole.end)
        if tokens[each].is_letters
    ]
    return [*found, *words]


def read_possible_addresses(tokens: Tokens, at: int) -> Iterator[Term]:
    """Read what may be an address or ordinary words, such as "support at example.org"."""
    return (term for term, is_certain in _addresses(tokens, at) if not is_certain)


def has_address(tokens: Tokens) -> bool:
    """Whether a text may hold an address. Most do not, which saves the search."""
    return any(
        tokens[at].text in ("@", "dot") or (tokens[at].gap == "." and tokens[at].text in _ENDINGS)
        for at in range(len(tokens))
    )


def _addresses(tokens: Tokens, at: int) -> Iterator[tuple[Term, bool]]:
    """Each reading, and whether it is certain."""
    start = at
    if tokens[at].text in ("http", "https") and tokens[at + 1].gap == "://":
        at += 1
    if not (first := _name(tokens, at, may_have_spaces=True)):
        return
    name, end, is_spaced = first
    link = tokens.match_phrase(end, _MARK_NAMES) if tokens[end].gap in ("", " ", ", ") else None
    if link and link[0] == "@" and (host := _name(tokens, link[1], may_have_spaces=True)):
        is_written = tokens[end].text == "@"
        if _is_host(host[0], any_ending=is_written) and not (is_spaced and not tokens[end].gap):
            address = f"{name}@{host[0]}"
            is_certain = not is_spaced and (is_written or end > at + 1)
            if is_written or tokens.word(at) not in _BEFORE_AN_ADDRESS or end > at + 1:
                yield (
                    Term("address", start, host[1], (address,), written_forms=(address,)),
                    is_certain,
                )
    elif _is_host(name):
        site = name.removeprefix("www.")
        while (slash := _mark(tokens, end)) and slash[0] == "/":
            if not (page := _name(tokens, slash[1], may_have_spaces=False)):
                break
            site, end = f"{site}/{page[0]}", page[1]
        implies = (site.partition("/")[0],)
        yield Term("address", start, end, (site,), implies, written_forms=(site,)), not is_spaced


def _is_host(name: str, *, any_ending: bool = False) -> bool:
    rest, _, ending = name.rpartition(".")
    return bool(rest) and (ending in _ENDINGS or (any_ending and ending.isalpha()))


def _mark(tokens: Tokens, at: int) -> tuple[str, int] | None:
    """Read a mark inside an address, written or named. Returns the position after it too."""
    if tokens[at].gap in (".", "-", "_", "/", "'"):
        return tokens[at].gap, at
    found = tokens.match_phrase(at, _MARK_NAMES) if tokens[at].gap in ("", " ", ", ") else None
    return found if found and found[0] != "@" else None


def _part(tokens: Tokens, at: int) -> SequencePiece | None:
    """Read a word, number or letter of an address."""
    token = tokens[at]
    if letter := read_spelled_letter(tokens, at):
        return SequencePiece(letter[0], at, letter[1], is_spelled=True)
    if repeated := read_repeated_digit(tokens, at):
        return repeated
    if token.is_digits:
        return SequencePiece(token.text, at, at + 1, is_spelled=True)
    # In "one@example.org" and "at.home@example.org" a word is neither a number nor a mark.
    is_written = token.gap in (".", "_") or (not token.gap and at > 0)
    is_written |= tokens[at + 1].gap in (".", "_", "") and tokens[at + 1].text != ""
    if not is_written and (number := read_whole_number(tokens, at)) and not number.is_ordinal:
        return SequencePiece(number.digits, at, number.end, is_spelled=True)
    is_mark = tokens.match_phrase(at, _MARK_NAMES) and not is_written
    return SequencePiece(token.text, at, at + 1) if token.is_letters and not is_mark else None


def _name(tokens: Tokens, at: int, *, may_have_spaces: bool) -> tuple[str, int, bool] | None:
    """Read one side of an address.

    Returns its text, its end, and whether two plain words were joined, which makes it doubtful.
    """
    if not (last := _part(tokens, at)):
        return None
    name, spaces = last.text, 0
    while (end := last.end) - at < _LONGEST:
        mark, gap = _mark(tokens, end), tokens[end].gap
        if not (part := _part(tokens, mark[1] if mark else end)) or (mark and mark[0] == "/"):
            break
        is_spelling = last.is_spelled and part.is_spelled
        if mark:
            if gap == "." and tokens[end].raw.istitle() and part.text in _WORDS_TOO:
                break
            # In "m-i-r-a" the hyphens only part the letters.
            name += "" if gap == "-" and is_spelling and len(part.text) == 1 else mark[0]
        elif gap:
            if _is_host(name) and not (is_spelling and _is_host(name + part.text)):
                break
            if not (is_spelling and gap in (" ", ", ")):
                is_lead_in = tokens.word(end - 1) in _BEFORE_AN_ADDRESS and not last.is_spelled
                if gap != " " or not may_have_spaces or spaces == 2 or is_lead_in:
                    break
                # "Holt forty-two" goes on, and so does "mira dot h o l t".
                spaces += not (part.is_spelled and ("." in name or part.text.isdigit()))
        name, last = name + part.text, part
    return name, last.end, spaces > 0
