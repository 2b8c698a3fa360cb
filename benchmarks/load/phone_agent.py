"""A Twilio Media Streams agent that is light enough to share two cores with a hundred calls.

It knows how long each question is, and counts that length from the first audio on a silent line,
so it shares no speech detection with Voice Lab. It records the true delay of each reply.
"""

import asyncio
import base64
import json
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from desk import serve

RATE, FRAME = 8000, 160
_SILENT = bytes([0xFF, 0x7F])


class Exchange:
    """The request handlers of the phone agent, which answer each question after a random delay."""

    def __init__(self, questions: list[int], answers: list[bytes]) -> None:
        self._questions = questions
        self._answers = [
            [_encode_media(answer[start : start + FRAME]) for start in range(0, len(answer), FRAME)]
            for answer in answers
        ]
        self._active_calls = 0
        self._replies: dict[str, list[tuple[float, int]]] = {}
        self._cpu_at_last_report = time.process_time()

    async def call(self, request: web.Request) -> web.WebSocketResponse:
        await (socket := web.WebSocketResponse(compress=False)).prepare(request)
        self._active_calls += 1
        try:
            with suppress(ConnectionError, TypeError):  # The caller has hung up.
                await self._converse(socket)
        finally:
            self._active_calls -= 1
        return socket

    async def _converse(self, socket: web.WebSocketResponse) -> None:
        await socket.receive_str()
        name = json.loads(await socket.receive_str())["start"]["customParameters"]["call"]
        replies = self._replies[name] = []
        rng = random.Random(name)

        async def answer(frames: list[str], heard_at: float) -> None:
            await asyncio.sleep(heard_at + rng.uniform(0.2, 1.5) - time.perf_counter())
            began = time.perf_counter()
            replies.append((1000 * (began - heard_at), self._active_calls))
            with suppress(ConnectionError):
                for number, frame in enumerate(frames):
                    await socket.send_str(frame)
                    await asyncio.sleep(began + (number + 1) * FRAME / RATE - time.perf_counter())

        answering = []
        for left, frames in zip(self._questions, self._answers, strict=True):
            while not (audio := _decode_media(await socket.receive_str()).lstrip(_SILENT)):
                pass
            for _ in range(-((len(audio) - left) // FRAME)):
                await socket.receive_str()
            answering.append(asyncio.create_task(answer(frames, time.perf_counter())))
            for _ in range(5):  # Skip the tail that the line's filter adds to the question.
                await socket.receive_str()
        async for _ in socket:
            pass

    async def report(self, request: web.Request) -> web.Response:
        """Return the true reply delays and the CPU time used since the last report."""
        seen = {
            "replies": self._replies,
            "cpu_seconds": time.process_time() - self._cpu_at_last_report,
        }
        self._replies, self._cpu_at_last_report = {}, time.process_time()
        return web.json_response(seen)


def _encode_media(audio: bytes) -> str:
    return json.dumps({"event": "media", "media": {"payload": base64.b64encode(audio).decode()}})


def _decode_media(message: str) -> bytes:
    return base64.b64decode(message.partition('"payload":')[2])


if __name__ == "__main__":
    turns = json.loads(Path(sys.argv[1]).read_bytes())
    exchange = Exchange(turns["questions"], list(map(base64.b64decode, turns["answers"])))
    asyncio.run(serve([web.get("/", exchange.call), web.get("/report", exchange.report)]))
