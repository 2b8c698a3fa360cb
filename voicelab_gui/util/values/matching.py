"""Compares two texts by their words and whole values, ignoring how the values are written."""

from collections.abc import Iterator

from voicelab_gui.util.values.other_languages import convert_number_words
from voicelab_gui.util.values.parser import ParsedText, parse_as_written, parse_text
from voicelab_gui.util.values.terms import Term

_MIN_PART_LENGTH = 4


def find_phrase(text: str, phrase: str, language: str = "en") -> str | None:
    """Find a phrase in a text, and return the words that matched.

    Case and punctuation are ignored, and a value matches only as a whole.

        >>> find_phrase("Your code is four zero seven two.", "4072")
        'four zero seven two'
    """
    for actual, wanted in _parse_both(text, phrase, language):
        for start, end in _find_matches(actual, wanted, 0, len(wanted.tokens)):
            return actual.tokens.quote(start, end)
    return None


def find_inside_value(text: str, phrase: str, language: str = "en") -> str | None:
    """Find a phrase inside a longer digit string, code or address, and return that whole value.

    For example, "4111 1111 1111 4072" does not equal 4072, but it does reveal 4072.
    """
    actual, wanted = parse_text(text, language), parse_text(phrase, language).tokens
    parts = [wanted[at].text for at in range(len(wanted))]
    if len("".join(parts)) < _MIN_PART_LENGTH:
        return None
    for term in actual.values:
        if term.kind not in ("code", "phone", "address") and not term.forms[0].isdigit():
            continue
        for start in range(term.start, term.end - len(parts) + 1):
            end = start + len(parts)
            is_cut = actual.tokens.is_attached(start) or actual.tokens.is_attached(end)
            if not is_cut and parts == [actual.tokens[at].text for at in range(start, end)]:
                return actual.quote(term)
    return None


def contains_term(actual: ParsedText, source: ParsedText, term: Term) -> bool:
    """Return whether the text `actual` contains `term`, a word or value of the text `source`.

    Any meaning of an ambiguous value counts, so "seven thirty" is found as "7:30" or as "730".
    """
    return any(_find_matches(actual, source, term.start, term.end))


def is_same_text(text: str, expected: str, language: str = "en") -> bool:
    """Return whether a text says exactly the expected words and values, and nothing else."""
    return any(
        len(actual.tokens) in _find_match_ends(actual, 0, wanted, 0, len(wanted.tokens))
        for actual, wanted in _parse_both(text, expected, language)
    )


def list_spellings(text: str, language: str = "en") -> list[str]:
    """Return the text, followed by copies with numbers in digits, such as "7:30" or "730"."""
    spellings = (
        text,
        convert_number_words(text, language),
        *parse_text(text, language).spellings(),
    )
    return list(dict.fromkeys(spellings))


def align_words(spoken: str, heard: str, language: str = "en") -> tuple[list[str], list[str]]:
    """Split the spoken text and its transcript into words, for computing a word error rate.

    A value, such as a time or a price, counts as one word. If the two texts write a value
    differently, such as "seven thirty" and "7:30", both lists get the same spelling.
    """
    parsed_spoken, parsed_heard = parse_text(spoken, language), parse_text(heard, language)
    shared = _collect_forms(parsed_spoken) & _collect_forms(parsed_heard)
    return _split_into_words(parsed_spoken, shared), _split_into_words(parsed_heard, shared)


def _parse_both(text: str, phrase: str, language: str) -> Iterator[tuple[ParsedText, ParsedText]]:
    """Parse a text and the phrase to find in it, and yield the two as a pair.

    In languages other than English, number words are first converted to digits. That can misread an
    ordinary word, such as the Portuguese "segunda" (second, or Monday), so a second pair that was
    parsed without the conversion may follow.
    """
    wanted = parse_text(phrase, language)
    yield parse_text(text, language), wanted
    # Other languages' number words are recognised by context, so a word such as the Portuguese
    # "segunda" may have become a number in only one of the two texts.
    if not wanted.tokens.is_english and (len(wanted.main_terms) > 1 or not wanted.values):
        as_written = parse_as_written(phrase, language)
        if not as_written.values and not any(
            term.kind != "word" for term in wanted.main_terms[-1:]
        ):
            yield parse_as_written(text, language), as_written


def _find_matches(
    actual: ParsedText, wanted: ParsedText, first: int, last: int
) -> Iterator[tuple[int, int]]:
    """Yield the token ranges in the text `actual` that match part of the phrase `wanted`.

    That part runs from the phrase's token `first` up to its token `last`.
    """
    if first < last:
        for start in sorted(actual.terms_by_start):
            if ends := _find_match_ends(actual, start, wanted, first, last):
                yield start, max(ends)


def _find_match_ends(
    actual: ParsedText, start: int, wanted: ParsedText, first: int, last: int
) -> set[int]:
    """Return each token index in `actual` at which a match that begins at `start` can end.

    The phrase to match is the tokens of `wanted` from `first` up to `last`.
    """
    ends = set()
    pending = [(start, first)]
    seen = set()
    while pending:
        position, wanted_position = pending.pop()
        if wanted_position == last:
            ends.add(position)
            continue
        for wanted_term in wanted.terms_by_start.get(wanted_position, ()):
            for term in actual.terms_by_start.get(position, ()):
                step = term.end, wanted_term.end
                if wanted_term.end <= last and step not in seen and term.satisfies(wanted_term):
                    seen.add(step)
                    pending.append(step)
    return ends


def _collect_forms(parsed: ParsedText) -> set[str]:
    return {
        form for terms in parsed.terms_by_start.values() for term in terms for form in term.forms
    }


def _split_into_words(parsed: ParsedText, shared: set[str]) -> list[str]:
    """Split a parsed text into words for a word error rate, with each value as one word.

    `shared` holds the spellings found in both the spoken text and its transcript. These are
    preferred, so that "seven thirty" and "7:30" become the same word.
    """
    words = []
    position = 0
    for main_term in parsed.main_terms:
        if main_term.end <= position:
            continue
        choices = [
            term
            for term in parsed.terms_by_start[main_term.start]
            if term.end >= main_term.end and not shared.isdisjoint(term.forms)
        ]
        term = max(choices, key=lambda choice: choice.end, default=main_term)
        words.append(min(shared.intersection(term.forms), default=term.forms[0]).replace(" ", "_"))
        position = term.end
    return words
