"""Parses text into words, numbers, dates and the like, keeping all meanings of ambiguous text."""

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

_LONG_TEXT_LENGTH = 2000

_RANGE_WORDS = ("to", "through", "until", "till")
_LINKS = (*_RANGE_WORDS, "and", "or", "the")


def read_ranges_and_lists(tokens: Tokens, main: Sequence[Term]) -> Iterator[Term]:
    """Yield the full meaning of values in a range or list that share a unit, month or AM/PM.

    For example, the "2" in "2 to 4 PM" also means 2 PM. `main` holds the words and values that were
    already parsed from `tokens`.
    """
    items = [term for term in main if term.kind != "word" or tokens.word(term.start) not in _LINKS]
    # Items are read from last to first, because the "AM" of a list comes only at its end.
    inferred: Term | None = None
    for first, last in reversed(list(pairwise(items))):
        later = inferred or last
        inferred = None
        if "word" in (first.kind, last.kind) or last.start - first.end > 2:
            continue
        link = tokens.word(first.end) if last.start > first.end else ""
        gap = tokens[first.end].gap
        is_between = link == "and" and tokens.word(first.start - 1) == "between"
        is_range = link in _RANGE_WORDS or is_between or gap.strip() in ("-", "—")
        if not (is_range or (link in ("and", "or") and gap in (" ", ", ")) or gap == ", "):
            continue
        # In "table 4, 7 PM" the number is not an hour.
        is_same_kind = (
            is_range or link == "or" or first.kind in ("time", "ordinal") or later is not last
        )
        if later.kind == "time" and is_same_kind:
            inferred = times.read_time_range_start(tokens, first.start, first.end, later)
        elif later.kind == "date" and is_same_kind:
            inferred = dates.read_day_in_same_month(tokens, first, later)
        elif first.kind == "date" and (is_range or link or last.kind == "ordinal"):
            yield from filter(None, [dates.read_day_in_same_month(tokens, last, first)])
        elif first.kind == "number" and is_range:
            inferred = next(iter(amounts.read_amount_range_start(tokens, first, last)), None)
        elif first.kind == "amount" and last.kind == "number" and is_range and not link:
            symbol = first.forms[0].partition(" ")[2]
            yield Term("amount", last.start, last.end, (f"{last.forms[0]} {symbol}",))
        readings = [first, inferred] if inferred else [first]
        yield from readings
        if link in _RANGE_WORDS:  # "3 to 5" is read like "3-5".
            yield from (replace(term, end=term.end + 1) for term in readings)


class ParsedText:
    """A text parsed into words and values, such as numbers and dates, for searching.

    An ambiguous phrase has one `Term` for each meaning: "seven thirty" is a time or a number.
    """

    def __init__(self, tokens: Tokens, main: list[Term], others: list[Term]) -> None:
        self.tokens = tokens
        self.main_terms = main
        """The terms of the most likely interpretation, from the first token to the last."""
        self.terms_by_start: dict[int, list[Term]] = defaultdict(list)
        for term in dict.fromkeys(map(add_national_form, (*main, *others))):
            self.terms_by_start[term.start].append(term)

    @property
    def values(self) -> list[Term]:
        """The numbers, dates, times and other values in the text, each in its likeliest meaning."""
        return [term for term in self.main_terms if term.kind != "word"]

    def quote(self, term: Term) -> str:
        """Return the original wording of a parsed word or value, such as "twelve dollars"."""
        return self.tokens.quote(term.start, term.end)

    def spellings(self) -> list[str]:
        """Return copies of the text with its values in digits, such as "at 7:30" and "at 730"."""
        styles = {term: self._list_written_forms(term) for term in self.main_terms}
        styles = {term: written for term, written in styles.items() if written}
        tokens = self.tokens
        texts = []
        for style in range(max(map(len, styles.values()), default=1)):
            parts = []
            position = 0
            for term, written in styles.items():
                before = tokens.source[position : tokens[term.start].start]
                # The written form includes the value's sign or decimal point.
                if self.quote(term)[0] in "-." or written[0].startswith("-"):
                    before = before.rstrip("-‐‑‒–−.")
                parts += [before, written[min(style, len(written) - 1)]]
                position = tokens[term.end - 1].end
            texts.append("".join(parts) + tokens.source[position:])
        return list(dict.fromkeys(texts))

    def _list_written_forms(self, term: Term) -> list[str]:
        """Return the ways to write every interpretation of a value, such as "730" and "7:30"."""
        readings = (
            reading for reading in self.terms_by_start[term.start] if reading.end == term.end
        )
        return list(dict.fromkeys(text for reading in readings for text in reading.written_forms))


def parse_text(text: str, language: str = "en") -> ParsedText:
    """Parse a text into words and values. `language` is a code such as "en", "en-GB" or "pt"."""
    return (_parse_long if len(text) > _LONG_TEXT_LENGTH else _parse_short)(text, language)


def _parse(text: str, language: str) -> ParsedText:
    return parse_as_written(normalise_notation(text, language), language)


# Results are cached because every metric of a call parses the same turns. Few long texts are
# cached, because a parsed text uses far more memory than the text itself.
_parse_short = lru_cache(maxsize=256)(_parse)
_parse_long = lru_cache(maxsize=2)(_parse)


def parse_as_written(text: str, language: str) -> ParsedText:
    """Parse a text without first converting another language's number words into digits."""
    tokens = Tokens(text, language)
    main, others, possible = _read_terms(tokens)
    certain_sequences, possible_sequences = sequences.read_sequences(tokens, main)
    sequence_at = {at: term for term in certain_sequences for at in range(term.start, term.end)}

    def is_part(term: Term) -> bool:
        """Return whether a parsed word or number is only a fragment of a longer ID or number.

        An example is the "four" in "four zero seven two", which must not match a search for 4.
        """
        whole = sequence_at.get(term.start) or sequence_at.get(term.end - 1)
        return bool(whole and (term.start > whole.start or term.end < whole.end))

    def is_plain_word(term: Term) -> bool:
        token = tokens[term.start]
        is_alone = not tokens.is_attached(term.start) and not tokens.is_attached(term.end)
        is_zero = token.text == "oh"  # Inside a sequence, "oh" is a digit and not a word.
        return term.kind == "word" and token.is_letters and is_alone and not is_zero

    plain_words_inside = [
        term for term in main if term.start in sequence_at and is_plain_word(term)
    ]
    main = sorted(
        (*certain_sequences, *(term for term in main if term.start not in sequence_at)),
        key=lambda term: term.start,
    )
    others = [term for term in (*others, *possible) if not is_part(term)]
    return ParsedText(
        tokens,
        main,
        [*others, *plain_words_inside, *possible_sequences, *read_ranges_and_lists(tokens, main)],
    )


def _read_terms(tokens: Tokens) -> tuple[list[Term], list[Term], list[Term]]:
    """Split the tokens into words and values, such as dates, taking the longest match each time.

    Returns three lists: those matches, their searchable parts (the "March" of "March 21"), and
    other possible meanings ("1/2" as a date).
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
        candidates = [] if tokens.is_attached(at) else [read(tokens, at) for read in readers]
        whole_words = (
            candidate
            for candidate in candidates
            if candidate and not tokens.is_attached(candidate[0].end)
        )
        term, *term_parts = max(
            whole_words,
            key=lambda candidate: candidate[0].end,
            default=[plain_words.read_word(tokens, at)],
        )
        guesses = (candidate for guess in guessers for candidate in guess(tokens, at))
        possible += [candidate for candidate in guesses if candidate.end >= term.end]
        main.append(term)
        parts += term_parts
        at = term.end
    return main, parts, possible
