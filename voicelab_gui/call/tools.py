"""Answers an agent's tool calls from their mocks, and logs them."""

import copy
import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from voicelab_gui.call.log import CallLog
from voicelab_gui.config.tool import Tool, arguments_match
from voicelab_gui.core.events import ToolInvoked, ToolReturned


def as_json(value: Any) -> Any:
    """A copy of anything, fit for the log."""
    return json.loads(to_json(value, fallback=str, inf_nan_mode="strings"))


class Toolbox:
    def __init__(self, tools: Iterable[Tool], log: CallLog) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._log = log
        self._calls = 0
        self.ended_call = False
        """Whether a tool that hangs up has been called."""

    async def call(self, name: str, arguments: Any) -> Any:
        """A wrong call is answered with an error, as a real back end would answer it."""
        tool = self._tools.get(name)
        result: Any
        if tool is None:
            result = {"error": f'There is no tool called "{name}".'}
        elif not isinstance(arguments, dict):
            result = {"error": "The arguments are not a JSON object."}
        else:
            cases = (case for case in tool.mock.cases if arguments_match(case.when, arguments))
            result = copy.deepcopy(next(cases, tool.mock).returns)
            self.ended_call |= tool.ends_call
        self.record(name, arguments, result)
        return result

    def record(self, name: str, arguments: Any, result: Any) -> None:
        log, number = self._log, self._calls
        self._calls += 1
        arguments, result = as_json(arguments), as_json(result)
        log.emit(ToolInvoked(at=log.now, number=number, name=name, arguments=arguments))
        log.emit(ToolReturned(at=log.now, number=number, result=result))
