"""Receives the JSON in which an agent lists the tools that it called and its back-end data.

Metrics need these reports when the connection to the agent carries only speech or text.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field, JsonValue

from voicelab_gui.agents.transport.faults import MAX_MESSAGE_BYTES
from voicelab_gui.agents.transport.tool_call_parser import ReportedToolCalls
from voicelab_gui.call.tools import Toolbox
from voicelab_gui.core.errors import CallFaultError

_FINAL_REPORT_WAIT_S = 1
"""How long to wait for a final report, which an agent sends after it sees the call end."""
REPORT_DESCRIPTION = 'a report of "tool_calls" and "state"'
_EMPTY_REPORT_ADVICE = 'If the agent called no tools, it should report {"tool_calls": []}.'
NO_TOOL_CALLS_MESSAGE = f'The agent\'s report has no "tool_calls". {_EMPTY_REPORT_ADVICE}'
_NO_REPORT_MESSAGE = (
    "The agent posted no report to {{report_url}}, an address that only this machine can reach. "
    + _EMPTY_REPORT_ADVICE
)


class _Report(BaseModel, defer_build=True):
    """The JSON in which an agent lists its tool calls, back-end data and timings, all optional."""

    tool_calls: list[JsonValue] = Field(
        [], validation_alias=AliasChoices("tool_calls", "toolCalls")
    )
    state: JsonValue = None
    stages_ms: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = {}


def record_report(document: Any, toolbox: Toolbox) -> set[str]:
    """Log the tool calls, back-end data and timings that an agent reported as JSON.

    Returns the names of the fields in `document`. Raises ValueError or TypeError if it is not a
    valid report.
    """
    report = _Report.model_validate(document)
    if not report.model_fields_set:
        raise ValueError("the report has none of the expected fields")
    if document.get("error"):
        raise ValueError("the report contains an error")
    calls = ReportedToolCalls(toolbox)
    calls.add(report.tool_calls)
    calls.record()
    for name, ms in report.stages_ms.items():
        toolbox.record_stage(name, ms)
    if "state" in report.model_fields_set:
        toolbox.record_state(report.state)
    return report.model_fields_set


@asynccontextmanager
async def serve_report_endpoint(toolbox: Toolbox) -> AsyncIterator[str]:
    """Run a local HTTP server that accepts the agent's reports for one call, and yield its URL.

    The server listens only on loopback, and the URL has a random path that cannot be guessed.
    """
    from aiohttp import web

    has_state = asyncio.Event()
    reported_fields: set[str] = set()

    async def receive(request: web.Request) -> web.Response:
        try:
            fields = record_report(await request.json(), toolbox)
        except (ValueError, TypeError, RecursionError, CallFaultError, web.HTTPException):
            reason = f"The agent posted something that is not {REPORT_DESCRIPTION}."
            toolbox.record_unobserved("tool_calls", reason)
            return web.json_response({"error": reason}, status=400)
        reported_fields.update(fields)
        if "state" in fields:
            has_state.set()
        return web.json_response({})

    app = web.Application(client_max_size=MAX_MESSAGE_BYTES)
    path = f"/{secrets.token_urlsafe()}"
    app.router.add_post(path, receive)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}{path}"
        has_state.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(has_state.wait(), _FINAL_REPORT_WAIT_S)
        if "tool_calls" not in reported_fields:
            reason = NO_TOOL_CALLS_MESSAGE if reported_fields else _NO_REPORT_MESSAGE
            toolbox.record_unobserved("tool_calls", reason)
    finally:
        await runner.cleanup()
