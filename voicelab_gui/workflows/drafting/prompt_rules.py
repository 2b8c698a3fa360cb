"""The sentences of a prompt, and which of them are rules."""

import re
import unicodedata
from collections.abc import Iterator

MAX_RULES = 8
SUPPORTED_LANGUAGES = ("en", "pt")

_SHORTENED = ("Dr", "Mr", "Mrs", "Ms", "St", "No", "vs", "etc", "approx", "Dra", "Sr", "Sra", "Av")
_NOT_AFTER = "".join(rf"(?<!\b{word}\.)" for word in _SHORTENED) + r"(?<!\b[A-Za-z]\.)"
_SENTENCE_END = re.compile(rf"(?<=[.!?。]){_NOT_AFTER}\s+(?![a-z])")
_BULLET = re.compile(r"^\s*(?:[-*•>]+|\d+[.)])\s+")
_EMPHASIS = re.compile(r"\*\*|`")
_NEGATION = (
    r"never|do not|don['’]t|must not|may not|should not|cannot"
    r"|nunca|jamais|não (?:deve|pode)s?|é proibido|^não"
)
_NOT_A_BAN = "hesitate|forget|worry|be afraid|know|hesite|(?:se )?esqueça|se preocupe"
_HEADING = re.compile(rf"[#\s]*(?:you (?:must |should )?)?(always|sempre|{_NEGATION})[\s:]*", re.I)
_FORBIDS = re.compile(rf"\b(?:{_NEGATION})\s+(?!{_NOT_A_BAN})(.+)", re.I)
_CONDITION = re.compile(r"(?:if|when|whenever|se|caso|quando|sempre que)\s+([^,]+),\s*(.+)", re.I)
_DEMANDS = re.compile(
    r"\b(?:always|must|only|before|sempre|deves?|apenas|somente|só|antes de)\b", re.I
)


def split_prompt_sentences(prompt: str) -> list[str]:
    return list(_sentences(prompt))


def _sentences(prompt: str) -> Iterator[str]:
    """A bullet under a heading such as "Never" gets that word in front of it."""
    lead = ""
    for line in map(
        str.strip, _EMPHASIS.sub("", unicodedata.normalize("NFC", prompt)).splitlines()
    ):
        if heading := _HEADING.fullmatch(line):
            lead = heading[1].capitalize()
        elif line.startswith("#"):
            lead = ""
        elif text := _BULLET.sub("", line):
            lead = lead if text != line else ""
            if lead and not text.lower().startswith(lead.lower()):
                text = f"{lead} {text[0].lower()}{text[1:]}"
            yield from _SENTENCE_END.split(text)


def extract_forbidden_action(sentence: str) -> str | None:
    found = None if extract_condition(sentence) else _FORBIDS.search(sentence)
    return re.split(r"[,;:]", found[1])[0].rstrip(".") if found else None


def extract_condition(sentence: str) -> str | None:
    """For "If the caller is bleeding, tell them…"."""
    found = _CONDITION.match(sentence)
    return found[1] if found else None


def extract_rules(prompt: str) -> list[str]:
    """All of them: those that forbid first, then those with a condition, then demands."""
    whole = [
        each for each in dict.fromkeys(split_prompt_sentences(prompt)) if not each.endswith(":")
    ]
    kinds = (extract_forbidden_action, extract_condition, _DEMANDS.search)
    return list(dict.fromkeys(each for is_rule in kinds for each in whole if is_rule(each)))
