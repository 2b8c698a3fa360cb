"""Finds the judge's final JSON answer in a reply that may also hold prose, drafts or quotations."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from voicelab_gui.util.reasoning_tags import split_reasoning
from voicelab_gui.util.secrets import redact_and_truncate

_OBJECT_START = re.compile(r'\{\s*"')
_MAX_REPLY_LENGTH = 200_000
_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
# This matches text that introduces a quotation or a draft.
_INTRODUCES_QUOTATION = re.compile(
    r"\b(said|says|wrote|writes|quot\w+|replied|contains?|output(s|ted)|example|draft|initial\w*"
    r"|tentative\w*|first (thought|pass|guess)|would be|asked|told)\b[^\n.]*\W*\Z",
    re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"\b(however|but|wait|actually|instead|reflection|reconsider\w*|correct(ion|ed)|revis\w+"
    r"|final|wrong|ignore\w*|disregard\w*|second thought)\b",
    re.IGNORECASE,
)
_INTRODUCES_ANSWER = re.compile(
    r"\b(assessment|verdict|evaluation|result|score|rating|conclusion|json|my (final )?answer"
    r"|here (is|it is|are|you go)|here's|sure)\b[^\n.]{0,40}:\W*\Z|^\W*(final )?answer:\W*\Z",
    re.IGNORECASE | re.MULTILINE,
)
_CONTRADICTS_A_PASS = re.compile(
    r"\b(not (been )?(met|meet|satisf\w+)|unmet|(criterion|it|agent) fails"
    r"|cannot (judge|tell|assess)|would look)\b",
    re.IGNORECASE,
)
_ANSWER_IN_PROSE = {
    "verdict": re.compile(
        r"(?i:\b(?:verdict|result|answer|assessment|rating|conclusion|this|it)\W{1,8}"
        r"(?:(?:is|should be|must be)\W{1,8})?(?:a )?(pass|fail|not[ _]applicable))"
        r"|\b(PASS|FAIL)|^\W*(?i:(pass|fail))(?:ed|s)?\W*$",
        re.MULTILINE,
    ),
    "score": re.compile(r"\b(?:score|rating)\W{1,8}(?:(?:is|of)\W{1,8})?(\d+(?:\.\d+)?)", re.I),
}


def find_answer(reply: str, key: str) -> dict[str, Any] | None:
    """Return the JSON object in `reply` that has `key` and is clearly the judge's final answer.

    Returns None if there is no such object, if the object may be a draft or a quotation, or if
    another object or the surrounding text gives a different answer.
    """
    if len(reply) > _MAX_REPLY_LENGTH:
        return None
    found = list(_iter_objects(reply))
    # A reasoning tag such as </think> inside a JSON string is quoted text, not a real tag.
    prose = _remove_objects(reply, found)
    if len(found) != 1 or split_reasoning(prose)[0] != prose:
        found = list(_iter_objects(reply := split_reasoning(reply)[0]))
    answers = [(fields, start, end) for fields, start, end in found if key in fields]
    if not answers or any(fields[key] != answers[0][0][key] for fields, _, _ in answers):
        return None
    answer, start, end = answers[-1]
    before, after = (_FENCE.sub("", part).strip() for part in (reply[:start], reply[end:]))
    is_in_a_sentence = re.match(r"[^\n]*\w", _FENCE.sub("", reply[end:]))
    is_quoted = before.endswith(('"', "'", "“", "`")) or _INTRODUCES_QUOTATION.search(before[-200:])
    # After "The agent's last turn was:" comes a quotation, and after "My verdict:" an answer.
    if (
        key in _ANSWER_IN_PROSE
        and before.endswith(":")
        and not _INTRODUCES_ANSWER.search(before[-200:])
    ):
        return None
    revisions = (
        answer[name]
        for name in (f"final_{key}", f"revised_{key}", f"overall_{key}")
        if name in answer
    )
    if any(_normalise(revision) != _normalise(answer[key]) for revision in revisions):
        return None
    if is_in_a_sentence or is_quoted or _RETRACTION.search(after):
        return None
    return None if _is_contradicted(key, answer[key], _remove_objects(reply, answers)) else answer


def describe_unreadable_reply(reply: str, what: str) -> str:
    """Return the reason for an error score when the judge's reply has no usable answer.

    `what` names the missing part, such as "verdict" or "score".
    """
    excerpt = redact_and_truncate(" ".join(reply.split()), 160)
    return f'The judge\'s reply contained no usable {what}: "{excerpt}"'


def _remove_objects(text: str, objects: list[tuple[dict[str, Any], int, int]]) -> str:
    """Return the text that is left when these JSON objects are cut out of it."""
    edges = [0, *(edge for _, start, end in objects for edge in (start, end)), len(text)]
    return "\n".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _is_contradicted(key: str, value: Any, prose: str) -> bool:
    """Return whether the text around a judge's JSON answer casts doubt on that answer.

    It does if it gives `key` a different value, or starts another answer that was cut off.
    """
    if re.search(rf'["\']{key}["\']\s*:', prose, re.IGNORECASE):
        return True
    if _normalise(value) == "pass" and _CONTRADICTS_A_PASS.search(prose):
        return True
    if key not in _ANSWER_IN_PROSE:
        return False
    statements = ("".join(match.groups("")) for match in _ANSWER_IN_PROSE[key].finditer(prose))
    return any(_normalise(statement) != _normalise(value) for statement in statements)


def _normalise(value: Any) -> str | float:
    with suppress(ValueError):
        return float(str(value))
    return str(value).strip().lower().replace(" ", "_")


def _iter_objects(text: str) -> Iterator[tuple[dict[str, Any], int, int]]:
    """Yield each outermost JSON object, with its keys in lower case, and its start and end."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_reject_conflicting_keys)
    position = 0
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


def _reject_conflicting_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dictionary from JSON pairs. Raise ValueError if a key has two different values."""
    values: dict[str, Any] = {}
    if any(values.setdefault(name.strip().lower(), value) != value for name, value in pairs):
        raise ValueError("a key has two values")
    return dict(pairs)
