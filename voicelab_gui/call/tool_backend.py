"""What stands behind a call's tools: its state, and the rules, code or webhook that change it."""

import asyncio
import copy
import inspect
import re
from collections import Counter
from typing import Any

from voicelab_gui.config.models.tool import MockAnswer, Tool
from voicelab_gui.core.errors import CallFaultError, describe_error
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import load_module, resolve_awaitable, translate_user_errors

_ARGUMENT = re.compile(r"\{(\w+)\}")
_PATIENCE_S = 30


class _NotFoundError(Exception):
    pass


class ToolBackend:
    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state
        self._uses: Counter[int | str] = Counter()
        self._one_at_a_time = asyncio.Lock()

    async def run_tool(self, tool: Tool, answer: MockAnswer, arguments: dict[str, Any]) -> Any:
        """A tool that fails changes nothing."""
        self._uses.update((id(answer), tool.name))
        attempt, mock = self._uses[id(answer)], tool.mock
        if answer.should_fail(attempt):
            return answer.make_result(attempt)
        is_code = answer is mock and (mock.source or mock.webhook)
        if not is_code and not answer.uses_state:
            return answer.make_result(attempt)
        async with self._one_at_a_time:
            state, index = copy.deepcopy(self.state), self._uses[tool.name]
            try:
                if not is_code:
                    result = _by_rules(answer, arguments, state, attempt)
                elif mock.webhook:
                    result, state = await _by_webhook(tool, arguments, state, index)
                else:
                    work = run_in_thread(
                        lambda: _by_code(tool, copy.deepcopy(arguments), state, index)
                    )
                    result = await asyncio.wait_for(work, _PATIENCE_S)
            except _NotFoundError as missing:
                return {"error": str(missing)}
            except TimeoutError:
                raise CallFaultError(f"The tool {tool.name} took over {_PATIENCE_S} s.") from None
            self.state = state
            return result


def _by_rules(
    answer: MockAnswer, arguments: dict[str, Any], state: dict[str, Any], attempt: int
) -> Any:
    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item) for item in value]
        if not isinstance(value, str):
            return value
        if whole := _ARGUMENT.fullmatch(value):
            return copy.deepcopy(arguments.get(whole[1]))
        return _ARGUMENT.sub(lambda use: str(arguments.get(use[1])), value)

    def place(path: str, *, must_exist: bool) -> tuple[dict[str, Any], str]:
        """It is split before it is filled in, so a dot in an argument stays in its key."""
        keys, holder = [str(filled(key)) for key in path.split(".")], state
        for number, key in enumerate(keys, 1):
            is_needed = must_exist or number < len(keys)
            if not isinstance(holder, dict) or (is_needed and key not in holder):
                raise _NotFoundError(f"{'.'.join(keys[:number])} was not found.")
            holder = holder[key] if number < len(keys) else holder
        return holder, keys[-1]

    for path, value in answer.sets.items():
        holder, key = place(path, must_exist=False)
        holder[key] = filled(value)
    for path, value in answer.adds.items():
        holder, key = place(path, must_exist=False)
        if not isinstance(holder.setdefault(key, []), list):
            raise CallFaultError(f'A mock adds to "{path}", which is not a list.')
        holder[key].append(filled(value))
    for path in answer.removes:
        holder, key = place(path, must_exist=True)
        del holder[key]
    if not answer.reads:
        return answer.make_result(attempt)
    holder, key = place(answer.reads, must_exist=True)
    return copy.deepcopy(holder[key])


def _by_code(tool: Tool, arguments: dict[str, Any], state: dict[str, Any], index: int) -> Any:
    assert tool.mock.source
    with translate_user_errors(f"The tool {tool.name}"):
        function = getattr(load_module(tool.mock.source), tool.mock.function or tool.name)
        signature = inspect.signature(function)
        if {"params", "db"} <= signature.parameters.keys():  # EVA's convention.
            try:
                return resolve_awaitable(function(params=arguments, db=state, call_index=index))
            except Exception as error:
                return {"status": "error", "error_type": "execution_error", "message": str(error)}
        given = arguments | ({"state": state} if "state" in signature.parameters else {})
        try:
            signature.bind(**given)
        except TypeError as error:  # The agent's mistake, not the tool's.
            return {"error": f"Wrong arguments: {error}."}
        return resolve_awaitable(function(**given))


async def _by_webhook(
    tool: Tool, arguments: dict[str, Any], state: dict[str, Any], index: int
) -> tuple[Any, dict[str, Any]]:
    import aiohttp

    request = {"tool": tool.name, "arguments": arguments, "state": state, "call_index": index}
    patience = aiohttp.ClientTimeout(total=_PATIENCE_S)
    try:
        async with aiohttp.request(
            "POST", tool.mock.webhook or "", json=request, timeout=patience, allow_redirects=False
        ) as response:
            if response.status >= 300:
                raise ValueError(f"HTTP {response.status}")
            reply = await response.json(content_type=None)
        if (
            not isinstance(reply, dict)
            or "result" not in reply
            or not isinstance(reply.get("state", {}), dict)
        ):
            raise ValueError('it must answer with a "result", and any new "state"')
    except (aiohttp.ClientError, ValueError) as error:
        raise CallFaultError(
            f"The webhook of {tool.name} failed: {describe_error(error)}."
        ) from error
    return reply["result"], reply.get("state", state)
