"""Turns a stored call into a scenario, with checks suggested by what happened in it."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.analysis import timing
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
_CARRIED_OVER = (
    "tools",
    "mocks",
    "agent_context",
    "placed_by",
    "expected_outcome",
    "reply_timeout_s",
)
_FIGURE = re.compile(r"[$€£]\d+(?:[.,]\d+)*|\b\d{2,}(?:[.,:]\d+)*\b")
_MOST_FIGURES = 3
_LONGEST_SURE_ARGUMENT = 24


@dataclass(frozen=True)
class SourceCall:
    record: CallRecord
    scenario: dict[str, Any]
    """The one that it was made from, where that is known."""

    @classmethod
    def load(cls, run: RunFolder, call_id: str) -> "SourceCall":
        """Raises InputError."""
        record, scenario = run.call_folder(call_id).load_record(), {}
        if not any(extract_caller_actions(CallRecord(record.events))):
            raise InputError("The caller said nothing in this call, so there is nothing to repeat.")
        with suppress(InputError):
            scenario = to_inline_json(load_stored_plan(run, call_id)[1].scenario, Path.as_posix)
        return cls(record, scenario)

    def suggest_metrics(self) -> list[dict[str, Any]]:
        """The scenario's own, then what the agent did here. The user says if that was right."""
        own: list[dict[str, Any]] = self.scenario.get("metrics", [])
        kinds = {(each["type"], each.get("tool"), each.get("text")) for each in own}
        new = [
            c
            for c in _suggested(self.record)
            if (c["type"], c.get("tool"), c.get("text")) not in kinds
        ]
        return list({check["name"]: check for check in (*new, *own)}.values())

    def build_scenario(
        self, name: str, caller_kind: SavedCallerKind, metrics: list[dict[str, Any]], project: Path
    ) -> dict[str, Any]:
        """For a file in `project`'s scenarios folder. Writes any recordings that it needs."""
        caller = self._replay(name, project) if caller_kind == "replay" else self._brief()
        first = min(self.record.turns, key=lambda turn: turn.start).speaker
        carried = {key: self.scenario[key] for key in _CARRIED_OVER if self.scenario.get(key)}
        return new_document(
            "scenario", name, first_speaker=first, caller=caller, **carried, metrics=metrics
        )

    def _replay(self, name: str, project: Path) -> dict[str, Any]:
        folder, lines = find_unused_path(project / "recordings", slugify(name)), []
        for number, (_, move) in enumerate(extract_caller_actions(self.record), 1):
            line: dict[str, Any] = {"keys": move.keys} if move.keys else {"text": move.text}
            if move.manner != "turn":
                line |= {"manner": move.manner} | (
                    {"after_s": move.after_s} if move.is_interjection else {}
                )
            for sound in move.sounds:
                write_atomically(folder / f"{number}.wav", encode_wav(sound))
                line["audio"] = f"../recordings/{folder.name}/{number}.wav"
            lines.append(move.text if line.keys() == {"text"} else line)
        return {"type": "script", "lines": lines}

    def _brief(self) -> dict[str, Any]:
        turns = self.record.turns_by("caller")
        said = [
            turn.text for turn in turns if turn.text and turn.manner not in ("backchannel", "aside")
        ]
        if not said:
            raise InputError("This call was not transcribed, so it can only be replayed.")
        goal = "Ask for what this caller asked for, and give the same facts, in your own words:"
        earlier = self.scenario.get("caller", {})
        kept = {key: earlier[key] for key in ("persona", "context") if earlier.get(key)}
        lines = "".join(f'\n- "{text}"' for text in said)
        return {"type": "simulated", "goal": goal + lines, "opening_line": said[0], **kept}


def _suggested(record: CallRecord) -> list[dict[str, Any]]:
    checks: list[dict[str, Any]] = []
    for call in record.tool_calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        sure = {
            key: value
            for key, value in arguments.items()
            if len(str(value)) <= _LONGEST_SURE_ARGUMENT
        }
        checks.append(
            {
                "name": f"Calls {call.name}",
                "type": "tool_called",
                "tool": call.name,
                "arguments": sure,
            }
        )
    readings = (parse_text(turn.text, record.language) for turn in record.turns_by("agent"))
    said = (reading.quote(term) for reading in readings for term in reading.values)
    figures = dict.fromkeys(filter(_FIGURE.search, said))
    checks += [
        {"name": f"Says {text}", "type": "contains", "text": text}
        for text in list(figures)[:_MOST_FIGURES]
    ]
    if worst := max((reply.latency_ms for reply in find_replies(record)), default=0):
        limit = 100 * math.ceil(max(1.5 * worst, worst + 500) / 100)
        checks.append({"name": f"Replies within {limit:,} ms", "type": "latency", "max_ms": limit})
    if not record.start_event.agent_is_spoken_for:
        checks += [{"name": "Yields when interrupted", "type": "yields"}] * bool(
            timing.measure_yield_times(record)
        )
        checks += [{"name": "Talks through mm-hm", "type": "backchannel"}] * bool(
            timing.find_backchannels(record)
        )
    return checks
