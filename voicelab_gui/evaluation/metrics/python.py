"""The `python` metric, which scores a call with a function that the user wrote."""

import asyncio
import copy
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, WORD_LIST, FieldProblem, NonBlankText
from voicelab_gui.config.models.python_source import PythonSource, find_source_problems
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    USER_METRIC_TIMEOUT_S,
    Evaluator,
    EvaluatorContext,
    error_score,
)
from voicelab_gui.evaluation.read_tracking import ReadTracker, ReadTrackingDict
from voicelab_gui.util.secrets import redact_and_truncate
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import load_module, resolve_awaitable, translate_user_errors


class PythonMetric(Evaluator, title="Python function"):
    """Runs your Python function `check(call)`, which returns True, False or (result, reason)."""

    RUNS_CODE = True

    type: Literal["python"]
    source: PythonSource = Field(
        title="File or module",
        description="The .py file or importable module that has the function.",
    )
    callable: NonBlankText = Field(
        "check",
        title="Function",
        description=(
            "The name of the function that scores the call. If the function returns None, the "
            "metric does not apply."
        ),
    )
    options: dict[str, Any] = Field(
        {},
        title="Options",
        description="Keyword arguments to pass to the function.",
        json_schema_extra=ADVANCED,
    )
    tools: list[str] = Field(
        [],
        title="Tools checked",
        description="The tools that the function checks. Fill this in if Voice Lab can see only "
        "some of the agent's tool calls. The metric then needs to see only these tools.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if isinstance(self.source, Path):
            yield from find_source_problems(self.source, self.callable, "callable")

    def required_tool_names(self) -> list[str]:
        return self.tools

    def evidence_needed(self) -> list[EvidenceRequirement]:
        # Any other evidence that is needed is known only once the function has read the call.
        return ["whole_call"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        reads = ReadTracker(record, self.tools)
        try:
            answer = await asyncio.wait_for(
                run_in_thread(lambda: self._call_function(record, reads)), USER_METRIC_TIMEOUT_S
            )
        except TimeoutError:
            limit = format_duration(USER_METRIC_TIMEOUT_S, exact=True)
            raise CallFaultError(f"{self.callable}() did not return within {limit}.") from None
        except CallFaultError:
            # If evidence is missing, that probably caused the exception and is the better message.
            if not reads.find_evidence_gap():
                raise
        if gap := reads.find_evidence_gap():
            return error_score(gap)
        passes, reason = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, "")
        if passes is None:
            return Score(
                status="not_applicable", reason=str(reason or f"{self.callable}() returned None.")
            )
        if not isinstance(passes, bool):
            raise CallFaultError(
                f"{self.callable}() must return True or False, but returned a value of type "
                f"{type(passes).__name__}."
            )
        reason = str(reason or f"{self.callable}() returned {passes}.")
        return Score(
            status="pass" if passes else "fail",
            value=passes,
            reason=redact_and_truncate(reason, 2000),
        )

    def _call_function(self, record: CallRecord, reads: ReadTracker) -> Any:
        turns = [
            ReadTrackingDict(
                {
                    "speaker": turn.speaker,
                    "text": turn.text,
                    "heard": turn.heard,
                    "start": turn.start,
                    "end": turn.end,
                },
                partial(reads.record_turn_read, turn),
            )
            for turn in record.turns
        ]
        tool_calls = [
            {"name": tool_call.name, "arguments": tool_call.arguments, "result": tool_call.result}
            for tool_call in copy.deepcopy(record.tool_calls)
        ]
        call = {
            "turns": turns,
            "tool_calls": tool_calls,
            "state": copy.deepcopy(record.reported_state),
            "ended_by": record.end_event.by if record.end_event else None,
        }
        with translate_user_errors(f'The metric "{self.name}"'):
            function = getattr(load_module(self.source), self.callable)
            try:
                tracked_call = ReadTrackingDict(call, reads.record_call_read)
                return resolve_awaitable(function(tracked_call, **copy.deepcopy(self.options)))
            except AssertionError as failure:
                return False, str(failure) or f"An assertion in {self.callable}() failed."
