"""Splits an agent's prompt into sentences, and finds the sentences that state rules."""

import re
import unicodedata

MAX_RULES = 8
SUPPORTED_LANGUAGES = ("en", "pt")

_ABBREVIATIONS = (
    "Dr",
    "Mr",
    "Mrs",
    "Ms",
    "St",
    "No",
    "vs",
    "etc",
    "approx",
    "Dra",
    "Sr",
    "Sra",
    "Av",
)
_NOT_AFTER_ABBREVIATION = (
    "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS) + r"(?<!\b[A-Za-z]\.)"
)
_SENTENCE_END = re.compile(rf"(?<=[.!?。]){_NOT_AFTER_ABBREVIATION}\s+(?![a-z])")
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
    """Return the sentences of a prompt, without Markdown headings, bullets or emphasis.

    A bullet under a heading such as "Never" is given that word as a prefix.
    """
    plain_text = _EMPHASIS.sub("", unicodedata.normalize("NFC", prompt))
    sentences = []
    prefix = ""
    for line in map(str.strip, plain_text.splitlines()):
        if heading := _HEADING.fullmatch(line):
            prefix = heading[1].capitalize()
        elif line.startswith("#"):
            prefix = ""
        elif text := _BULLET.sub("", line):
            prefix = prefix if text != line else ""
            if prefix and not text.lower().startswith(prefix.lower()):
                text = f"{prefix} {text[0].lower()}{text[1:]}"
            sentences += _SENTENCE_END.split(text)
    return sentences


def extract_forbidden_action(sentence: str) -> str | None:
    """Return the action that a sentence forbids: "quote a price" for "Never quote a price"."""
    found = None if extract_condition(sentence) else _FORBIDS.search(sentence)
    return re.split(r"[,;:]", found[1])[0].rstrip(".") if found else None


def extract_condition(sentence: str) -> str | None:
    """Return the condition of a sentence: "it is urgent" for "If it is urgent, call 911"."""
    found = _CONDITION.match(sentence)
    return found[1] if found else None


def extract_rules(prompt: str) -> list[str]:
    """Return a prompt's rules: first prohibitions, then conditional rules, then requirements."""
    sentences = [
        sentence
        for sentence in dict.fromkeys(split_prompt_sentences(prompt))
        if not sentence.endswith(":")
    ]
    rule_tests = (extract_forbidden_action, extract_condition, _DEMANDS.search)
    return list(
        dict.fromkeys(
            sentence for is_rule in rule_tests for sentence in sentences if is_rule(sentence)
        )
    )
