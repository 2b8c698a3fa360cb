"""Collects every reading of a text: its words, its values, and the other ways to read them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from voicelab_gui.util.values import addresses, amounts, dates, plain_words, sequences, times
from voicelab_gui.util.values.other_languages import normalise_notation
from voicelab_gui.util.values.phones import add_national_form
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

_LONG_TEXT = 2000

_RANGE_WORDS = ("to", "through", "until", "till")
_LINKS = (*_RANGE_WORDS, "and", "or", "the")


def read_ranges_and_lists(tokens: Tokens, main: Sequence[Term]) -> Iterator[Term]:
    """Give each value in a range or list what it shares with its neighbour."""
    items = [term for term in main if term.kind != "word" or tokens.word(term.start) not in _LINKS]
    meant: Term | None = None
    """What the later neighbour was taken for, since the "AM" of a list comes only at its end."""
    for first, last in reversed(list(pairwise(items))):
        later, meant = meant or last, None
        if "word" in (first.kind, last.kind) or last.start - first.end > 2:
            continue
        link, gap = tokens.word(first.end) if last.start > first.end else "", tokens[first.end].gap
        is_between = link == "and" and tokens.word(first.start - 1) == "between"
        is_range = link in _RANGE_WORDS or is_between or gap.strip() in ("-", "—")
        if not (is_range or (link in ("and", "or") and gap in (" ", ", ")) or gap == ", "):
            continue
        # In "table 4, 7 PM" the number is not an hour.
        is_alike = (
            is_range or link == "or" or first.kind in ("time", "ordinal") or later is not last
        )
        if later.kind == "time" and is_alike:
            meant = times.read_time_range_start(tokens, first.start, first.end, later)
        elif later.kind == "date" and is_alike:
            meant = dates.read_day_in_same_month(tokens, first, later)
        elif first.kind == "date" and (is_range or link or last.kind == "ordinal"):
            yield from filter(None, [dates.read_day_in_same_month(tokens, last, first)])
        elif first.kind == "number" and is_range:
            meant = next(iter(amounts.read_amount_range_start(tokens, first, last)), None)
        elif first.kind == "amount" and last.kind == "number" and is_range and not link:
            symbol = first.forms[0].partition(" ")[2]
            yield Term("amount", last.start, last.end, (f"{last.forms[0]} {symbol}",))
        readings = [first, meant] if meant else [first]
        yield from readings
        if link in _RANGE_WORDS:  # "3 to 5" is read like "3-5".
            yield from (replace(each, end=each.end + 1) for each in readings)


class ParsedText:
    """The terms of one text. They overlap where the text can be read in several ways."""

    def __init__(self, tokens: Tokens, main: list[Term], others: list[Term]) -> None:
        self.tokens = tokens
        self.main_terms = main
        """The likeliest reading, from the first token to the last."""
        self.terms_by_start: dict[int, list[Term]] = defaultdict(list)
        for term in dict.fromkeys(map(add_national_form, (*main, *others))):
            self.terms_by_start[term.start].append(term)

    @property
    def values(self) -> list[Term]:
        """The terms of the likeliest reading that are not plain words."""
        return [term for term in self.main_terms if term.kind != "word"]

    def quote(self, term: Term) -> str:
        """The words of the text that a term was read from."""
        return self.tokens.quote(term.start, term.end)

    def spellings(self) -> list[str]:
        """The text with its values in digits, once for each usual way of writing them."""
        styles = {term: self._written(term) for term in self.main_terms}
        styles = {term: written for term, written in styles.items() if written}
        tokens, texts = self.tokens, []
        for style in range(max(map(len, styles.values()), default=1)):
            parts, position = [], 0
            for term, written in styles.items():
                before = tokens.source[position : tokens[term.start].start]
                if self.quote(term)[0] in "-.":  # The value is written with its sign or point.
                    before = before.rstrip("-‐‑‒–−.")
                parts += [before, written[min(style, len(written) - 1)]]
                position = tokens[term.end - 1].end
            texts.append("".join(parts) + tokens.source[position:])
        return list(dict.fromkeys(texts))

    def _written(self, term: Term) -> list[str]:
        """The ways to write a value in each of its readings: "730" and "7:30"."""
        readings = (each for each in self.terms_by_start[term.start] if each.end == term.end)
        return list(dict.fromkeys(text for each in readings for text in each.written_forms))


def parse_text(text: str, language: str = "en") -> ParsedText:
    """Read a text. `language` is a code such as "en", "en-GB" or "pt"."""
    return (_read_long if len(text) > _LONG_TEXT else _read_short)(text, language)


def _read(text: str, language: str) -> ParsedText:
    return parse_as_written(normalise_notation(text, language), language)


# Every check of a call reads the same turns. A reading is far larger than its text.
_read_short, _read_long = lru_cache(maxsize=256)(_read), lru_cache(maxsize=2)(_read)


def parse_as_written(text: str, language: str) -> ParsedText:
    """Read a text without first turning another language's number words into digits."""
    tokens = Tokens(text, language)
    main, others, possible = _first_pass(tokens)
    joined, also_joined = sequences.read_sequences(tokens, main)
    inside = {at: term for term in joined for at in range(term.start, term.end)}

    def is_part(term: Term) -> bool:
        """Whether it is only a piece of a code or digit string. Whole words stay readable."""
        whole = inside.get(term.start) or inside.get(term.end - 1)
        return bool(whole and (term.start > whole.start or term.end < whole.end))

    def is_plain_word(term: Term) -> bool:
        token = tokens[term.start]
        is_alone = not tokens.is_attached(term.start) and not tokens.is_attached(term.end)
        return term.kind == "word" and token.is_letters and is_alone

    kept_words = [term for term in main if term.start in inside and is_plain_word(term)]
    main = sorted((*joined, *(t for t in main if t.start not in inside)), key=lambda t: t.start)
    others = [term for term in (*others, *possible) if not is_part(term)]
    return ParsedText(
        tokens, main, [*others, *kept_words, *also_joined, *read_ranges_and_lists(tokens, main)]
    )


def _first_pass(tokens: Tokens) -> tuple[list[Term], list[Term], list[Term]]:
    """Read the longest value or word at each position.

    Returns those terms, their parts, and the readings that are only possible.
    """
    readers = [dates.read_date, times.read_time, amounts.read_amount]
    guessers = [
        dates.read_possible_dates,
        times.read_possible_times,
        amounts.read_possible_amounts,
        plain_words.read_compound_words,
    ]
    if addresses.has_address(tokens):
        readers.insert(0, addresses.read_address)
        guessers.append(addresses.read_possible_addresses)
    main: list[Term] = []
    parts: list[Term] = []
    possible: list[Term] = []
    at = 0
    while at < len(tokens):
        found = [] if tokens.is_attached(at) else [read(tokens, at) for read in readers]
        whole_words = (each for each in found if each and not tokens.is_attached(each[0].end))
        term, *its_parts = max(
            whole_words, key=lambda each: each[0].end, default=[plain_words.read_word(tokens, at)]
        )
        guesses = (each for guess in guessers for each in guess(tokens, at))
        possible += [each for each in guesses if each.end >= term.end]
        main.append(term)
        parts += its_parts
        at = term.end
    return main, parts, possible
