"""Parses email and web addresses, written or spoken, such as "mira at example dot org"."""

from collections.abc import Iterator

from voicelab_gui.util.values.numbers import read_whole_number
from voicelab_gui.util.values.sequence_pieces import (
    SequencePiece,
    read_repeated_digit,
    read_spelled_letter,
)
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_SEPARATOR_NAMES = {
    **dict.fromkeys(("dot", "period", "full stop", "point"), "."),
    **dict.fromkeys(("dash", "hyphen"), "-"),
    **dict.fromkeys(("underscore", "under score"), "_"),
    **dict.fromkeys(("plus", "+"), "+"),
    **dict.fromkeys(("slash", "forward slash"), "/"),
    **dict.fromkeys(("@", "at", "at sign", "at symbol", "at the rate", "at the rate of"), "@"),
}
_DOMAIN_ENDINGS = {
    *"""
        com org net edu gov mil int info biz io ai app dev co me us uk ca au nz ie in de fr
    """.split(),
    *"""
        es it nl pt br mx eu ch at be se no dk jp cn za tv health online shop store tech
    """.split(),
    *["example", "test", "invalid"],
}
# These domain endings are also ordinary words, so "done.It" is not an address.
_AMBIGUOUS_ENDINGS = {"it", "in", "at", "be", "no", "me", "us", "online", "shop", "store", "test"}
_BEFORE_AN_ADDRESS = {
    *"""
        is was to at as on of or and the an us me it s be use via with for from you your
    """.split(),
    *["email", "mail", "address", "contact", "write", "visit", "have", "that"],
}
_MAX_NAME_TOKENS = 80


def read_address(tokens: Tokens, at: int) -> list[Term]:
    """Parse an unambiguous email or web address that starts at token `at`.

    Returns the address followed by each word in it, or an empty list if there is no address.
    """
    found = [term for term, is_certain in _read_addresses(tokens, at) if is_certain][:1]
    # A search for one of these words matches, but a search for the address must match all of it.
    words = [
        Term("word", index, index + 1, (f"part of {whole.forms[0]}",), (tokens[index].text,))
        for whole in found
        for index in range(whole.start, whole.end)
        if tokens[index].is_letters
    ]
    return [*found, *words]


def read_possible_addresses(tokens: Tokens, at: int) -> Iterator[Term]:
    """Yield an email or web address that could also be plain words: "support at example.org"."""
    return (term for term, is_certain in _read_addresses(tokens, at) if not is_certain)


def has_address(tokens: Tokens) -> bool:
    """Return whether a text might hold an email or web address, to skip a slow search if not."""
    return any(
        tokens[at].text in ("@", "dot")
        or (tokens[at].gap == "." and tokens[at].text in _DOMAIN_ENDINGS)
        for at in range(len(tokens))
    )


def _read_addresses(tokens: Tokens, at: int) -> Iterator[tuple[Term, bool]]:
    """Yield each email or web address at token `at`, and whether it is certainly an address."""
    start = at
    if tokens[at].text in ("http", "https") and tokens[at + 1].gap == "://":
        at += 1
    if not (first := _read_name(tokens, at, may_have_spaces=True)):
        return
    name, end, is_spaced = first
    link = (
        tokens.match_phrase(end, _SEPARATOR_NAMES) if tokens[end].gap in ("", " ", ", ") else None
    )
    if link and link[0] == "@" and (host := _read_name(tokens, link[1], may_have_spaces=True)):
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
        while (slash := _read_separator(tokens, end)) and slash[0] == "/":
            if not (page := _read_name(tokens, slash[1], may_have_spaces=False)):
                break
            site, end = f"{site}/{page[0]}", page[1]
        implies = (site.partition("/")[0],)
        yield Term("address", start, end, (site,), implies, written_forms=(site,)), not is_spaced


def _is_host(name: str, *, any_ending: bool = False) -> bool:
    rest, _, ending = name.rpartition(".")
    return bool(rest) and (ending in _DOMAIN_ENDINGS or (any_ending and ending.isalpha()))


def _read_separator(tokens: Tokens, at: int) -> tuple[str, int] | None:
    """Parse an email or web address separator ("." or "dot"). Return it and the next index."""
    if tokens[at].gap in (".", "-", "_", "/", "'"):
        return tokens[at].gap, at
    found = tokens.match_phrase(at, _SEPARATOR_NAMES) if tokens[at].gap in ("", " ", ", ") else None
    return found if found and found[0] != "@" else None


def _read_piece(tokens: Tokens, at: int) -> SequencePiece | None:
    """Parse one word, number or spelled letter of an email or web address."""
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
    is_separator = tokens.match_phrase(at, _SEPARATOR_NAMES) and not is_written
    return SequencePiece(token.text, at, at + 1) if token.is_letters and not is_separator else None


def _read_name(tokens: Tokens, at: int, *, may_have_spaces: bool) -> tuple[str, int, bool] | None:
    """Parse the part of an email address before or after the "@".

    Returns the part's text, the index of the next token, and whether the part joins words across a
    space, in which case it may not be an address.
    """
    if not (last := _read_piece(tokens, at)):
        return None
    name = last.text
    spaces = 0
    while (end := last.end) - at < _MAX_NAME_TOKENS:
        separator = _read_separator(tokens, end)
        gap = tokens[end].gap
        if not (part := _read_piece(tokens, separator[1] if separator else end)) or (
            separator and separator[0] == "/"
        ):
            break
        is_spelling = last.is_spelled and part.is_spelled
        if separator:
            if gap == "." and tokens[end].raw.istitle() and part.text in _AMBIGUOUS_ENDINGS:
                break
            # In "m-i-r-a" the hyphens only separate the spelled letters.
            name += "" if gap == "-" and is_spelling and len(part.text) == 1 else separator[0]
        elif gap:
            if _is_host(name) and not (is_spelling and _is_host(name + part.text)):
                break
            if not (is_spelling and gap in (" ", ", ")):
                is_lead_in = tokens.word(end - 1) in _BEFORE_AN_ADDRESS and not last.is_spelled
                if gap != " " or not may_have_spaces or spaces == 2 or is_lead_in:
                    break
                # The spaces in "Holt forty-two" and "mira dot h o l t" do not cause uncertainty.
                if not (part.is_spelled and ("." in name or part.text.isdigit())):
                    spaces += 1
        name += part.text
        last = part
    return name, last.end, spaces > 0
