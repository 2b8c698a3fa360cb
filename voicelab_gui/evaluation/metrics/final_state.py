"""Checks the state that the agent's tools left in the back end when the call ended."""

from abc import abstractmethod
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
from voicelab_gui.util.text import format_count

_MAX_DIFFERENCES_IN_REASON = 4
_MAX_DIFFERENCES_IN_DETAILS = 100


class StateEvaluator(Evaluator):
    """The base class of metrics that compare the tools' data after a call with expected data."""

    CHECKS_STATE = True

    expected: dict[str, Any] = Field(
        {},
        title="Expected state",
        description="The data that the mocked tools should hold after the call.",
    )
    expected_file: ExistingFile | None = Field(
        None,
        title="Expected state file",
        description=(
            "A JSON or YAML file that holds the expected state. Use it instead of entering the "
            "state in this form."
        ),
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_state_problems("expected_file", self.expected_file, self.expected)
        if not self.expected_file and "expected" not in self.model_fields_set:
            yield FieldProblem(
                ("expected",),
                "No expected state is given, so the tools' data cannot be checked after the call.",
                'Put the expected data in "expected", or set "expected_file" to a file that '
                "holds the data.",
            )

    @abstractmethod
    def find_differences(self, expected: Any, actual: Any) -> list[str]:
        """Return a sentence for each way in which the actual state differs from the expected."""

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", "state"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        expected = read_state(self.expected, self.expected_file)
        differences = self.find_differences(expected, record.reported_state)
        if not differences:
            return Score(status="pass", value=1, reason="The final state is as expected.")
        reason = " ".join(differences[:_MAX_DIFFERENCES_IN_REASON])
        if (omitted := len(differences) - _MAX_DIFFERENCES_IN_REASON) > 0:
            reason += f" ({format_count(omitted, 'more difference')} not shown.)"
        details = tuple(differences[:_MAX_DIFFERENCES_IN_DETAILS])
        return Score(status="fail", value=0, reason=reason, details=details)


class FinalState(StateEvaluator, title="Final state"):
    """Passes if the tools' data is as expected after the call. List order is ignored by default."""

    type: Literal["final_state"]
    partial: bool = Field(
        False,
        title="Allow extra keys",
        description="The final state may contain keys that the expected state does not list.",
    )
    ordered: list[str] = Field(
        [],
        title="Ordered lists",
        description="The paths of the lists whose order matters, such as orders.*.stops, where * "
        "stands for any item. Write * alone if the order matters in every list.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )
    ignore: list[str] = Field(
        [],
        title="Paths to ignore",
        description="Parts of the state that are not compared, such as *.updated_at.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if self.partial and not (self.expected or self.expected_file):
            yield FieldProblem(
                ("expected",),
                "This metric can never fail: it expects no data from the agent's tools, and it "
                "allows any extra data.",
                'Under "expected", list the data that the tools must hold after the call.',
            )

    def find_differences(self, expected: Any, actual: Any) -> list[str]:
        def matches_any(patterns: list[str], path: tuple[str, ...]) -> bool:
            return any(fnmatchcase(".".join(path), pattern) for pattern in patterns)

        comparer = StateComparer(
            lambda path: matches_any(self.ordered, path),
            lambda path: matches_any(self.ignore, path),
            self.partial,
        )
        return list(comparer.find_differences(expected, actual))
