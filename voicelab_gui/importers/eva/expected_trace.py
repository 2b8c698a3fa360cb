"""Builds tool mocks and metrics from the tool calls that an EVA benchmark test case expects."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from voicelab_gui.importers.common.models import get_field
from voicelab_gui.importers.eva.models import EvaDatasetRecord, EvaParameter, EvaTool

NO_RESULT_MESSAGE = "No result was recorded for this request."

_FREE_TEXT_NAME = re.compile(r"(^|_)(reason|summary|notes?|description|comments?|message|query)$")
_READ_VERBS = ("get", "check", "search", "list", "find", "lookup", "look")
_AUTH_VERBS = ("verify", "initiate")
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass
class EvaToolCall:
    """A tool call that a test case of the EVA benchmark expects, with its result if given."""

    tool: str
    arguments: dict[str, Any]
    result: Any = None


def extract_tool_calls(record: EvaDatasetRecord) -> list[EvaToolCall]:
    """Return the tool calls that a test case of the EVA benchmark expects, with their results."""
    calls: list[EvaToolCall] = []
    for event in record.ground_truth.expected_trace.trace:
        name = event.tool_name.strip()
        if event.event_type == "tool_call" and name:
            calls.append(EvaToolCall(name, event.params))
        elif event.event_type == "tool_response":
            # The results of parallel tool calls come in the same order as the calls.
            unanswered = [call for call in calls if call.result is None and name in (call.tool, "")]
            if unanswered:
                unanswered[0].result = event.response
    return calls


def build_mocks(calls: list[EvaToolCall], tools: dict[str, EvaTool]) -> list[dict[str, Any]]:
    """Return tool mocks that answer each expected tool call with its recorded result.

    A mock picks a result by the arguments that have one correct value, such as a booking id, and
    ignores free text. If two expected tool calls agree on all such arguments, the mock first looks
    for a match on every argument, including the free text.
    """
    loose_matches = [
        (call, _get_predictable_arguments(call, tools[call.tool]))
        for call in calls
        if call.tool in tools and call.result is not None
    ]
    match_counts = Counter(repr((call.tool, when)) for call, when in loose_matches)
    exact_matches = [
        (call, call.arguments)
        for call, when in loose_matches
        if match_counts[repr((call.tool, when))] > 1
    ]
    cases_by_tool: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for call, when in (*exact_matches, *loose_matches):
        if all(case["when"] != when for case in cases_by_tool[call.tool]):
            cases_by_tool[call.tool].append({"when": when, "returns": call.result})
    return [
        {"tool": tool, "cases": cases, "error": NO_RESULT_MESSAGE}
        for tool, cases in cases_by_tool.items()
    ]


def build_metrics(calls: list[EvaToolCall], tools: dict[str, EvaTool]) -> list[dict[str, Any]]:
    """Return a `tool_called` metric for each distinct expected tool call that changes data."""
    required_calls: list[tuple[str, dict[str, Any]]] = []
    for call in calls:
        if call.tool in tools and _changes_data(call, tools[call.tool]):
            required = (call.tool, _get_predictable_arguments(call, tools[call.tool]))
            if required not in required_calls:
                required_calls.append(required)
    counts: Counter[str] = Counter()
    metrics = []
    for tool, arguments in required_calls:
        counts[tool] += 1
        name = f"calls {tool}" + (f" ({counts[tool]})" if counts[tool] > 1 else "")
        metrics.append({"name": name, "type": "tool_called", "tool": tool, "arguments": arguments})
    return metrics


def infer_tools(calls: Iterable[EvaToolCall]) -> list[EvaTool]:
    """Infer tool definitions from tool calls, for a dataset whose agent file is missing.

    A parameter is required if every call to the tool passes it.
    """
    arguments_by_tool: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for call in calls:
        arguments_by_tool[call.tool].append(call.arguments)
    tools = []
    for name, argument_sets in arguments_by_tool.items():
        examples = {key: value for arguments in argument_sets for key, value in arguments.items()}
        parameters = [
            EvaParameter(name=key, type=_JSON_TYPES.get(type(value), "string"))
            for key, value in examples.items()
            if key.strip()
        ]
        required = [
            parameter
            for parameter in parameters
            if all(parameter.name in arguments for arguments in argument_sets)
        ]
        optional = [parameter for parameter in parameters if parameter not in required]
        tools.append(EvaTool(name=name, required_parameters=required, optional_parameters=optional))
    return tools


def _get_tool_type(tool: EvaTool) -> str:
    """Return the tool's declared type, or guess "read", "auth" or "write" from its name."""
    if tool.tool_type:
        return tool.tool_type
    verb = tool.function_name.lower().split("_")[0]
    if verb in _READ_VERBS:
        return "read"
    return "auth" if verb in _AUTH_VERBS else "write"


def _changes_data(call: EvaToolCall, tool: EvaTool) -> bool:
    """Return whether a tool call changes data.

    A tool call changes nothing if its result is missing or an error, or if it asks for "0" or
    "none" of something, such as no bags or no meal.
    """
    asks_for_nothing = any(
        str(value).lower() in ("0", "none")
        for value in _get_predictable_arguments(call, tool).values()
    )
    is_refused = call.result is None or str(get_field(call.result, "status")).lower() == "error"
    return _get_tool_type(tool) in ("write", "system") and not is_refused and not asks_for_nothing


def _get_predictable_arguments(call: EvaToolCall, tool: EvaTool) -> dict[str, Any]:
    """Return the arguments that every correct agent would pass with exactly the same value."""
    return {
        parameter.name: value
        for parameter in tool.required_parameters
        if (value := call.arguments.get(parameter.name)) is not None
        and (_get_tool_type(tool) == "auth" or _has_one_correct_form(parameter, value))
    }


def _has_one_correct_form(parameter: EvaParameter, value: Any) -> bool:
    """Return whether a tool argument has only one correct value, so it can be matched exactly.

    An id such as "AB123" has only one correct value. Free text such as "my flight was late" does
    not.
    """
    if isinstance(value, list):
        # The items of a longer list can come in any order.
        return len(value) == 1 and _has_one_correct_form(parameter, value[0])
    if isinstance(value, str) and not parameter.enum:
        is_phrase = re.search(r"[^\W\d]", value) and re.search(r"\s", value)
        return not (is_phrase or "<LOC:" in value or _FREE_TEXT_NAME.search(parameter.name))
    # A boolean is often a matter of judgement that does not change the call's result.
    return not isinstance(value, bool | dict)
