"""A check that is the user's own function."""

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
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, error_score
from voicelab_gui.evaluation.read_tracking import ReadTracker, ReadTrackingDict
from voicelab_gui.util.secrets import redact_and_truncate
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import load_module, resolve_awaitable, translate_user_errors

_LONGEST_S = 60


class PythonMetric(Evaluator, title="Python function"):
    """A function `check(call)` that returns true or false, or that and a reason."""

    RUNS_CODE = True

    type: Literal["python"]
    source: PythonSource = Field(title="File or module", description="A .py file, or a module.")
    callable: NonBlankText = Field(
        "check", title="Function", description="None from it means not applicable."
    )
    options: dict[str, Any] = Field(
        {}, title="Options", description="Its keyword arguments.", json_schema_extra=ADVANCED
    )
    tools: list[str] = Field(
        [],
        title="Tools that it checks",
        description="Needed only where some of the agent's tools cannot be seen.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if isinstance(self.source, Path):
            yield from find_source_problems(self.source, self.callable, "callable")

    def required_tool_names(self) -> list[str]:
        return self.tools

    def evidence_needed(self) -> list[EvidenceRequirement]:
        """The rest is known only once the function has read the call."""
        return ["whole_call"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        reads = ReadTracker(record, self.tools)
        try:
            answer = await asyncio.wait_for(
                run_in_thread(lambda: self._ask(record, reads)), _LONGEST_S
            )
        except TimeoutError:
            raise CallFaultError(f"{self.callable} ran for over {_LONGEST_S} s.") from None
        except CallFaultError:
            if (
                not reads.find_evidence_gap()
            ):  # Otherwise the gap is the likely cause, and says more.
                raise
        if gap := reads.find_evidence_gap():
            return error_score(gap)
        passes, reason = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, "")
        if passes is None:
            return Score(
                status="not_applicable", reason=str(reason or f"{self.callable} gave None.")
            )
        if not isinstance(passes, bool):
            raise CallFaultError(
                f"{self.callable} gave a {type(passes).__name__}, not True or False."
            )
        reason = str(reason or f"{self.callable} gave {passes}.")
        return Score(
            status="pass" if passes else "fail",
            value=passes,
            reason=redact_and_truncate(reason, 2000),
        )

    def _ask(self, record: CallRecord, reads: ReadTracker) -> Any:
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
            {"name": each.name, "arguments": each.arguments, "result": each.result}
            for each in copy.deepcopy(record.tool_calls)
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
                given = ReadTrackingDict(call, reads.record_call_read)
                return resolve_awaitable(function(given, **copy.deepcopy(self.options)))
            except AssertionError as failure:
                return False, str(failure) or f"An assertion in {self.callable} failed."
