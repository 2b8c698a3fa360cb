"""Checks that the agent used a tool."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, FieldProblem, NonBlankText
from voicelab_gui.config.models.tool import TOOL_NAME_WIDGET, Tool, find_unknown_tool_problems
from voicelab_gui.config.tools.argument_matching import (
    MISSING,
    arguments_match,
    arguments_match_loosely,
    find_unknown_arguments,
    get_argument,
    iter_argument_paths,
)
from voicelab_gui.core.evidence import (
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    ToolCallsRequirement,
    has_hidden_text,
)
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    error_score,
    find_tool_call_turn,
    score_forbidden_absent,
    score_found,
    score_required_absent,
)
from voicelab_gui.util.text import format_count, quote_names, suggest_closest


class ToolCalled(Evaluator, title="Calls a tool"):
    """Passes if the agent calls the tool, with these arguments among others."""

    type: Literal["tool_called"]
    tool: NonBlankText = Field(
        title="Tool",
        description="The name of a tool that the agent is offered.",
        json_schema_extra=TOOL_NAME_WIDGET,
    )
    arguments: dict[str, Any] = Field(
        {},
        title="With arguments",
        description="Those left out may be anything. Write a nested one as patient.name.",
    )
    never: bool = Field(False, title="Never", description="Turns it round: such a call fails.")
    max_times: int | None = Field(
        None,
        ge=1,
        title="At most (times)",
        description="More calls of the tool fail, whatever their arguments.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if self.never and self.max_times:
            message = "A call that must never happen cannot have a limit."
            yield FieldProblem(("max_times",), message, "Remove one of the two.")

    def find_tool_problems(self, tools: list[Tool]) -> Iterator[FieldProblem]:
        yield from find_unknown_tool_problems(self.tool, tools)
        # Agents of one suite may define the tool differently. One that has the argument is enough.
        schemas = [tool.parameters for tool in tools if tool.name == self.tool]
        lacking = [dict(find_unknown_arguments(self.arguments, schema)) for schema in schemas]
        for path, known in lacking[0].items() if lacking else ():
            if all(path in each for each in lacking):
                message = f'The tool {self.tool} has no argument "{path}".'
                yield FieldProblem(("arguments",), message, suggest_closest(path, known))

    def required_tool_names(self) -> list[str]:
        return [self.tool]

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [
            "whole_call",
            ToolCallsRequirement(self.tool, bool(self.arguments), bool(self.max_times)),
        ]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        calls = self._calls(record)
        if self.max_times and len(calls) > self.max_times:
            reason = (
                f"The agent called {self.tool} {len(calls)} times; "
                f"the limit is {format_count(self.max_times, 'time')}."
            )
            return score_found(
                reason, find_tool_call_turn(calls[self.max_times], record), forbidden=True
            )
        return None if self.max_times else self._first_match(record)

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if score := self._first_match(record):
            return score
        calls = self._calls(record)
        given = [get_argument(each.arguments, path) for each in calls for path in self.arguments]
        if has_hidden_text(record, given):
            return error_score(HIDDEN_TEXT_MESSAGE)
        if self.never:
            if doubt := self._why_it_could_not_fail(calls):
                return error_score(doubt)
            how = f" with {_json(self.arguments)}" if self.arguments else ""
            return score_forbidden_absent(self, record, f"The agent never called {self.tool}{how}.")
        if calls:
            reason = (
                f"The agent called {self.tool} with {_json(calls[-1].arguments)}, "
                f"not {_json(self.arguments)}."
            )
            return score_required_absent(reason, find_tool_call_turn(calls[-1], record))
        others = dict.fromkeys(call.name for call in record.tool_calls)
        instead = f" It called {quote_names(others)}." if others else ""
        return score_required_absent(f"The agent never called {self.tool}.{instead}")

    def _calls(self, record: CallRecord) -> list[ToolCall]:
        """The calls of the tool. A ban on issue_refund covers functions.issueRefund too."""
        if self.never:
            return [call for call in record.tool_calls if _is_spelling_of(self.tool, call.name)]
        return [call for call in record.tool_calls if call.name == self.tool]

    def _first_match(self, record: CallRecord) -> Score | None:
        for call in self._calls(record):
            if self.never:
                is_match = arguments_match_loosely(self.arguments, call.arguments, record.language)
            else:
                is_match = arguments_match(self.arguments, call.arguments)
            if is_match or not self.arguments:
                reason = f"The agent called {call.name} with {_json(call.arguments)}."
                return score_found(reason, find_tool_call_turn(call, record), forbidden=self.never)
        return None

    def _why_it_could_not_fail(self, calls: list[ToolCall]) -> str | None:
        """Find a reason to doubt that the forbidden arguments would have been recognised."""
        for call in calls:
            if not isinstance(call.arguments, dict):
                return (
                    f"The arguments of {call.name} are not a JSON object, so they cannot be read."
                )
        for path in iter_argument_paths(self.arguments) if calls else ():
            # A schema that has the argument shows that the agent only left it out.
            is_known = any(_has_argument(call.parameters, path) for call in calls)
            if not is_known and all(
                get_argument(call.arguments, path) is MISSING for call in calls
            ):
                return (
                    f'No call of {self.tool} had an argument "{path}": the last had '
                    f"{_json(calls[-1].arguments)}. Correct the name, or if the argument is "
                    'optional, add the tool and its schema to the scenario\'s "tools".'
                )
        return None


def _has_argument(schema: dict[str, Any] | None, path: str) -> bool:
    return bool(schema and schema.get("properties")) and not any(
        find_unknown_arguments({path: 0}, schema)
    )


def _is_spelling_of(tool: str, name: str) -> bool:
    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    return letters(tool) in (letters(name), letters(re.split(r"[.:/]|__", name)[-1]))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
