"""A check that is the user's own function."""

import asyncio
import copy
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, WORDS, Finding, Text
from voicelab_gui.config.code import Source, code_findings
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.evidence import Need
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.secrets import shortened
from voicelab_gui.core.threads import in_thread
from voicelab_gui.core.user_code import blaming, load_module, result_of
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, cannot_tell
from voicelab_gui.evaluation.watched import Reads, WatchedDict

_LONGEST_S = 60


class PythonCheck(Evaluator, title="Python function"):
    """A function `check(call)` that returns true or false, or that and a reason."""

    RUNS_CODE = True

    type: Literal["python"]
    source: Source = Field(title="File or module", description="A .py file, or a module.")
    callable: Text = Field(
        "check", title="Function", description="None from it means not applicable."
    )
    options: dict[str, Any] = Field(
        {}, title="Options", description="Its keyword arguments.", json_schema_extra=ADVANCED
    )
    tools: list[str] = Field(
        [],
        title="Tools that it checks",
        description="Needed only where some of the agent's tools cannot be seen.",
        json_schema_extra=WORDS | ADVANCED,
    )

    def review(self) -> Iterator[Finding]:
        if isinstance(self.source, Path):
            yield from code_findings(self.source, self.callable, "callable")

    def watched_tools(self) -> list[str]:
        return self.tools

    def evidence_needed(self) -> list[Need]:
        """The rest is known only once the function has read the call."""
        return ["whole_call"]

    async def score_call(self, record: CallRecord, bench: Bench) -> Score:
        reads = Reads(record, self.tools)
        try:
            answer = await asyncio.wait_for(in_thread(lambda: self._ask(record, reads)), _LONGEST_S)
        except TimeoutError:
            raise CallFaultError(f"{self.callable} ran for over {_LONGEST_S} s.") from None
        except CallFaultError:
            if not reads.first_gap():  # Otherwise the gap is the likely cause, and says more.
                raise
        if gap := reads.first_gap():
            return cannot_tell(gap)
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
            status="pass" if passes else "fail", value=passes, reason=shortened(reason, 2000)
        )

    def _ask(self, record: CallRecord, reads: Reads) -> Any:
        turns = [
            WatchedDict(
                {
                    "speaker": turn.speaker,
                    "text": turn.text,
                    "heard": turn.heard,
                    "start": turn.start,
                    "end": turn.end,
                },
                partial(reads.of_turn, turn),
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
            "ended_by": record.ending.by if record.ending else None,
        }
        with blaming(f'The metric "{self.name}"'):
            function = getattr(load_module(self.source), self.callable)
            try:
                given = WatchedDict(call, reads.of_call)
                return result_of(function(given, **copy.deepcopy(self.options)))
            except AssertionError as failure:
                return False, str(failure) or f"An assertion in {self.callable} failed."
