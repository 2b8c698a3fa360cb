"""Turns a stored call into a scenario, with metrics suggested by what happened in the call."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.audio.frames import encode_wav
from voicelab_gui.callers.replay import extract_caller_actions
from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.record import CallRecord
from voicelab_gui.runner.planning.stored_suite import load_stored_plan
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.files import find_unused_path, slugify, write_atomically
from voicelab_gui.util.values import parse_text

SavedCallerKind = Literal["replay", "brief"]
_COPIED_FIELDS = (
    "tools",
    "mocks",
    "agent_context",
    "placed_by",
    "expected_outcome",
    "reply_timeout_s",
)
_NUMBER = re.compile(r"[$€£]\d+(?:[.,]\d+)*|\b\d{2,}(?:[.,:]\d+)*\b")
_MAX_SUGGESTED_NUMBERS = 3
_MAX_EXACT_ARGUMENT_LENGTH = 24
"""A longer tool argument is probably free text, which would differ in the next call."""


@dataclass(frozen=True)
class SourceCall:
    """A stored call from which a new scenario can be built."""

    record: CallRecord
    scenario: dict[str, Any]
    """The scenario that the call was run from. It is empty if that is not known."""

    @classmethod
    def load(cls, run: RunFolder, call_id: str) -> "SourceCall":
        """Load a stored call and its scenario. Raises InputError if the caller said nothing."""
        record = run.call_folder(call_id).load_record()
        scenario = {}
        if not any(extract_caller_actions(CallRecord(record.events))):
            raise InputError(
                "This call cannot be saved as a test, because the caller said nothing."
            )
        with suppress(InputError):
            scenario = to_inline_json(load_stored_plan(run, call_id)[1].scenario, Path.as_posix)
        return cls(record, scenario)

    def suggest_metrics(self) -> list[dict[str, Any]]:
        """Return metrics that describe what the agent did, followed by the scenario's metrics.

        The user decides which of them describe correct behaviour.
        """

        def identify(metric: dict[str, Any]) -> tuple[Any, ...]:
            return metric["type"], metric.get("tool"), metric.get("text")

        existing: list[dict[str, Any]] = self.scenario.get("metrics", [])
        covered = set(map(identify, existing))
        new = [metric for metric in _infer_metrics(self.record) if identify(metric) not in covered]
        return list({metric["name"]: metric for metric in (*new, *existing)}.values())

    def build_scenario(
        self, name: str, caller_kind: SavedCallerKind, metrics: list[dict[str, Any]], project: Path
    ) -> dict[str, Any]:
        """Return a scenario document, to be saved in the `scenarios` folder of `project`.

        Any recordings that the caller needs are written to the project's `recordings` folder.
        """
        caller = (
            self._build_scripted_caller(name, project)
            if caller_kind == "replay"
            else self._build_simulated_caller()
        )
        first = min(self.record.turns, key=lambda turn: turn.start).speaker
        copied = {key: self.scenario[key] for key in _COPIED_FIELDS if self.scenario.get(key)}
        return new_document(
            "scenario", name, first_speaker=first, caller=caller, **copied, metrics=metrics
        )

    def _build_scripted_caller(self, name: str, project: Path) -> dict[str, Any]:
        folder = find_unused_path(project / "recordings", slugify(name))
        lines = []
        for number, (_, action) in enumerate(extract_caller_actions(self.record), 1):
            line: dict[str, Any] = {"keys": action.keys} if action.keys else {"text": action.text}
            if action.manner != "turn":
                line["manner"] = action.manner
                if action.is_interjection:
                    line["after_s"] = action.after_s
            for audio in action.sounds:
                write_atomically(folder / f"{number}.wav", encode_wav(audio))
                line["audio"] = f"../recordings/{folder.name}/{number}.wav"
            lines.append(action.text if line.keys() == {"text"} else line)
        return {"type": "script", "lines": lines}

    def _build_simulated_caller(self) -> dict[str, Any]:
        turns = self.record.turns_by("caller")
        texts = [
            turn.text for turn in turns if turn.text and turn.manner not in ("backchannel", "aside")
        ]
        if not texts:
            raise InputError(
                "This call was not transcribed, so a test cannot reuse the caller's words. "
                "Choose to replay the caller's audio instead."
            )
        goal = "Ask for what this caller asked for, and give the same facts, in your own words:"
        original_caller = self.scenario.get("caller", {})
        copied = {
            key: original_caller[key] for key in ("persona", "context") if original_caller.get(key)
        }
        lines = "".join(f'\n- "{text}"' for text in texts)
        return {"type": "simulated", "goal": goal + lines, "opening_line": texts[0], **copied}


def _infer_metrics(record: CallRecord) -> list[dict[str, Any]]:
    """Return metrics for the tools that the agent called, the numbers it said, and its timing."""
    metrics: list[dict[str, Any]] = []
    for call in record.tool_calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        short_arguments = {
            key: value
            for key, value in arguments.items()
            if len(str(value)) <= _MAX_EXACT_ARGUMENT_LENGTH
        }
        metrics.append(
            {
                "name": f"Calls {call.name}",
                "type": "tool_called",
                "tool": call.name,
                "arguments": short_arguments,
            }
        )
    readings = (parse_text(turn.text, record.language) for turn in record.turns_by("agent"))
    values = (reading.quote(term) for reading in readings for term in reading.values)
    numbers = dict.fromkeys(filter(_NUMBER.search, values))
    metrics += [
        {"name": f"Says {text}", "type": "contains", "text": text}
        for text in list(numbers)[:_MAX_SUGGESTED_NUMBERS]
    ]
    # A latency that includes Voice Lab's own speech models would not hold on a slower machine.
    replies = [reply for reply in find_replies(record) if reply.voice_lab_ms is None]
    if slowest_ms := max((reply.latency_ms for reply in replies), default=0):
        limit = 100 * math.ceil(max(1.5 * slowest_ms, slowest_ms + 500) / 100)
        metrics.append({"name": f"Replies within {limit:,} ms", "type": "latency", "max_ms": limit})
    if not record.start_event.agent_is_spoken_for:
        conversation = Conversation(record)
        if conversation.interruptions:
            metrics.append({"name": "Yields when interrupted", "type": "yields"})
        if conversation.backchannels:
            metrics.append({"name": "Talks through mm-hm", "type": "backchannel"})
    return metrics
