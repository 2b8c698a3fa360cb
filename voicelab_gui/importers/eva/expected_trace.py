"""Makes mocks and exact checks of the tool calls in an EVA record's expected trace."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from voicelab_gui.importers.common.models import get_field
from voicelab_gui.importers.eva.models import EvaDatasetRecord, EvaParameter, EvaTool

NO_RESULT_MESSAGE = "No result was recorded for this request."

_FREE_TEXT_NAME = re.compile(r"(^|_)(reason|summary|notes?|description|comments?|message|query)$")
_LOOKS_UP = ("get", "check", "search", "list", "find", "lookup", "look")
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass
class EvaToolCall:
    tool: str
    arguments: dict[str, Any]
    result: Any = None


def extract_tool_calls(record: EvaDatasetRecord) -> list[EvaToolCall]:
    uses: list[EvaToolCall] = []
    for event in record.ground_truth.expected_trace.trace:
        if event.event_type == "tool_call" and event.tool_name.strip():
            uses.append(EvaToolCall(event.tool_name.strip(), event.params))
        elif event.event_type == "tool_response":
            # Calls made side by side are answered in the same order.
            name = event.tool_name.strip()
            if waiting := [use for use in uses if use.result is None and name in (use.tool, "")]:
                waiting[0].result = event.response
    return uses


def build_mocks(uses: list[EvaToolCall], tools: dict[str, EvaTool]) -> list[dict[str, Any]]:
    """The very arguments of each recorded call are tried before the ones that it depends on."""
    answered = [use for use in uses if use.tool in tools and use.result is not None]
    sure = [(use, _sure_arguments(use, tools[use.tool])) for use in answered]
    alike = Counter(repr((use.tool, when)) for use, when in sure)
    exact = [(use, use.arguments) for use, when in sure if alike[repr((use.tool, when))] > 1]
    cases: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for use, when in (*exact, *sure):
        if all(case["when"] != when for case in cases[use.tool]):
            cases[use.tool].append({"when": when, "returns": use.result})
    return [
        {"tool": tool, "cases": found, "error": NO_RESULT_MESSAGE} for tool, found in cases.items()
    ]


def build_metrics(uses: list[EvaToolCall], tools: dict[str, EvaTool]) -> list[dict[str, Any]]:
    wanted: list[tuple[str, dict[str, Any]]] = []
    for use in uses:
        if use.tool in tools and _changes_something(use, tools[use.tool]):
            check = (use.tool, _sure_arguments(use, tools[use.tool]))
            wanted += [] if check in wanted else [check]
    seen: Counter[str] = Counter()
    metrics = []
    for tool, arguments in wanted:
        seen[tool] += 1
        name = f"calls {tool}" + (f" ({seen[tool]})" if seen[tool] > 1 else "")
        metrics.append({"name": name, "type": "tool_called", "tool": tool, "arguments": arguments})
    return metrics


def infer_tools(uses: Iterable[EvaToolCall]) -> list[EvaTool]:
    """What can be told of an agent's tools from their use alone."""
    by_tool: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for use in uses:
        by_tool[use.tool].append(use.arguments)
    tools = []
    for name, calls in by_tool.items():
        parameters = [
            EvaParameter(name=key, type=_JSON_TYPES.get(type(value), "string"))
            for key, value in {key: value for call in calls for key, value in call.items()}.items()
            if key.strip()
        ]
        always = [each for each in parameters if all(each.name in call for call in calls)]
        optional = [each for each in parameters if each not in always]
        tools.append(EvaTool(name=name, required_parameters=always, optional_parameters=optional))
    return tools


def _kind(tool: EvaTool) -> str:
    verb = tool.function_name.lower().split("_")[0]
    guess = "read" if verb in _LOOKS_UP else "auth" if verb in ("verify", "initiate") else "write"
    return tool.tool_type or guess


def _changes_something(use: EvaToolCall, tool: EvaTool) -> bool:
    """A refused call changes nothing; nor does asking for no bags or no meal."""
    asks_for_nothing = any(
        str(value).lower() in ("0", "none") for value in _sure_arguments(use, tool).values()
    )
    refused = use.result is None or str(get_field(use.result, "status")).lower() == "error"
    return _kind(tool) in ("write", "system") and not refused and not asks_for_nothing


def _sure_arguments(use: EvaToolCall, tool: EvaTool) -> dict[str, Any]:
    """Those that any agent which gets the task right would pass in just this form."""
    return {
        parameter.name: value
        for parameter in tool.required_parameters
        if (value := use.arguments.get(parameter.name)) is not None
        and (_kind(tool) == "auth" or _has_one_form(parameter, value))
    }


def _has_one_form(parameter: EvaParameter, value: Any) -> bool:
    if isinstance(value, list):  # Longer ones come in any order.
        return len(value) == 1 and _has_one_form(parameter, value[0])
    if isinstance(value, str) and not parameter.enum:
        is_phrase = re.search(r"[^\W\d]", value) and re.search(r"\s", value)
        return not (is_phrase or "<LOC:" in value or _FREE_TEXT_NAME.search(parameter.name))
    # A flag is often a matter of judgement that leaves the outcome the same.
    return not isinstance(value, bool | dict)
