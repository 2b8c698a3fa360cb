"""Checks that the agent called a tool, or that it did not make a forbidden tool call."""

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
    """Passes if the agent calls the tool with at least the arguments that you list."""

    type: Literal["tool_called"]
    tool: NonBlankText = Field(
        title="Tool",
        description="The name of a tool that the agent is offered.",
        json_schema_extra=TOOL_NAME_WIDGET,
    )
    arguments: dict[str, Any] = Field(
        {},
        title="With arguments",
        description="Arguments that you leave out may have any value. For a nested argument, join "
        "the names with a dot, as in patient.name.",
    )
    never: bool = Field(
        False,
        title="Must not happen",
        description="The metric fails if the agent makes this tool call.",
    )
    max_times: int | None = Field(
        None,
        ge=1,
        title="Maximum calls",
        description=(
            "The metric fails if the agent calls the tool more than this many times, with any "
            "arguments."
        ),
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if self.never and self.max_times:
            message = "A tool call that must not happen cannot also have a maximum number of calls."
            yield FieldProblem(
                ("max_times",),
                message,
                'Remove either the "never" or the "max_times" setting from this metric.',
            )

    def find_tool_problems(self, tools: list[Tool]) -> Iterator[FieldProblem]:
        yield from find_unknown_tool_problems(self.tool, tools)
        # A suite's agents may define the tool differently, so one matching schema is enough.
        schemas = [tool.parameters for tool in tools if tool.name == self.tool]
        if not schemas:
            return
        first, *others = (dict(find_unknown_arguments(self.arguments, item)) for item in schemas)
        for path, known in first.items():
            if all(path in unknown for unknown in others):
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
        calls = self._find_calls(record)
        if self.max_times and len(calls) > self.max_times:
            reason = (
                f"The agent called {self.tool} {len(calls)} times; "
                f"the limit is {format_count(self.max_times, 'time')}."
            )
            return score_found(
                reason, find_tool_call_turn(calls[self.max_times], record), forbidden=True
            )
        return None if self.max_times else self._score_first_match(record)

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if score := self._score_first_match(record):
            return score
        calls = self._find_calls(record)
        values = [get_argument(call.arguments, path) for call in calls for path in self.arguments]
        if has_hidden_text(record, values):
            return error_score(HIDDEN_TEXT_MESSAGE)
        if self.never:
            if doubt := self._explain_unrecognisable_arguments(calls):
                return error_score(doubt)
            arguments = f" with {_format_json(self.arguments)}" if self.arguments else ""
            reason = f"The agent never made the forbidden call to {self.tool}{arguments}."
            return score_forbidden_absent(self, record, reason)
        if calls:
            reason = (
                f"The agent called {self.tool} with {_format_json(calls[-1].arguments)}, "
                f"but the expected arguments were {_format_json(self.arguments)}."
            )
            return score_required_absent(reason, find_tool_call_turn(calls[-1], record))
        reason = f"The agent never called {self.tool}, but was expected to."
        if others := dict.fromkeys(call.name for call in record.tool_calls):
            reason += f" It called only {quote_names(others)}."
        return score_required_absent(reason)

    def _find_calls(self, record: CallRecord) -> list[ToolCall]:
        """Return the agent's calls of the tool.

        A forbidden tool matches other spellings too: issue_refund covers functions.issueRefund.
        """
        if self.never:
            return [call for call in record.tool_calls if _is_spelling_of(self.tool, call.name)]
        return [call for call in record.tool_calls if call.name == self.tool]

    def _score_first_match(self, record: CallRecord) -> Score | None:
        for call in self._find_calls(record):
            if self.never:
                is_match = arguments_match_loosely(self.arguments, call.arguments, record.language)
            else:
                is_match = arguments_match(self.arguments, call.arguments)
            if is_match or not self.arguments:
                seen = f"The agent called {call.name} with {_format_json(call.arguments)}"
                reason = f"{seen}, which is forbidden." if self.never else f"{seen}, as expected."
                return score_found(reason, find_tool_call_turn(call, record), forbidden=self.never)
        return None

    def _explain_unrecognisable_arguments(self, calls: list[ToolCall]) -> str | None:
        """Explain why these tool calls cannot be checked for forbidden arguments, or return None.

        For example, if none of the tool calls has an argument with the forbidden name, the name may
        be misspelt in the metric.
        """
        for call in calls:
            if not isinstance(call.arguments, dict):
                return (
                    f"The arguments of {call.name} are not a JSON object, so they cannot be read."
                )
        for path in iter_argument_paths(self.arguments) if calls else ():
            # If the tool's schema has the argument, its name is right and the agent left it out.
            is_known = any(_has_argument(call.parameters, path) for call in calls)
            if not is_known and all(
                get_argument(call.arguments, path) is MISSING for call in calls
            ):
                return (
                    f'No call to {self.tool} had an argument named "{path}". The last call had '
                    f"{_format_json(calls[-1].arguments)}. Correct the name if it is misspelt. If "
                    "the argument is optional, add the tool and its schema to the scenario's "
                    '"tools", so that Voice Lab can confirm the name.'
                )
        return None


def _has_argument(schema: dict[str, Any] | None, path: str) -> bool:
    return bool(schema and schema.get("properties")) and not any(
        find_unknown_arguments({path: 0}, schema)
    )


def _is_spelling_of(tool: str, name: str) -> bool:
    """Return whether `name` is `tool` when case, punctuation and any namespace are ignored."""

    def normalise(text: str) -> str:
        return re.sub(r"[\W_]", "", text).casefold()

    return normalise(tool) in (normalise(name), normalise(re.split(r"[.:/]|__", name)[-1]))


def _format_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
