"""Runs the mocks that stand in for an agent's tools, and keeps the data that they change.

A mock is defined by rules in its settings, by a Python function or by a webhook.
"""

import asyncio
import copy
import inspect
import re
from collections import Counter
from typing import Any

from voicelab_gui.config.models.tool import MockAnswer, Tool
from voicelab_gui.core.errors import CallFaultError, describe_error
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import load_module, resolve_awaitable, translate_user_errors

_ARGUMENT_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_TOOL_TIMEOUT_S = 30


class _NotFoundError(Exception):
    """Raised when a mocked tool refers to data that does not exist, such as an unknown order.

    The agent gets the error's message as the tool's result.
    """


class ToolBackend:
    """Stands in for the back end behind an agent's tools, and keeps its state during one call."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state
        self._uses: Counter[int | str] = Counter()
        """How often each tool (keyed by name) and each mock answer (keyed by id) has been used."""
        self._state_lock = asyncio.Lock()

    async def run_tool(self, tool: Tool, answer: MockAnswer, arguments: dict[str, Any]) -> Any:
        """Run the mock of `tool`, and return its result.

        `answer` is the mock's configured response that applies to these `arguments`. The mock works
        on a copy of the tools' shared data, so a failure leaves that data unchanged.
        """
        self._uses.update((id(answer), tool.name))
        attempt = self._uses[id(answer)]
        mock = tool.mock
        if answer.should_fail(attempt):
            return answer.make_result(attempt)
        runs_user_code = answer is mock and (mock.source or mock.webhook)
        if not runs_user_code and not answer.uses_state:
            return answer.make_result(attempt)
        async with self._state_lock:
            state = copy.deepcopy(self.state)
            index = self._uses[tool.name]
            try:
                if not runs_user_code:
                    result = _apply_rules(answer, arguments, state, attempt)
                elif mock.webhook:
                    result, state = await _call_webhook(tool, arguments, state, index)
                else:
                    work = run_in_thread(
                        lambda: _run_function(tool, copy.deepcopy(arguments), state, index)
                    )
                    result = await asyncio.wait_for(work, _TOOL_TIMEOUT_S)
            except _NotFoundError as missing:
                return {"error": str(missing)}
            except TimeoutError:
                limit = format_duration(_TOOL_TIMEOUT_S, exact=True)
                raise CallFaultError(
                    f"The mock of the tool {tool.name} did not finish within {limit}."
                ) from None
            self.state = state
            return result


def _apply_rules(
    answer: MockAnswer, arguments: dict[str, Any], state: dict[str, Any], attempt: int
) -> Any:
    """Change a mocked tool's data as its settings say, and return the tool's result.

    The "sets", "adds" and "removes" settings of `answer` are applied to `state` in place.
    """

    def fill_arguments(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill_arguments(item) for key, item in value.items()}
        if isinstance(value, list):
            return [fill_arguments(item) for item in value]
        if not isinstance(value, str):
            return value
        if whole := _ARGUMENT_PLACEHOLDER.fullmatch(value):
            return copy.deepcopy(arguments.get(whole[1]))
        return _ARGUMENT_PLACEHOLDER.sub(lambda use: str(arguments.get(use[1])), value)

    def locate(path: str, *, must_exist: bool) -> tuple[dict[str, Any], str]:
        """Return the parent dictionary and last key of a path in `state`, such as "orders.7".

        The path is split before arguments are filled in, so a dot in an argument does not split it.
        """
        keys = [str(fill_arguments(key)) for key in path.split(".")]
        parent = state
        for number, key in enumerate(keys, 1):
            is_needed = must_exist or number < len(keys)
            if not isinstance(parent, dict) or (is_needed and key not in parent):
                raise _NotFoundError(f"{'.'.join(keys[:number])} was not found.")
            parent = parent[key] if number < len(keys) else parent
        return parent, keys[-1]

    for path, value in answer.sets.items():
        parent, key = locate(path, must_exist=False)
        parent[key] = fill_arguments(value)
    for path, value in answer.adds.items():
        parent, key = locate(path, must_exist=False)
        if not isinstance(parent.setdefault(key, []), list):
            raise CallFaultError(
                f'A tool\'s mock cannot add to "{path}" in the state, because it is not a list.'
            )
        parent[key].append(fill_arguments(value))
    for path in answer.removes:
        parent, key = locate(path, must_exist=True)
        del parent[key]
    if not answer.reads:
        return answer.make_result(attempt)
    parent, key = locate(answer.reads, must_exist=True)
    return copy.deepcopy(parent[key])


def _run_function(tool: Tool, arguments: dict[str, Any], state: dict[str, Any], index: int) -> Any:
    """Call the Python function that mocks a tool. The function may change `state` in place."""
    assert tool.mock.source
    with translate_user_errors(f"The tool {tool.name}"):
        function = getattr(load_module(tool.mock.source), tool.mock.function or tool.name)
        signature = inspect.signature(function)
        if {"params", "db"} <= signature.parameters.keys():  # Tools from EVA take these.
            try:
                return resolve_awaitable(function(params=arguments, db=state, call_index=index))
            except Exception as error:
                return {"status": "error", "error_type": "execution_error", "message": str(error)}
        keywords = arguments | ({"state": state} if "state" in signature.parameters else {})
        try:
            signature.bind(**keywords)
        except TypeError as error:  # The agent passed wrong arguments; the mock is not at fault.
            return {"error": f"Wrong arguments: {error}."}
        return resolve_awaitable(function(**keywords))


async def _call_webhook(
    tool: Tool, arguments: dict[str, Any], state: dict[str, Any], index: int
) -> tuple[Any, dict[str, Any]]:
    """Post a tool call to the mock's webhook, and return the result and the new state."""
    import aiohttp

    request = {"tool": tool.name, "arguments": arguments, "state": state, "call_index": index}
    timeout = aiohttp.ClientTimeout(total=_TOOL_TIMEOUT_S)
    try:
        async with aiohttp.request(
            "POST", tool.mock.webhook or "", json=request, timeout=timeout, allow_redirects=False
        ) as response:
            if response.status >= 300:
                raise ValueError(f"HTTP {response.status}")
            reply = await response.json(content_type=None)
        if (
            not isinstance(reply, dict)
            or "result" not in reply
            or not isinstance(reply.get("state", {}), dict)
        ):
            raise ValueError(
                'the response must be a JSON object with a "result", '
                'and optionally a "state" object'
            )
    except (aiohttp.ClientError, ValueError) as error:
        raise CallFaultError(
            f"The webhook of the tool {tool.name} failed: {describe_error(error)}."
        ) from error
    return reply["result"], reply.get("state", state)
