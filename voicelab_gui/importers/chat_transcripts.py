"""Reads transcripts in OpenAI's chat form as calls. They have words and tools, but no times."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import Any

from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, Verdict, decide_verdict
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.core.record import CallRecord
from voicelab_gui.importers.common.base import ImportedCall, ImportSource
from voicelab_gui.importers.common.models import get_field, get_normalised_keys
from voicelab_gui.importers.voice_lab.web_chat import is_web_conversation
from voicelab_gui.util.reasoning_tags import split_reasoning
from voicelab_gui.util.secrets import redact

_SPEAKERS: dict[str, ev.Speaker] = {
    **dict.fromkeys(("user", "caller", "customer", "human"), "caller"),
    **dict.fromkeys(("assistant", "agent", "bot", "model", "ai"), "agent"),
}
_ROLES = {*_SPEAKERS, "system", "developer", "tool", "function"}
_STEP = 1e-4
"""Times that keep the messages in order."""


class ChatImporter:
    def recognises(self, data: Any) -> bool:
        # voice-lab's web chats have the same messages, and are imported as scripts.
        return not is_web_conversation(data) and self.has_chats(data)

    def has_chats(self, data: Any) -> bool:
        return any(_is_chat(_messages_of(each)) for _, each in _conversations(data)[:20])

    def convert(self, source: ImportSource) -> None:
        source.data = redact(source.data)
        held = datetime.fromtimestamp(source.path.stat().st_mtime, UTC).astimezone()
        found = _conversations(source.data)
        for number, (place, entry) in enumerate(found, 1):
            if not _is_chat(messages := _messages_of(entry)):
                source.warn(place, "This holds no chat messages, and was passed over.")
                continue
            if strange := sorted(set(map(_role, messages)) - _ROLES):
                message = f'Messages with the role "{strange[0]}" were left out.'
                source.warn(place, message, "Use user, assistant, system or tool.")
            record = CallRecord(events := list(_events(messages, entry)))
            task, own = get_field(entry, "task_id"), get_field(entry, "id")
            name = source.path.stem + f" {number}" * (len(found) > 1)
            name = f"Task {task}" if task is not None else str(own or name)
            verdict = decide_verdict(record, _reward(_parsed(get_field(entry, "reward"))))
            if verdict.outcome == "error":
                verdict = Verdict(outcome="error", reason="Nothing is checked yet. Give --metric.")
            source.draft.calls.append(ImportedCall("Chat", name, held, events, verdict))


def _conversations(data: Any) -> list[tuple[KeyPath, Any]]:
    if isinstance(data, list) and not _is_chat(data):
        return [((number,), each) for number, each in enumerate(data)]
    return [((), data)]


def _messages_of(entry: Any) -> Any:
    return (
        entry
        if isinstance(entry, list)
        else get_field(entry, "messages") or get_field(entry, "traj")
    )


def _role(message: Any) -> str:
    return str(get_field(message, "role")).strip().lower()


def _is_chat(messages: Any) -> bool:
    """EVA's own log of a call has roles too, and types."""
    return isinstance(messages, list) and any(
        _role(each) in _SPEAKERS
        and "content" in get_normalised_keys(each)
        and "type" not in get_normalised_keys(each)
        for each in messages[:50]
    )


def _text(message: Any) -> str:
    content = get_field(message, "content")
    if isinstance(content, dict) or (
        isinstance(content, list)
        and not all("type" in get_normalised_keys(each) for each in content)
        and _role(message) not in _SPEAKERS
    ):
        return json.dumps(content, ensure_ascii=False)
    parts = content if isinstance(content, list) else [content]
    texts = (get_field(part, "text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(str(text) for text in texts if text is not None)


def _parsed(text: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(text)
    return text


def _events(messages: list[Any], entry: Any) -> Iterator[ev.Event]:
    prompts = (_text(each) for each in messages if _role(each) in ("system", "developer"))
    goal = str(get_value_at(entry, ("info", "task", "instruction")) or "")
    brief = ev.Brief(agent_instructions="\n\n".join(prompts), caller_goal=goal)
    yield ev.CallStarted(at=0, mode="text", timed=False, brief=brief, tool_calls_visible=True)
    turns, tools, steps = count(), count(), count()
    waiting: dict[str, list[int]] = {}
    for message in messages:
        at, role, text = _STEP * next(steps), _role(message), _text(message)
        # tau-bench's simulated user ends a call with this mark, which the agent never sees.
        said, reasoning = split_reasoning(text) if _SPEAKERS.get(role) == "agent" else (text, "")
        if role in _SPEAKERS and (said := said.replace("###STOP###", "").strip()):
            turn = next(turns)
            yield ev.TurnStarted(at=at, turn=turn, speaker=_SPEAKERS[role])
            if reasoning.strip():
                yield ev.Reasoned(at=at, turn=turn, text=reasoning.strip())
            yield ev.TextArrived(at=at, turn=turn, text=said)
            yield ev.TurnEnded(at=at, turn=turn, start=at, end=at)
        calls, legacy = get_field(message, "tool_calls"), get_field(message, "function_call")
        for call in calls if isinstance(calls, list) else [legacy] * bool(legacy):
            function, number = get_field(call, "function") or call, next(tools)
            waiting.setdefault(str(get_field(call, "id")), []).append(number)
            arguments = _parsed(get_field(function, "arguments"))
            name = str(get_field(function, "name"))
            yield ev.ToolInvoked(at=at, number=number, name=name, arguments=arguments)
        asked = waiting.get(str(get_field(message, "tool_call_id")))
        if role in ("tool", "function") and asked:
            yield ev.ToolReturned(at=at, number=asked.pop(0), result=_parsed(text))
    at = _STEP * next(steps)
    yield ev.ModelUsed(at=at, usage=ev.Usage(role="agent", model="not recorded"))
    yield ev.CallEnded(at=at, reason="hung_up", message="The transcript ends here.")


def _reward(value: Any) -> dict[str, Score]:
    if not isinstance(value, int | float):
        return {}
    reason = f"The file gives a reward of {value:g}, and 1 passes."
    return {"reward": Score(status="pass" if value >= 1 else "fail", value=value, reason=reason)}
