"""One of EVA's record folders, as the events of an ordinary call."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from voicelab_gui.core import events as ev
from voicelab_gui.core.events import Event, Speaker
from voicelab_gui.importers.eva import turns
from voicelab_gui.importers.eva.run_files import EvaFolderReader, get_nested_dict
from voicelab_gui.util.secrets import remove_api_keys

T = TypeVar("T")
_EVENT_FILES = ("user_simulator_events.jsonl", "elevenlabs_events.jsonl")
RECORD_FILE_NAMES = (
    "result.json",
    "metrics.json",
    "audit_log.json",
    "transcript.jsonl",
    *_EVENT_FILES,
)
_LONGEST_CELL = 2**31 - 1
_ENDINGS: dict[str, tuple[ev.EndReason, Speaker | None]] = {
    "goodbye": ("hung_up", "caller"),
    "transfer": ("hung_up", "agent"),
    "inactivity_timeout": ("no_reply", None),
    "timeout": ("time_limit", None),
    "time_limit_exceeded": ("time_limit", None),
}


class EvaRecordedCall:
    """With `trusts_metrics`, turns are as EVA worked them out. Otherwise they are from its logs."""

    def __init__(self, folder: Path, *, use_metrics_turns: bool) -> None:
        files = self.files = EvaFolderReader(folder)
        self.metrics = files.read_json("metrics.json", required=use_metrics_turns)
        context = get_nested_dict(self.metrics, "context")
        logged = files.read_json_lines(*_EVENT_FILES, required=True)
        audit = files.read_json("audit_log.json", required=True).get("transcript") or []
        stamps = self._part(
            "its logs", lambda: [int(each["timestamp"]) / 1000 for each in (*logged, *audit)]
        )
        self.turns = (
            self._part("metrics.json", lambda: turns.read_turns_from_metrics(context, 0))
            if use_metrics_turns
            else []
        )
        origin = min([*stamps, *(sound.start for sound in self.turns)], default=0)
        self.turns = (self.turns and turns.read_turns_from_metrics(context, origin)) or self._part(
            "its events", lambda: turns.read_turns_from_events(logged, audit, origin)
        )
        timed = bool(self.turns)
        self.turns = self.turns or self._part(
            "transcript.jsonl",
            lambda: turns.read_turns_from_transcript(
                files.read_json_lines("transcript.jsonl", required=True)
            ),
        )
        before, after = (
            files.read_json(f"{when}_scenario_db.json", required=True)
            or get_nested_dict(context, f"{when}_scenario_db")
            for when in ("initial", "final")
        )
        events = [
            event for number, sound in enumerate(self.turns) for event in sound.to_events(number)
        ]
        events += self._part(
            "audit_log.json", lambda: _tool_calls(audit, origin if timed else None)
        )
        last = max((event.at for event in events), default=0)
        if timed:
            events += self._part("its logs", lambda: list(self._logs(origin)))
        self.events: list[Event] = [
            ev.CallStarted(
                at=0,
                mode="voice" if timed else "text",
                timed=timed,
                tool_calls_visible=True,
                brief=_brief(context),
                initial_state=before if after else None,
                language=str(context.get("language") or "en"),
            ),
            *sorted(events, key=lambda event: event.at),
            *self._part("agent_perf_stats.csv", lambda: list(self._usage(last))),
            *[ev.StateReported(at=last, state=after)] * bool(after),
            _ending(files.read_json("result.json", required=True), logged, last),
        ]

    def _part(self, source: str, read: Callable[[], list[T]]) -> list[T]:
        try:
            return read()
        except (LookupError, TypeError, ValueError, AttributeError, csv.Error):
            self.files.add_problem(f"Some of {source} is not as EVA writes it, and was left out.")
            return []

    def _logs(self, origin: float) -> Iterator[Event]:
        for asked in self.files.read_json("audit_log.json").get("llm_prompts") or []:
            start, end = (int(asked[key]) / 1000 - origin for key in ("start_time", "end_time"))
            text = str(asked.get("response") or asked.get("error_type") or asked.get("status"))
            yield ev.Logged(at=start, seconds=end - start, source="model", text=text)
        for entry in self.files.read_json_lines("framework_logs.jsonl", "pipecat_logs.jsonl"):
            if entry["type"] != "tts_text":  # One for each word.
                text = f"{entry['type']} {json.dumps(entry.get('data'), ensure_ascii=False)}"
                yield ev.Logged(
                    at=int(entry["timestamp"]) / 1000 - origin,
                    source="log",
                    text=remove_api_keys(text),
                )

    def _usage(self, at: float) -> Iterator[Event]:
        csv.field_size_limit(_LONGEST_CELL)  # Each row holds a whole prompt.
        text = self.files.read_text("agent_perf_stats.csv")[1] or ""
        for row in csv.DictReader(io.StringIO(text, newline="")):
            usage = ev.Usage(
                role="agent",
                model=row.get("model") or "the agent's model",
                input_tokens=int(float(row["prompt_tokens"]))
                if row["prompt_tokens"] != ""
                else None,
                output_tokens=int(float(row["output_tokens"]))
                if row["output_tokens"] != ""
                else None,
                cost_usd=float(row["cost"]) if row["cost"] != "" else None,
            )
            yield ev.ModelUsed(at=at, usage=usage)


def _brief(context: dict[str, Any]) -> ev.Brief:
    goal, facts = (
        context.get("user_goal"),
        get_nested_dict(context, "user_goal", "information_required"),
    )
    aim = str(
        goal if isinstance(goal, str) else get_nested_dict(goal).get("high_level_user_goal") or ""
    )
    tree = get_nested_dict(goal, "decision_tree")
    musts = tree.get("must_have_criteria")
    outcome = [
        tree.get("resolution_condition"),
        *(f"•  {each}" for each in (musts if isinstance(musts, list) else [])),
    ]
    notes = [
        context.get("user_persona"),
        aim,
        *(f"•  {key}: {value}" for key, value in facts.items()),
    ]
    return ev.Brief(
        agent_instructions=str(context.get("agent_instructions") or ""),
        caller_goal=aim,
        caller_notes="\n".join(map(str, filter(None, notes))),
        expected_outcome="\n".join(map(str, filter(None, outcome))),
    )


def _tool_calls(audit: list[Any], origin: float | None) -> list[Event]:
    events: list[Event] = []
    waiting: list[tuple[str, int]] = []
    for number, entry in enumerate(audit):
        at, value = 0 if origin is None else int(entry["timestamp"]) / 1000 - origin, entry["value"]
        if entry["message_type"] == "tool_call":
            waiting.append((value["tool"], number))
            events.append(
                ev.ToolInvoked(
                    at=at, number=number, name=value["tool"], arguments=value.get("parameters")
                )
            )
        elif entry["message_type"] == "tool_response":
            for asked in [each for each in waiting if each[0] == value["tool"]][:1]:
                waiting.remove(asked)
                events.append(ev.ToolReturned(at=at, number=asked[1], result=value.get("response")))
    return events


def _ending(result: dict[str, Any], logged: list[Any], at: float) -> ev.CallEnded:
    states = (each for each in reversed(logged) if each.get("type") == "connection_state")
    given = next((get_nested_dict(each, "data", "details").get("reason") for each in states), None)
    why = str(given or result.get("conversation_ended_reason") or "no reason given")
    reason, by = _ENDINGS.get(why, ("hung_up" if result.get("completed") else "fault", None))
    message = f"EVA ended the call: {result.get('error') or why}."
    return ev.CallEnded(at=at, reason=reason, by=by, message=remove_api_keys(message))
