"""A local HTTP agent that answers many calls at once and records each request."""

import asyncio
import threading
import time
from collections import Counter

from aiohttp import web

from tests.support.project import contains, scenario, script


class Desk:
    """An HTTP agent that echoes what the caller says. Use it as a context manager.

    Set `before` to an async function of `(request, body)` to delay or replace a reply. If the
    function returns a response, that response is sent instead of the echo.
    """

    def __init__(self, delay_s=0.0):
        self.delay_s = delay_s
        self.before = None
        self.requests = []
        self.times = []
        self.busy = 0
        """The number of requests that are being answered."""
        self.max_busy = 0
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run_on_loop(self._start())
        return self

    def __exit__(self, *error):
        self._run_on_loop(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def agent(self, **more):
        """Return the settings of an agent that points at this server."""
        body = {"message": "{{text}}", "session_id": "{{session_id}}"}
        return {"name": "desk", "type": "http", "url": self.url, "body": body, **more}

    def begun(self):
        """Return how many calls have begun for each scenario that `cases` made."""
        lines = (request["message"] for request in list(self.requests))
        return Counter(line.removeprefix("Hello ") for line in lines if line.startswith("Hello"))

    def _run_on_loop(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application()
        app.router.add_post("/", self._answer)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"http://{self.host}/"

    async def _answer(self, request):
        self.requests.append(body := await request.json())
        self.times.append(time.monotonic())
        self.busy += 1
        self.max_busy = max(self.max_busy, self.busy)
        try:
            await asyncio.sleep(self.delay_s)
            if self.before and (response := await self.before(request, body)) is not None:
                return response
            return web.json_response({"reply": f"You said {body['message']}"})
        finally:
            self.busy -= 1


def cases(count, *, every_nth_fails=0):
    """Return `count` scenarios for calling a `Desk`.

    Each caller's first line includes the scenario's name, so that the agent can tell calls apart.
    """
    return [
        scenario(
            f"case{n}",
            caller=script(f"Hello case{n}", "Bye"),
            metrics=[contains("never" if every_nth_fails and n % every_nth_fails == 0 else "bye")],
        )
        for n in range(count)
    ]


def outcomes(summary):
    """Return the id and outcome of each call in a run summary."""
    return [(call["id"], call["outcome"]) for call in summary["calls"]]


def until(condition, seconds=60):
    """Wait for `condition()` to return a true value, and return that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"The condition was not met within {seconds} s."
        time.sleep(0.005)
    return value
