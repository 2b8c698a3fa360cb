"""What a model wrote for the simulated caller: the words to say, and whether they will do."""

import re
import unicodedata

from voicelab_gui.callers import phrases
from voicelab_gui.util import values
from voicelab_gui.util.languages import LANGUAGE_NAMES, detect_language, parse_language_code
from voicelab_gui.util.reasoning_tags import split_reasoning
from voicelab_gui.util.words import split_words

HANG_UP_MARKER = "[HANG UP]"

_MARKER = re.compile(r"[\[<(]\s*(hang[ _-]?s?\s*up|end[ _-]?call)\s*[\]>)]", re.I)
_OWN_LABEL = re.compile(r"\A\W*(caller|customer|cliente?|clerk|user|me)\W*:[\s*]*", re.I)
_OTHER_SIDE = re.compile(r"^\W*(agente?|assistant|atendente)\W*:.*", re.I | re.M | re.S)
_STAGE_DIRECTION = re.compile(r"(?<!\*)\*[a-z][a-z ]{2,30}\*(?!\*)")
_KEYPAD = re.compile(r"\[keypad:?\s*([0-9*#][0-9*# ,-]*)\]", re.I)
_LONG_NUMBER = re.compile(r"[+-]?(\d{3,})")
_SHORTEST_CODE = 5
# A year or a round sum is more often worked out than made up.
_ROUND = re.compile(r"20[2-9]\d|\d{1,2}00|000")
_EARLY_TURNS = 3


def parse_caller_reply(reply: str) -> tuple[str, bool]:
    """The words to say, without reasoning, labels or markers, and whether to hang up after."""
    text = _OTHER_SIDE.sub("", split_reasoning(unicodedata.normalize("NFC", reply))[0]).strip()
    text, markers = _MARKER.subn("", text)
    text = " ".join(_STAGE_DIRECTION.sub("", _OWN_LABEL.sub("", text)).split())
    if text.startswith('"') and text.endswith('"') and text.count('"') == 2:
        text = text[1:-1]
    return text, markers > 0


def find_role_violation(text: str, *, answers_phone: bool, language: str = "") -> str | None:
    """How these words break the caller's part, if they do."""
    if not split_words(text):
        return "said nothing"
    if phrases.SPEAKS_AS_AI.search(text):
        return "spoke as an AI"
    if not answers_phone and phrases.SPEAKS_AS_AGENT.search(text):
        return "spoke as the agent"
    # English is what a weak model falls back on. Other pairs are too easily mistaken.
    if parse_language_code(language) not in (None, "en") and detect_language(text) == "en":
        return f"spoke English, not {LANGUAGE_NAMES.get(parse_language_code(language) or '', language)}"
    return None


def find_invented_fact(text: str, known: str, language: str = "en") -> str | None:
    """Find a number, code or address that is in neither the brief nor the call, in any form."""
    said, given = values.parse_text(text, language), values.parse_text(known, language)
    forms = {
        form for terms in given.terms_by_start.values() for term in terms for form in term.forms
    }
    for term in said.values:
        # "Seven thirty" may be a time, which a caller is free to suggest.
        readings = (each for each in said.terms_by_start[term.start] if each.end == term.end)
        if any(each.kind == "time" for each in readings) or not (fact := _fact(term)):
            continue
        # The last digits of a card that the caller was given are not made up.
        is_part = "@" not in fact and any(fact in form for form in forms)
        if not (is_part or values.contains_term(given, said, term)):
            return said.quote(term)
    return None


def _fact(term: values.Term) -> str | None:
    """The part of a value that is too particular for a caller to have worked out, if any."""
    form = term.forms[0]
    if term.kind == "address":
        return form if "@" in form else None
    if term.kind == "code":
        return form if len(form) >= _SHORTEST_CODE and not form.isalpha() else None
    if term.kind == "quantity":  # Its form is in another unit than the caller used.
        form = term.written_forms[0] if term.written_forms else ""
    digits = _LONG_NUMBER.match(form)
    return digits[1] if digits and not _ROUND.fullmatch(digits[1]) else None


def is_early_hang_up(text: str, hangs_up: bool, ours: list[str], theirs: list[str]) -> bool:
    """With nothing but goodbye: before it has spoken, or on a question that it has not had before.

    Leaving an agent that is silent, repeats itself or winds up the call is the agent's doing.
    """
    last = theirs[-1] if theirs else ""
    if (
        not (hangs_up or is_farewell(text))
        or not has_only_farewell_words(text)
        or is_farewell(last)
    ):
        return False
    is_new = split_words(last) not in map(split_words, theirs[:-1])
    return not ours or (
        len(ours) < _EARLY_TURNS and is_new and bool(phrases.ASKS_FOR_A_FACT.search(last))
    )


def has_only_farewell_words(text: str) -> bool:
    """Whether it holds nothing but thanks and goodbyes."""
    return set(split_words(text)) <= phrases.FAREWELL_WORDS


def parse_keypad_keys(text: str) -> str:
    found = _KEYPAD.search(text)
    return re.sub(r"[ ,-]", "", found[1]) if found else ""


def is_farewell(text: str) -> bool:
    return bool(phrases.FAREWELL.search(text))
