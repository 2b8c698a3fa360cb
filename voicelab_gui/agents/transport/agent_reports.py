"""Tool calls and state that an agent reports, where its protocol does not show them."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field, JsonValue

from voicelab_gui.agents.transport.faults import MAX_MESSAGE_BYTES
from voicelab_gui.agents.transport.tool_call_parser import ReportedToolCalls
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.tools import Toolbox
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import StageReported, StateReported

_GRACE_S = 1
"""For a last report, which an agent sends once it sees the call end."""
REPORT_DESCRIPTION = 'a report of "tool_calls" and "state"'
_WITH_NO_TOOLS = 'An agent that called no tool should report {"tool_calls": []}.'
NO_TOOL_CALLS_MESSAGE = f'The agent\'s report has no "tool_calls". {_WITH_NO_TOOLS}'


class _Report(BaseModel, defer_build=True):
    tool_calls: list[JsonValue] = Field(
        [], validation_alias=AliasChoices("tool_calls", "toolCalls")
    )
    state: JsonValue = None
    stages_ms: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {}


def record_report(document: Any, toolbox: Toolbox, log: CallLog) -> set[str]:
    """Record a report, and return the fields that it had. Raises ValueError and TypeError."""
    report = _Report.model_validate(document)
    if not report.model_fields_set:
        raise ValueError("it has neither")
    if document.get("error"):
        raise ValueError("it reports an error")
    calls = ReportedToolCalls(toolbox)
    calls.add(report.tool_calls)
    calls.record()
    for name, ms in report.stages_ms.items():
        log.emit(StageReported(at=log.now, name=name, ms=ms))
    if "state" in report.model_fields_set:
        log.emit(StateReported(at=log.now, state=report.state))
    return report.model_fields_set


@asynccontextmanager
async def serve_report_endpoint(toolbox: Toolbox, log: CallLog) -> AsyncIterator[str]:
    """An address on loopback that nobody else can guess, for this call alone."""
    from aiohttp import web

    has_state = asyncio.Event()
    given: set[str] = set()

    async def receive(request: web.Request) -> web.Response:
        try:
            fields = record_report(await request.json(), toolbox, log)
        except (ValueError, TypeError, RecursionError, CallFaultError, web.HTTPException):
            reason = f"The agent posted something that is not {REPORT_DESCRIPTION}."
            toolbox.record_unobserved("tool_calls", reason)
            return web.json_response({"error": reason}, status=400)
        given.update(fields)
        if "state" in fields:
            has_state.set()
        return web.json_response({})

    app, path = web.Application(client_max_size=MAX_MESSAGE_BYTES), f"/{secrets.token_urlsafe()}"
    app.router.add_post(path, receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}{path}"
        has_state.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(has_state.wait(), _GRACE_S)
        if "tool_calls" not in given:
            none_came = "No report came to {{report_url}}, which only this machine can reach. "
            toolbox.record_unobserved(
                "tool_calls", NO_TOOL_CALLS_MESSAGE if given else none_came + _WITH_NO_TOOLS
            )
    finally:
        await runner.cleanup()
