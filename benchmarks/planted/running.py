"""Writes a project for some cases, and runs it with the real command."""

import asyncio
import json
import os
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planted.cases import SECRET, Case, Reply
from planted.server import END_CALL, Agents, pieces

HERE = Path(__file__).parent
PIPECAT_PYTHON = (
    HERE.parents[1] / ".venv-bots" / ("Scripts" if os.name == "nt" else "bin") / "python"
)
SPOKEN = ("twilio", "pipecat")
TWINS = ("correct", "broken")


@dataclass(frozen=True)
class Result:
    """The outcome of one call, to a case's correct agent or to its broken twin."""

    case: Case
    twin: str
    outcome: str
    reason: str

    @property
    def was_observable(self) -> bool:
        return self.case.unobservable not in ("both", self.twin)


async def run_cases(cases: Sequence[Case], folder: Path) -> list[Result]:
    """Call both agents of every case. The text calls are one run, and the voice calls another."""
    twins = {f"{n}-{twin}": (case, twin) for n, case in enumerate(cases) for twin in TWINS}
    agents = Agents({key: _get_replies(case, twin) for key, (case, twin) in twins.items()})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".env").write_text(f"VAULT_KEY={SECRET}\n", encoding="utf-8")
    results = []
    async with AsyncExitStack() as stack:
        host = await stack.enter_async_context(agents.serving())
        has_bot = any(case.connector == "pipecat" for case in cases)
        bot = await stack.enter_async_context(_start_pipecat(host, folder)) if has_bot else ""
        for mode in ("text", "voice"):
            chosen = {
                key: (case, twin)
                for key, (case, twin) in twins.items()
                if (case.connector in SPOKEN) == (mode == "voice")
            }
            for case, twin in chosen.values() if mode == "voice" else ():
                # The speech is synthesised in advance, so that no agent answers late.
                for reply in _get_replies(case, twin):
                    await agents.spoken("".join(pieces(reply)) or "Hello.")
            suite = {
                "version": 1,
                "kind": "suite",
                "name": f"Planted faults in {mode}",
                "mode": mode,
                "agents": [
                    _build_agent(key, *each, host, bot, folder) for key, each in chosen.items()
                ],
                "scenarios": [_build_scenario(key, case) for key, (case, _) in chosen.items()],
            }
            for call in await _run_suite(suite, folder / f"{mode}.json") if chosen else ():
                results.append(Result(*twins[call["agent"]], call["outcome"], call["reason"]))
    return results


def _get_replies(case: Case, twin: str) -> list[Reply]:
    return case.correct if twin == "correct" else case.broken


def _list_tool_names(case: Case) -> list[str]:
    replies = (*case.correct, *case.broken)
    return list(dict.fromkeys(name for reply in replies for name, _ in reply.tools))


def _build_scenario(key: str, case: Case) -> dict[str, Any]:
    tools = list(case.scenario.get("tools", []))
    if case.connector in ("python", "model"):
        defined = {tool["name"] for tool in tools}
        tools += [{"name": name} for name in _list_tool_names(case) if name not in defined]
    if case.connector == "model":
        tools.append({"name": END_CALL, "ends_call": True})
    return {
        "name": f"{key} {case.name}",
        "only_agents": [key],
        "first_speaker": "caller",
        "caller": {"type": "script", "lines": case.lines},
        "metrics": [{"name": f"Check {n}"} | check for n, check in enumerate(case.checks, 1)],
        **case.scenario,
        "tools": tools,
    }


def _build_agent(
    key: str, case: Case, twin: str, host: str, bot: str, folder: Path
) -> dict[str, Any]:
    replies = _get_replies(case, twin)
    if case.connector == "python":
        file = folder / f"{key}.replies"
        file.write_text(json.dumps([asdict(reply) for reply in replies]), encoding="utf-8")
    source = str(HERE / "python_agent.py")
    body = {"model": key, "level": case.rtvi_level, "tools": [*_list_tool_names(case), END_CALL]}
    settings: dict[str, dict[str, Any]] = {
        "python": {"source": source, "callable": "Scripted", "options": {"file": f"{key}.replies"}},
        "model": {"model": f"openai/{key}", "api_base": f"http://{host}/v1", "prompt": "Answer."},
        "http": {
            "url": f"http://{host}/http/{key}",
            "tool_calls_path": "tool_calls",
            "hang_up_path": "hang_up",
        },
        "twilio": {"url": f"ws://{host}/twilio/{key}", "parameters": {"report": "{{report_url}}"}},
        "pipecat": {"url": f"http://{bot}", "body": body},
    }
    agent = {"name": key, "type": case.connector} | settings[case.connector] | case.agent
    return {name: value for name, value in agent.items() if value is not None}


async def _run_suite(suite: dict[str, Any], file: Path) -> list[dict[str, Any]]:
    file.write_text(json.dumps(suite, indent=2), encoding="utf-8")
    command = [sys.executable, "-P", "-m", "voicelab_gui", "run", file.name, "--json"]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, cwd=file.parent, stdout=pipe, stderr=pipe
    )
    printed, messages = await process.communicate()
    if "calls" not in (summary := json.loads(printed or "{}")):
        raise SystemExit(f"{file} did not run:\n{messages.decode()}")
    return list(summary["calls"])


@asynccontextmanager
async def _start_pipecat(host: str, folder: Path) -> AsyncIterator[str]:
    """Start the bot under Pipecat's runner, and yield its host and port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {"OPENAI_BASE_URL": f"http://{host}/v1", "OPENAI_API_KEY": "none"}
    command = [PIPECAT_PYTHON, "-P", HERE / "pipecat_bot.py", "--host=127.0.0.1", f"--port={port}"]
    with (folder / "pipecat.log").open("wb") as log:
        process = await asyncio.create_subprocess_exec(*command, env=env, stdout=log, stderr=log)
    try:
        while process.returncode is None:
            with suppress(OSError):
                _, writer = await asyncio.open_connection("127.0.0.1", port)
                writer.close()
                break
            await asyncio.sleep(0.2)
        else:
            raise SystemExit(f"The Pipecat bot did not start. See {folder / 'pipecat.log'}.")
        yield f"127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
