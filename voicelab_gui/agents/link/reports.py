"""Tool calls and state that an agent reports, where its protocol does not show them."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

from pydantic import BaseModel, Field, JsonValue, ValidationError

from voicelab_gui.agents.link.faults import LARGEST_MESSAGE
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.tools import Toolbox, parsed_arguments
from voicelab_gui.core.events import StageReported, StateReported, Unobserved

_GRACE_S = 1
"""For a last report, which an agent sends once it sees the call end."""
SHAPE = 'a report of "tool_calls" and "state"'


class _ToolCall(BaseModel, defer_build=True):
    name: str
    arguments: JsonValue = {}
    result: JsonValue = None


class _Report(BaseModel, defer_build=True):
    tool_calls: list[_ToolCall] = []
    state: JsonValue = None
    stages_ms: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {}


def take_report(document: Any, toolbox: Toolbox, log: CallLog) -> bool:
    """Says whether it held a state. Raises ValueError."""
    report = _Report.model_validate(document)
    if not report.model_fields_set:
        raise ValueError("it has neither")
    for call in report.tool_calls:
        arguments = call.arguments
        arguments = parsed_arguments(arguments) if isinstance(arguments, str) else arguments
        toolbox.record(call.name, arguments, call.result)
    for name, ms in report.stages_ms.items():
        log.emit(StageReported(at=log.now, name=name, ms=ms))
    if has_state := "state" in report.model_fields_set:
        log.emit(StateReported(at=log.now, state=report.state))
    return has_state


@asynccontextmanager
async def letterbox(toolbox: Toolbox, log: CallLog) -> AsyncIterator[str]:
    """An address on loopback that nobody else can guess, for this call alone."""
    from aiohttp import web

    has_state, has_come = asyncio.Event(), asyncio.Event()

    async def receive(request: web.Request) -> web.Response:
        has_come.set()
        try:
            if take_report(await request.json(), toolbox, log):
                has_state.set()
        except (ValueError, ValidationError, RecursionError, web.HTTPException):
            reason = f"The agent posted something that is not {SHAPE}."
            log.emit(Unobserved(at=log.now, what="tool_calls", reason=reason, is_fault=True))
            return web.json_response({"error": reason}, status=400)
        return web.json_response({})

    app, path = web.Application(client_max_size=LARGEST_MESSAGE), f"/{secrets.token_urlsafe()}"
    app.router.add_post(path, receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}{path}"
        has_state.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(has_state.wait(), _GRACE_S)
        if not has_come.is_set():
            reason = (
                "No report came to {{report_url}}, which only this machine can reach. "
                'An agent that called no tool should post {"tool_calls": []}.'
            )
            log.emit(Unobserved(at=log.now, what="tool_calls", reason=reason, is_fault=True))
    finally:
        await runner.cleanup()
