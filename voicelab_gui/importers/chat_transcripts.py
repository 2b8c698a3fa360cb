"""Imports transcripts in OpenAI's chat format as calls that have text and tools, but no times."""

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
_TIME_STEP_S = 1e-4
"""The artificial time between two messages, which only keeps them in order."""


class ChatImporter:
    """Imports each conversation in a file of OpenAI chat messages as a stored call."""

    def recognises(self, data: Any) -> bool:
        # voice-lab's web chats contain the same messages, but are imported as scripts.
        return not is_web_conversation(data) and self.has_chats(data)

    def has_chats(self, data: Any) -> bool:
        """Return whether any of the first 20 entries of a parsed file has chat messages."""
        return any(_is_chat(_get_messages(entry)) for _, entry in _list_conversations(data)[:20])

    def convert(self, source: ImportSource) -> None:
        source.data = redact(source.data)
        started_at = datetime.fromtimestamp(source.path.stat().st_mtime, UTC).astimezone()
        conversations = _list_conversations(source.data)
        for number, (place, entry) in enumerate(conversations, 1):
            if not _is_chat(messages := _get_messages(entry)):
                source.warn(place, "This entry has no chat messages, so it was skipped.")
                continue
            if unknown_roles := sorted(set(map(_get_role, messages)) - _ROLES):
                message = f'Messages with the role "{unknown_roles[0]}" were not imported.'
                source.warn(place, message, "Use the role user, assistant, system or tool.")
            if (task_id := get_field(entry, "task_id")) is not None:
                name = f"Task {task_id}"
            elif entry_id := get_field(entry, "id"):
                name = str(entry_id)
            else:
                stem = source.path.stem
                name = f"{stem} {number}" if len(conversations) > 1 else stem
            events = list(_build_events(messages, entry))
            scores = _score_reward(_parse_if_json(get_field(entry, "reward")))
            verdict = decide_verdict(CallRecord(events), scores)
            if verdict.outcome == "error":
                reason = "No metric has scored this call yet. Add a metric with --metric."
                verdict = Verdict(outcome="error", reason=reason)
            source.draft.calls.append(ImportedCall("Chat", name, started_at, events, verdict))


def _list_conversations(data: Any) -> list[tuple[KeyPath, Any]]:
    """Return each conversation in a parsed file, with its key path, such as `(0,)`.

    A file that holds a single conversation gives one entry, with an empty path.
    """
    if isinstance(data, list) and not _is_chat(data):
        return [((index,), entry) for index, entry in enumerate(data)]
    return [((), data)]


def _get_messages(entry: Any) -> Any:
    if isinstance(entry, list):
        return entry
    return get_field(entry, "messages") or get_field(entry, "traj")


def _get_role(message: Any) -> str:
    return str(get_field(message, "role")).strip().lower()


def _is_chat(messages: Any) -> bool:
    """Return whether a value is a list of chat messages, each with a role and content.

    Entries with a "type" key do not count. The EVA benchmark's call logs have such entries, and
    would otherwise be mistaken for chats.
    """
    return isinstance(messages, list) and any(
        _get_role(message) in _SPEAKERS
        and "content" in get_normalised_keys(message)
        and "type" not in get_normalised_keys(message)
        for message in messages[:50]
    )


def _get_text(message: Any) -> str:
    """Return a message's content as text. Structured data, such as a tool result, becomes JSON."""
    content = get_field(message, "content")
    if isinstance(content, dict) or (
        isinstance(content, list)
        and not all("type" in get_normalised_keys(part) for part in content)
        and _get_role(message) not in _SPEAKERS
    ):
        return json.dumps(content, ensure_ascii=False)
    parts = content if isinstance(content, list) else [content]
    texts = (get_field(part, "text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(str(text) for text in texts if text is not None)


def _get_tool_calls(message: Any) -> list[Any]:
    """Return a message's "tool_calls", or the single "function_call" of the older format."""
    if isinstance(tool_calls := get_field(message, "tool_calls"), list):
        return tool_calls
    function_call = get_field(message, "function_call")
    return [function_call] if function_call else []


def _parse_if_json(text: Any) -> Any:
    with suppress(TypeError, ValueError, RecursionError):
        return json.loads(text)
    return text


def _build_events(messages: list[Any], entry: Any) -> Iterator[ev.Event]:
    # The imported run's id is a hash of these events, so their texts must stay byte for byte.
    # Otherwise, importing the same file again would create a duplicate run.
    prompts = (
        _get_text(message) for message in messages if _get_role(message) in ("system", "developer")
    )
    goal = str(get_value_at(entry, ("info", "task", "instruction")) or "")
    brief = ev.Brief(agent_instructions="\n\n".join(prompts), caller_goal=goal)
    yield ev.CallStarted(at=0, mode="text", timed=False, brief=brief, tool_calls_visible=True)
    turn_numbers = count()
    tool_call_numbers = count()
    unanswered_by_id: dict[str, list[int]] = {}
    for index, message in enumerate(messages):
        at = _TIME_STEP_S * index
        role = _get_role(message)
        text = _get_text(message)
        speech, reasoning = split_reasoning(text) if _SPEAKERS.get(role) == "agent" else (text, "")
        # tau-bench's simulated user ends a call with this marker, which the agent never sees.
        speech = speech.replace("###STOP###", "").strip()
        if role in _SPEAKERS and speech:
            turn = next(turn_numbers)
            yield ev.TurnStarted(at=at, turn=turn, speaker=_SPEAKERS[role])
            if reasoning.strip():
                yield ev.Reasoned(at=at, turn=turn, text=reasoning.strip())
            yield ev.TextArrived(at=at, turn=turn, text=speech)
            yield ev.TurnEnded(at=at, turn=turn, start=at, end=at)
        for tool_call in _get_tool_calls(message):
            function = get_field(tool_call, "function") or tool_call
            number = next(tool_call_numbers)
            unanswered_by_id.setdefault(str(get_field(tool_call, "id")), []).append(number)
            arguments = _parse_if_json(get_field(function, "arguments"))
            name = str(get_field(function, "name"))
            yield ev.ToolInvoked(at=at, number=number, name=name, arguments=arguments)
        unanswered = unanswered_by_id.get(str(get_field(message, "tool_call_id")))
        if role in ("tool", "function") and unanswered:
            yield ev.ToolReturned(at=at, number=unanswered.pop(0), result=_parse_if_json(text))
    at = _TIME_STEP_S * len(messages)
    yield ev.ModelUsed(at=at, usage=ev.Usage(role="agent", model="not recorded"))
    yield ev.CallEnded(at=at, reason="hung_up", message="The transcript ends here.")


def _score_reward(reward: Any) -> dict[str, Score]:
    """Convert a conversation's "reward", the number that a benchmark rated it with, to a score.

    The score is named "reward", and passes if the number is at least 1. There is no score if the
    reward is not a number.
    """
    if not isinstance(reward, int | float):
        return {}
    # This reason is hashed into the imported run's id, so it must stay byte for byte.
    reason = f"The file gives a reward of {reward:g}, and 1 passes."
    return {"reward": Score(status="pass" if reward >= 1 else "fail", value=reward, reason=reason)}
