"""A baseline client that makes the same requests as Voice Lab, but stores and reports nothing."""

import asyncio
import json
import sys

from aiohttp import ClientSession, TCPConnector
from suites import CHECKS, LINES


async def ask_agent(web: ClientSession, history: list[dict[str, str]], call: int) -> str:
    """Send the last message to the HTTP agent, and return its reply."""
    body = {"message": history[-1]["content"], "session_id": str(call)}
    async with web.post("/agent", json=body) as answer:
        return str((await answer.json())["reply"])


async def ask_model(web: ClientSession, history: list[dict[str, str]], call: int) -> str:
    """Send the conversation to the model, and return its streamed reply."""
    body = {"model": "desk", "messages": history, "stream": True}
    async with web.post("/v1/chat/completions", json=body) as answer:
        chunks = [json.loads(line[5:]) async for line in answer.content if b"{" in line]
    return "".join(c["delta"].get("content", "") for chunk in chunks for c in chunk["choices"])


async def main(kind: str, host: str, calls: int, at_once: int) -> None:
    """Make `calls` three-turn calls, `at_once` at a time, and check every reply."""
    ask, queue = ask_model if kind == "model" else ask_agent, iter(range(calls))

    async def work(web: ClientSession) -> None:
        for call in queue:
            history = [{"role": "system", "content": "You take orders."}]
            for line, check in zip(LINES, CHECKS, strict=True):
                history.append({"role": "user", "content": line})
                history.append({"role": "assistant", "content": await ask(web, history, call)})
                assert check in history[-1]["content"]

    async with ClientSession(f"http://{host}", connector=TCPConnector(limit=0)) as web:
        await asyncio.gather(*(work(web) for _ in range(at_once)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
