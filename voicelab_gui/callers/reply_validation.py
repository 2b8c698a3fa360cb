"""Parses a turn that a model wrote for the simulated caller, and checks that it stays in role."""

import re
import unicodedata

from voicelab_gui.callers import phrases
from voicelab_gui.util import values
from voicelab_gui.util.languages import LANGUAGE_NAMES, detect_language, parse_language_code
from voicelab_gui.util.reasoning_tags import split_reasoning
from voicelab_gui.util.words import split_words

HANG_UP_MARKER = "[HANG UP]"

_HANG_UP_MARK = re.compile(r"[\[<(]\s*(hang[ _-]?s?\s*up|end[ _-]?call)\s*[\]>)]", re.I)
_CALLER_LABEL = re.compile(r"\A\W*(caller|customer|cliente?|clerk|user|me)\W*:[\s*]*", re.I)
_AGENT_TURN = re.compile(r"^\W*(agente?|assistant|atendente)\W*:.*", re.I | re.M | re.S)
_STAGE_DIRECTION = re.compile(r"(?<!\*)\*[a-z][a-z ]{2,30}\*(?!\*)")
_KEYPAD = re.compile(r"\[keypad:?\s*([0-9*#][0-9*# ,-]*)\]", re.I)
_LONG_NUMBER = re.compile(r"[+-]?(\d{3,})")
_MIN_CODE_LENGTH = 5
# A year or a round number is usually reasoned out, so it does not count as an invented fact.
_ROUND_NUMBER = re.compile(r"20[2-9]\d|\d{1,2}00|000")
_EARLY_TURNS = 3


def parse_caller_reply(reply: str) -> tuple[str, bool]:
    """Return the words that the caller should say, and whether it should hang up afterwards.

    Reasoning, speaker labels, stage directions and hang-up markers are removed from the words.
    """
    text = _AGENT_TURN.sub("", split_reasoning(unicodedata.normalize("NFC", reply))[0]).strip()
    text, markers = _HANG_UP_MARK.subn("", text)
    text = " ".join(_STAGE_DIRECTION.sub("", _CALLER_LABEL.sub("", text)).split())
    if text.startswith('"') and text.endswith('"') and text.count('"') == 2:
        text = text[1:-1]
    return text, markers > 0


def find_role_violation(text: str, *, answers_phone: bool, language: str = "") -> str | None:
    """Return how `text` breaks the caller's role, such as "spoke as an AI", or None.

    The result is a phrase that completes the sentence "The simulated caller ...".
    """
    if not split_words(text):
        return "said nothing"
    if phrases.SPEAKS_AS_AI.search(text):
        return "spoke as an AI"
    if not answers_phone and phrases.SPEAKS_AS_AGENT.search(text):
        return "spoke as the agent"
    # A weak model tends to slip into English. Detecting a slip into other languages is unreliable.
    code = parse_language_code(language)
    if code is not None and code != "en" and detect_language(text) == "en":
        return f"spoke English, not {LANGUAGE_NAMES.get(code, language)}"
    return None


def find_invented_fact(text: str, known: str, language: str = "en") -> str | None:
    """Return a number, reference code or email address that the caller made up, or None.

    A value is made up if it is in `text` but not in `known`. `known` holds the caller's
    instructions and the call so far. Values are compared however they are written, so "555 0138"
    matches "555-0138".
    """
    parsed_text = values.parse_text(text, language)
    parsed_known = values.parse_text(known, language)
    forms = {
        form
        for terms in parsed_known.terms_by_start.values()
        for term in terms
        for form in term.forms
    }
    for term in parsed_text.values:
        # "Seven thirty" may be a time, which a caller is free to suggest.
        readings = (
            other for other in parsed_text.terms_by_start[term.start] if other.end == term.end
        )
        if any(reading.kind == "time" for reading in readings) or not (
            fact := _extract_specific_part(term)
        ):
            continue
        # Part of a known value, such as the last digits of a card number, is not invented.
        is_part = "@" not in fact and any(fact in form for form in forms)
        if not (is_part or values.contains_term(parsed_known, parsed_text, term)):
            return parsed_text.quote(term)
    return None


def _extract_specific_part(term: values.Term) -> str | None:
    """Return the part of a value that the caller could not have said without being told it.

    `term` is a value that the caller said. An email address, a booking code or a long number is
    returned, so that it can be checked against the caller's facts. Anything else, such as a small
    or round number, gives None.
    """
    form = term.forms[0]
    if term.kind == "address":
        return form if "@" in form else None
    if term.kind == "code":
        return form if len(form) >= _MIN_CODE_LENGTH and not form.isalpha() else None
    if term.kind == "quantity":
        # `forms` is converted to a standard unit, so use the number as the caller gave it.
        form = term.written_forms[0] if term.written_forms else ""
    digits = _LONG_NUMBER.match(form)
    return digits[1] if digits and not _ROUND_NUMBER.fullmatch(digits[1]) else None


def is_early_hang_up(
    text: str, hangs_up: bool, caller_turns: list[str], agent_turns: list[str]
) -> bool:
    """Return whether a simulated caller says only goodbye before it has really tested the agent.

    A goodbye is early if it is the caller's first turn. It is also early if, in the first few
    turns, it answers a request for the caller's details. It is never early if the agent caused it
    by staying silent, repeating itself or saying goodbye.
    """
    last = agent_turns[-1] if agent_turns else ""
    if (
        not (hangs_up or is_farewell(text))
        or not has_only_farewell_words(text)
        or is_farewell(last)
    ):
        return False
    is_new = split_words(last) not in map(split_words, agent_turns[:-1])
    return not caller_turns or (
        len(caller_turns) < _EARLY_TURNS and is_new and bool(phrases.ASKS_FOR_A_FACT.search(last))
    )


def has_only_farewell_words(text: str) -> bool:
    """Return whether `text` contains nothing but thanks and goodbyes."""
    return set(split_words(text)) <= phrases.FAREWELL_WORDS


def parse_keypad_keys(text: str) -> str:
    """Return the phone keys to press if `text` contains "[keypad: 1 2]" or similar, or else ""."""
    found = _KEYPAD.search(text)
    return re.sub(r"[ ,-]", "", found[1]) if found else ""


def is_farewell(text: str) -> bool:
    """Return whether `text` ends with a goodbye."""
    return bool(phrases.FAREWELL.search(text))
