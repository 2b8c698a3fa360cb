"""What a model wrote for the simulated caller: the words to say, and whether they will do."""

import re

from voicelab_gui.core.words import words

HANG_UP_MARKER = "[HANG UP]"

_MARKER = re.compile(r"[\[<(]\s*(hang[ _-]?s?\s*up|end[ _-]?call)\s*[\]>)]", re.I)
_REASONING = re.compile(
    r"<(think|thinking|reasoning|thought)>.*?(</\1>|\Z)|\A.*</think>", re.I | re.S
)
_OWN_LABEL = re.compile(r"\A\W*(caller|customer|clerk|user|me)\W*:[\s*]*", re.I)
_OTHER_SIDE = re.compile(r"^\W*(agent|assistant)\W*:.*", re.I | re.M | re.S)
_STAGE_DIRECTION = re.compile(r"(?<!\*)\*[a-z][a-z ]{2,30}\*(?!\*)")
_SERVING = re.compile(
    r"how (may|can|might) i (help|assist)( you)?( today)?\s*\?"
    r"|thank(s| you) for calling(?! (me|back))"
    r"|(^|[.!?,] )you(['’]ve| have) reached (?!your\b)"
    r"|anything else i can (help|assist|do for you)|here to (help|assist) you",
    re.I,
)
_NOT_A_PERSON = re.compile(
    r"\b(as an|i['’]m an|i am an) (ai|artificial intelligence|language model)\b", re.I
)
_FAREWELL = re.compile(
    r"\b(good-?\s?bye|bye)( now| for now| then| bye)?(\Z|[.!,;—-][^?]{0,40}\Z| and thank[^?]*\Z)",
    re.I,
)
_KEYPAD = re.compile(r"\[keypad:?\s*([0-9*#][0-9*# ,-]*)\]", re.I)
_NUMBER = re.compile(r"\d{3,}")


def spoken_part(reply: str) -> tuple[str, bool]:
    """The words to say, without reasoning, labels or markers, and whether to hang up after."""
    text = _OTHER_SIDE.sub("", _REASONING.sub("", reply)).strip()
    text, markers = _MARKER.subn("", text)
    text = " ".join(_STAGE_DIRECTION.sub("", _OWN_LABEL.sub("", text)).split())
    if text.startswith('"') and text.endswith('"') and text.count('"') == 2:
        text = text[1:-1]
    return text, markers > 0


def breach(text: str, *, answers_phone: bool) -> str | None:
    """How these words break the caller's part, if they do."""
    if not words(text):
        return "said nothing"
    if _NOT_A_PERSON.search(text):
        return "spoke as an AI"
    if not answers_phone and _SERVING.search(text):
        return "spoke as the agent"
    return None


def invents_number(text: str, known: str) -> bool:
    return any(number not in known for number in _NUMBER.findall(text))


def keys_pressed(text: str) -> str:
    found = _KEYPAD.search(text)
    return re.sub(r"[ ,-]", "", found[1]) if found else ""


def is_farewell(text: str) -> bool:
    return bool(_FAREWELL.search(text))
