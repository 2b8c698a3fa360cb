"""Checks what the call left in the back end."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, WORD_LIST, ExistingFile, FieldProblem
from voicelab_gui.config.models.state import find_state_problems, read_state
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext
from voicelab_gui.util.state_diff import StateComparer

_MOST_IN_REASON, _MOST_KEPT = 4, 100


class StateEvaluator(Evaluator):
    CHECKS_STATE = True

    expected: dict[str, Any] = Field({}, title="Expected", description="The state after the call.")
    expected_file: ExistingFile | None = Field(
        None, title="Or from a file", description="JSON or YAML.", json_schema_extra=ADVANCED
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_state_problems("expected_file", self.expected_file, self.expected)
        if not self.expected_file and "expected" not in self.model_fields_set:
            yield FieldProblem(
                ("expected",), "Nothing is expected.", "Give the state, or its file."
            )

    def find_differences(self, expected: Any, actual: Any) -> list[str]:
        raise NotImplementedError

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", "state"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        expected = read_state(self.expected, self.expected_file)
        found = self.find_differences(expected, record.reported_state)
        if not found:
            return Score(status="pass", value=1, reason="The final state is as expected.")
        more = f" And {len(found) - _MOST_IN_REASON:,} more." * (len(found) > _MOST_IN_REASON)
        reason = " ".join(found[:_MOST_IN_REASON]) + more
        return Score(status="fail", value=0, reason=reason, details=tuple(found[:_MOST_KEPT]))


class FinalState(StateEvaluator, title="Final state"):
    """Passes if the call's state ends as expected. Lists may be in any order."""

    type: Literal["final_state"]
    partial: bool = Field(
        False, title="Partial", description="Keys that are not listed may be anything."
    )
    ordered: list[str] = Field(
        [],
        title="Lists in order",
        description="Their paths, such as orders.*.stops, or * for all.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )
    ignore: list[str] = Field(
        [],
        title="Ignore",
        description="Paths, such as *.updated_at.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if self.partial and not (self.expected or self.expected_file):
            yield FieldProblem(("expected",), "Any state would pass.", "List what must be in it.")

    def find_differences(self, expected: Any, actual: Any) -> list[str]:
        def among(patterns: list[str], path: tuple[str, ...]) -> bool:
            return any(fnmatchcase(".".join(path), pattern) for pattern in patterns)

        comparison = StateComparer(
            lambda path: among(self.ordered, path),
            lambda path: among(self.ignore, path),
            self.partial,
        )
        return list(comparison.find_differences(expected, actual))
