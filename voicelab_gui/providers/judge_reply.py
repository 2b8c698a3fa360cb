"""Finds a judge's final answer in whatever it wrote around it, or finds that there is none."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from voicelab_gui.util.reasoning_tags import split_reasoning
from voicelab_gui.util.secrets import redact_and_truncate

_OBJECT_START = re.compile(r'\{\s*"')
_LONGEST_REPLY = 200_000
_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
# A line that leads up to somebody else's words, or to a first attempt.
_QUOTING = re.compile(
    r"\b(said|says|wrote|writes|quot\w+|replied|contains?|output(s|ted)|example|draft|initial\w*"
    r"|tentative\w*|first (thought|pass|guess)|would be|asked|told)\b[^\n.]*\W*\Z",
    re.IGNORECASE,
)
_SECOND_THOUGHTS = re.compile(
    r"\b(however|but|wait|actually|instead|reflection|reconsider\w*|correct(ion|ed)|revis\w+"
    r"|final|wrong|ignore\w*|disregard\w*|second thought)\b",
    re.IGNORECASE,
)
_INTRODUCES_ANSWER = re.compile(
    r"\b(assessment|verdict|evaluation|result|score|rating|conclusion|json|my (final )?answer"
    r"|here (is|it is|are|you go)|here's|sure)\b[^\n.]{0,40}:\W*\Z|^\W*(final )?answer:\W*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_AGAINST_A_PASS = re.compile(
    r"\b(not (been )?(met|meet|satisf\w+)|unmet|(criterion|it|agent) fails"
    r"|cannot (judge|tell|assess)|would look)\b",
    re.IGNORECASE,
)
_STATED = {
    "verdict": re.compile(
        r"(?i:\b(?:verdict|result|answer|assessment|rating|conclusion|this|it)\W{1,8}"
        r"(?:(?:is|should be|must be)\W{1,8})?(?:a )?(pass|fail|not[ _]applicable))"
        r"|\b(PASS|FAIL)|^\W*(?i:(pass|fail))(?:ed|s)?\W*$",
        re.MULTILINE,
    ),
    "score": re.compile(r"\b(?:score|rating)\W{1,8}(?:(?:is|of)\W{1,8})?(\d+(?:\.\d+)?)", re.I),
}


def find_answer(reply: str, key: str) -> dict[str, Any] | None:
    """The JSON object that holds `key` and is plainly the judge's own final answer.

    None if there is no such object, if it may be a draft or a quotation, or if another object or
    the words around it give a different answer.
    """
    if len(reply) > _LONGEST_REPLY:
        return None
    found = list(_objects(reply))
    # A tag inside the answer's own strings is a quotation, not the end of reasoning.
    prose = _around(reply, found)
    if len(found) != 1 or split_reasoning(prose)[0] != prose:
        found = list(_objects(reply := split_reasoning(reply)[0]))
    answers = [each for each in found if key in each[0]]
    if not answers or any(each[key] != answers[0][0][key] for each, _, _ in answers):
        return None
    answer, start, end = answers[-1]
    before, after = (_FENCE.sub("", part).strip() for part in (reply[:start], reply[end:]))
    is_in_a_sentence = re.match(r"[^\n]*\w", _FENCE.sub("", reply[end:]))
    is_quoted = before.endswith(('"', "'", "“", "`")) or _QUOTING.search(before[-200:])
    # After "The agent's last turn was:" comes a quotation, and after "My verdict:" an answer.
    if key in _STATED and before.endswith(":") and not _INTRODUCES_ANSWER.search(before[-200:]):
        return None
    rivals = (
        answer[name]
        for name in (f"final_{key}", f"revised_{key}", f"overall_{key}")
        if name in answer
    )
    if any(_plain(rival) != _plain(answer[key]) for rival in rivals):
        return None
    if is_in_a_sentence or is_quoted or _SECOND_THOUGHTS.search(after):
        return None
    return None if _is_contradicted(key, answer[key], _around(reply, answers)) else answer


def describe_unreadable_reply(reply: str, what: str) -> str:
    """The reason to give where a reply holds no answer that can be used."""
    return f'The judge\'s reply held no usable {what}: "{redact_and_truncate(" ".join(reply.split()), 160)}"'


def _around(text: str, objects: list[tuple[dict[str, Any], int, int]]) -> str:
    """The text without these objects."""
    edges = [0, *(edge for _, start, end in objects for edge in (start, end)), len(text)]
    return "\n".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _is_contradicted(key: str, value: Any, prose: str) -> bool:
    """Whether the words around an answer state another, or begin one that was cut off."""
    if re.search(rf'["\']{key}["\']\s*:', prose, re.IGNORECASE):
        return True
    if _plain(value) == "pass" and _AGAINST_A_PASS.search(prose):
        return True
    stated = (
        ("".join(each.groups("")) for each in _STATED[key].finditer(prose))
        if key in _STATED
        else ()
    )
    return any(_plain(each) != _plain(value) for each in stated)


def _plain(value: Any) -> str | float:
    with suppress(ValueError):
        return float(str(value))
    return str(value).strip().lower().replace(" ", "_")


def _objects(text: str) -> Iterator[tuple[dict[str, Any], int, int]]:
    """Each outermost JSON object, with its start and end."""
    decoder, position = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts), 0
    while start := _OBJECT_START.search(text, position):
        try:
            found, position = decoder.raw_decode(text, start.start())
            yield (
                {name.strip().lower(): value for name, value in found.items()},
                start.start(),
                position,
            )
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end())
        except (RecursionError, ValueError):
            return


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse an object that gives one key two values. Python would keep the last."""
    values: dict[str, Any] = {}
    if any(values.setdefault(name.strip().lower(), value) != value for name, value in pairs):
        raise ValueError("a key has two values")
    return dict(pairs)
