"""Converts the folder that the EVA benchmark writes for one call into Voice Lab events."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from voicelab_gui.core import events as ev
from voicelab_gui.core.events import Event, Speaker
from voicelab_gui.importers.eva.run_files import EvaFolderReader, get_nested_dict
from voicelab_gui.importers.eva.turns import (
    EvaTurn,
    read_turns_from_events,
    read_turns_from_metrics,
    read_turns_from_transcript,
)
from voicelab_gui.util.secrets import remove_api_keys

T = TypeVar("T")
_EVENT_FILE_NAMES = ("user_simulator_events.jsonl", "elevenlabs_events.jsonl")
RECORD_FILE_NAMES = (
    "result.json",
    "metrics.json",
    "audit_log.json",
    "transcript.jsonl",
    *_EVENT_FILE_NAMES,
)
_MAX_CSV_FIELD_SIZE = 2**31 - 1
_ENDINGS: dict[str, tuple[ev.EndReason, Speaker | None]] = {
    "goodbye": ("hung_up", "caller"),
    "transfer": ("hung_up", "agent"),
    "inactivity_timeout": ("no_reply", None),
    "timeout": ("time_limit", None),
    "time_limit_exceeded": ("time_limit", None),
}


class EvaRecordedCall:
    """One call that the EVA benchmark made, read from its folder as turns and events.

    With `use_metrics_turns`, the turns are the ones that EVA stored in metrics.json. Otherwise
    they are rebuilt from the call's logs. Missing or damaged files are listed in `files.problems`.
    """

    def __init__(self, folder: Path, *, use_metrics_turns: bool) -> None:
        self.files = EvaFolderReader(folder)
        self.metrics = self.files.read_json("metrics.json", required=use_metrics_turns)
        context = get_nested_dict(self.metrics, "context")
        simulator_log = self.files.read_json_lines(*_EVENT_FILE_NAMES, required=True)
        audit_log = self.files.read_json("audit_log.json", required=True).get("transcript") or []
        origin, self.turns = self._read_timed_turns(
            context if use_metrics_turns else {}, simulator_log, audit_log
        )
        is_timed = bool(self.turns)
        if not is_timed:
            self.turns = self._read_or_skip("transcript.jsonl", self._read_untimed_turns)
        initial_state = self._read_state("initial_scenario_db", context)
        final_state = self._read_state("final_scenario_db", context)
        events = [
            event for number, turn in enumerate(self.turns) for event in turn.to_events(number)
        ]
        events += self._read_or_skip(
            "audit_log.json", lambda: _build_tool_events(audit_log, origin if is_timed else None)
        )
        end = max((event.at for event in events), default=0)
        if is_timed:
            events += self._read_or_skip("the call's logs", lambda: list(self._iter_logs(origin)))
        self.events: list[Event] = [
            ev.CallStarted(
                at=0,
                mode="voice" if is_timed else "text",
                timed=is_timed,
                tool_calls_visible=True,
                brief=_build_brief(context),
                initial_state=initial_state if final_state else None,
                language=str(context.get("language") or "en"),
            ),
            *sorted(events, key=lambda event: event.at),
            *self._read_or_skip("agent_perf_stats.csv", lambda: list(self._iter_usage(end))),
        ]
        if final_state:
            self.events.append(ev.StateReported(at=end, state=final_state))
        result = self.files.read_json("result.json", required=True)
        self.events.append(_build_end_event(result, simulator_log, end))

    def _read_timed_turns(
        self, context: dict[str, Any], simulator_log: list[Any], audit_log: list[Any]
    ) -> tuple[float, list[EvaTurn]]:
        """Return the Unix time at which the call began, and its turns timed from that moment.

        The turns come from `context`, a section of EVA's metrics.json. If that section has no
        turns, they are rebuilt from the logs of the simulated caller and of the agent.
        """
        timestamps = self._read_or_skip(
            "the call's logs",
            lambda: [int(entry["timestamp"]) / 1000 for entry in (*simulator_log, *audit_log)],
        )
        stored = self._read_or_skip("metrics.json", lambda: read_turns_from_metrics(context, 0))
        origin = min([*timestamps, *(turn.start for turn in stored)], default=0)
        if stored:
            return origin, read_turns_from_metrics(context, origin)
        return origin, self._read_or_skip(
            "the call's events file",
            lambda: read_turns_from_events(simulator_log, audit_log, origin),
        )

    def _read_untimed_turns(self) -> list[EvaTurn]:
        lines = self.files.read_json_lines("transcript.jsonl", required=True)
        return read_turns_from_transcript(lines)

    def _read_state(self, name: str, context: dict[str, Any]) -> dict[str, Any]:
        """Return a snapshot of the agent's database that the EVA benchmark saved for this call.

        The snapshot is read from its own file or, failing that, from `context`, a section of the
        call's metrics.json.
        """
        return self.files.read_json(f"{name}.json", required=True) or get_nested_dict(context, name)

    def _read_or_skip(self, source: str, read: Callable[[], list[T]]) -> list[T]:
        """Return `read()`. If the data is malformed, record a problem and return an empty list."""
        try:
            return read()
        except (LookupError, TypeError, ValueError, AttributeError, csv.Error):
            self.files.add_problem(f"Part of {source} is not in EVA's format, so it was skipped.")
            return []

    def _iter_logs(self, origin: float) -> Iterator[Event]:
        for request in self.files.read_json("audit_log.json").get("llm_prompts") or []:
            start, end = (int(request[key]) / 1000 - origin for key in ("start_time", "end_time"))
            text = request.get("response") or request.get("error_type") or request.get("status")
            yield ev.Logged(at=start, seconds=end - start, source="model", text=str(text))
        for entry in self.files.read_json_lines("framework_logs.jsonl", "pipecat_logs.jsonl"):
            # There is a "tts_text" entry for every spoken word, which would flood the log.
            if entry["type"] != "tts_text":
                text = f"{entry['type']} {json.dumps(entry.get('data'), ensure_ascii=False)}"
                yield ev.Logged(
                    at=int(entry["timestamp"]) / 1000 - origin,
                    source="log",
                    text=remove_api_keys(text),
                )

    def _iter_usage(self, at: float) -> Iterator[Event]:
        csv.field_size_limit(_MAX_CSV_FIELD_SIZE)  # Each row contains a whole prompt.
        text = self.files.read_text("agent_perf_stats.csv")[1] or ""
        for row in csv.DictReader(io.StringIO(text, newline="")):
            usage = ev.Usage(
                role="agent",
                model=row.get("model") or "the agent's model",
                input_tokens=_parse_token_count(row["prompt_tokens"]),
                output_tokens=_parse_token_count(row["output_tokens"]),
                cost_usd=float(row["cost"]) if row["cost"] != "" else None,
            )
            yield ev.ModelUsed(at=at, usage=usage)


def _parse_token_count(cell: str) -> int | None:
    return int(float(cell)) if cell != "" else None


def _build_brief(context: dict[str, Any]) -> ev.Brief:
    """Return the instructions that the agent and the caller had in an EVA benchmark call.

    `context` is the "context" section of the call's metrics.json.
    """
    goal = context.get("user_goal")
    if isinstance(goal, str):
        goal_text = goal
    else:
        goal_text = str(get_nested_dict(goal).get("high_level_user_goal") or "")
    tree = get_nested_dict(goal, "decision_tree")
    outcome_lines = [tree.get("resolution_condition")]
    if isinstance(criteria := tree.get("must_have_criteria"), list):
        outcome_lines += [f"•  {criterion}" for criterion in criteria]
    facts = get_nested_dict(goal, "information_required")
    note_lines = [
        context.get("user_persona"),
        goal_text,
        *(f"•  {key}: {value}" for key, value in facts.items()),
    ]
    return ev.Brief(
        agent_instructions=str(context.get("agent_instructions") or ""),
        caller_goal=goal_text,
        caller_notes="\n".join(map(str, filter(None, note_lines))),
        expected_outcome="\n".join(map(str, filter(None, outcome_lines))),
    )


def _build_tool_events(audit_log: list[Any], origin: float | None) -> list[Event]:
    """Return an event for each tool call and tool result in the log of an EVA agent.

    Times are in seconds after `origin`, a Unix time. If `origin` is None, every time is 0.
    """
    events: list[Event] = []
    unanswered: list[tuple[str, int]] = []
    for number, entry in enumerate(audit_log):
        at = 0 if origin is None else int(entry["timestamp"]) / 1000 - origin
        value = entry["value"]
        if entry["message_type"] == "tool_call":
            unanswered.append((value["tool"], number))
            events.append(
                ev.ToolInvoked(
                    at=at, number=number, name=value["tool"], arguments=value.get("parameters")
                )
            )
        elif entry["message_type"] == "tool_response":
            call = next((call for call in unanswered if call[0] == value["tool"]), None)
            if call:
                unanswered.remove(call)
                events.append(ev.ToolReturned(at=at, number=call[1], result=value.get("response")))
    return events


def _build_end_event(result: dict[str, Any], simulator_log: list[Any], at: float) -> ev.CallEnded:
    states = (entry for entry in reversed(simulator_log) if entry.get("type") == "connection_state")
    logged_reason = get_nested_dict(next(states, None), "data", "details").get("reason")
    eva_reason = str(logged_reason or result.get("conversation_ended_reason") or "no reason given")
    reason, by = _ENDINGS.get(eva_reason, ("hung_up" if result.get("completed") else "fault", None))
    message = f"EVA ended the call: {result.get('error') or eva_reason}."
    return ev.CallEnded(at=at, reason=reason, by=by, message=remove_api_keys(message))
