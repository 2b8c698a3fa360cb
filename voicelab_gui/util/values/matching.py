"""Compares two texts by their words and whole values."""

from collections.abc import Iterator

from voicelab_gui.util.values.other_languages import convert_number_words
from voicelab_gui.util.values.parser import ParsedText, parse_as_written, parse_text
from voicelab_gui.util.values.terms import Term

_SHORTEST_PART = 4


def find_phrase(text: str, phrase: str, language: str = "en") -> str | None:
    """Find a phrase in a text, and return the words that matched.

    Case and punctuation are ignored, and a value matches only as a whole.

        >>> find("Your code is four zero seven two.", "4072")
        'four zero seven two'
    """
    for said, wanted in _readings(text, phrase, language):
        for start, end in _matches(said, wanted, 0, len(wanted.tokens)):
            return said.tokens.quote(start, end)
    return None


def find_inside_value(text: str, phrase: str, language: str = "en") -> str | None:
    """Find a longer digit string, code or address that has the phrase as one of its written parts.

    "4111 1111 1111 4072" is not the value 4072, but it gives 4072 away.
    """
    said, wanted = parse_text(text, language), parse_text(phrase, language).tokens
    parts = [wanted[at].text for at in range(len(wanted))]
    if len("".join(parts)) < _SHORTEST_PART:
        return None
    for term in said.values:
        if term.kind not in ("code", "phone", "address") and not term.forms[0].isdigit():
            continue
        for start in range(term.start, term.end - len(parts) + 1):
            end = start + len(parts)
            is_cut = said.tokens.is_attached(start) or said.tokens.is_attached(end)
            if not is_cut and parts == [said.tokens[at].text for at in range(start, end)]:
                return said.quote(term)
    return None


def contains_term(said: ParsedText, source: ParsedText, term: Term) -> bool:
    """Whether `said` holds a term of `source`, read as it was read there among its neighbours."""
    return any(_matches(said, source, term.start, term.end))


def is_same_text(text: str, expected: str, language: str = "en") -> bool:
    """Whether a text says what is expected, and nothing else."""
    return any(
        len(said.tokens) in _ends(said, 0, wanted, 0, len(wanted.tokens))
        for said, wanted in _readings(text, expected, language)
    )


def list_spellings(text: str, language: str = "en") -> list[str]:
    """The text as it is, and then with its values in digits in each usual way."""
    found = (text, convert_number_words(text, language), *parse_text(text, language).spellings())
    return list(dict.fromkeys(found))


def align_words(said: str, heard: str, language: str = "en") -> tuple[list[str], list[str]]:
    """Split two texts into words for a word error rate.

    A value is one word, spelled the same in both lists wherever the two texts agree on it.
    """
    first, second = parse_text(said, language), parse_text(heard, language)
    shared = _all_forms(first) & _all_forms(second)
    return _as_words(first, shared), _as_words(second, shared)


def _readings(text: str, phrase: str, language: str) -> Iterator[tuple[ParsedText, ParsedText]]:
    wanted = parse_text(phrase, language)
    yield parse_text(text, language), wanted
    # Other languages' number words are read by context, so a word such as the Portuguese
    # "segunda" may have become a number in only one of the two texts.
    if not wanted.tokens.is_english and (len(wanted.main_terms) > 1 or not wanted.values):
        as_written = parse_as_written(phrase, language)
        if not as_written.values and not any(
            term.kind != "word" for term in wanted.main_terms[-1:]
        ):
            yield parse_as_written(text, language), as_written


def _matches(
    said: ParsedText, wanted: ParsedText, first: int, last: int
) -> Iterator[tuple[int, int]]:
    """Each span of `said` that matches the tokens of `wanted` from `first` up to `last`."""
    if first < last:
        for start in sorted(said.terms_by_start):
            if ends := _ends(said, start, wanted, first, last):
                yield start, max(ends)


def _ends(said: ParsedText, start: int, wanted: ParsedText, first: int, last: int) -> set[int]:
    """Follow both texts term by term, and return where in `said` a full match can end."""
    ends, pending, seen = set(), [(start, first)], set()
    while pending:
        here, there = pending.pop()
        if there == last:
            ends.add(here)
            continue
        for needed in wanted.terms_by_start.get(there, ()):
            for term in said.terms_by_start.get(here, ()):
                step = term.end, needed.end
                if needed.end <= last and step not in seen and term.satisfies(needed):
                    seen.add(step)
                    pending.append(step)
    return ends


def _all_forms(reading: ParsedText) -> set[str]:
    return {
        form for terms in reading.terms_by_start.values() for each in terms for form in each.forms
    }


def _as_words(reading: ParsedText, shared: set[str]) -> list[str]:
    """Take each term of the likeliest reading, or a longer one that the other text has too."""
    words, position = [], 0
    for usual in reading.main_terms:
        if usual.end <= position:
            continue
        choices = [
            term
            for term in reading.terms_by_start[usual.start]
            if term.end >= usual.end and not shared.isdisjoint(term.forms)
        ]
        term = max(choices, key=lambda each: each.end, default=usual)
        words.append(min(shared.intersection(term.forms), default=term.forms[0]).replace(" ", "_"))
        position = term.end
    return words
