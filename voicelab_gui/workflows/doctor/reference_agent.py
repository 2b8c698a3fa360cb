"""A Media Streams agent that answers known questions after known delays, in a process of its own.

It shares no speech detection with the tester: it finds each question by matching its waveform.
It reads its turns as one line of JSON, prints its port, and then each delay as it really was.
"""

import asyncio
import base64
import io
import json
import math
import sys
import time
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlsplit

import numpy as np
import soundfile
import soxr
from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection, serve

from voicelab_gui.audio.frames import Samples
from voicelab_gui.util.threads import run_in_thread

TELEPHONE_RATE_HZ, TELEPHONE_FRAME_SAMPLES = 8000, 160
_RAW: dict[str, Any] = {"format": "RAW", "subtype": "ULAW"}
_MATCHED_SAMPLES = TELEPHONE_RATE_HZ // 2
_GOOD_MATCH = 0.6
_NOISE_LEAD_S = 0.15


def _telephone_sound(path: str) -> Samples:
    sound, rate = soundfile.read(path, dtype="float32")
    return np.asarray(soxr.resample(sound, rate, TELEPHONE_RATE_HZ), np.float32)


def trim_silence(sound: Samples, rate: int) -> Samples:
    """From the first 2.5 ms within 34 dB of the loudest, to the last. That is the truth here."""
    step = rate // 400
    levels = sound[: len(sound) // step * step].reshape(-1, step).std(axis=1)
    audible = np.flatnonzero(levels > levels.max() / 50)
    return sound[audible[0] * step : (audible[-1] + 1) * step]


class _Call:
    def __init__(self, socket: ServerConnection, turns: list[dict[str, Any]]) -> None:
        assert socket.request
        self._socket, self._turns = socket, turns
        self._options = {
            key: each[0] for key, each in parse_qs(urlsplit(socket.request.path).query).items()
        }

    async def hold(self) -> None:
        with suppress(ConnectionClosed):
            for number, turn in enumerate(self._turns):
                heard_at = await self._hear(turn["question"])
                await self._answer(number, turn, heard_at)
            async for _ in self._socket:
                pass

    async def _frame(self) -> Samples:
        while (message := json.loads(await self._socket.recv()))["event"] != "media":
            pass
        payload = io.BytesIO(base64.b64decode(message["media"]["payload"]))
        frame: Samples = soundfile.read(
            payload, dtype="float32", samplerate=TELEPHONE_RATE_HZ, channels=1, **_RAW
        )[0]
        return frame

    async def _hear(self, question: Samples) -> float:
        """When the frame with the question's last sound arrived."""
        head = question[:_MATCHED_SAMPLES]
        recent, count, best, end = (
            np.zeros(len(head) + TELEPHONE_FRAME_SAMPLES - 1, np.float32),
            0,
            _GOOD_MATCH,
            None,
        )
        while end is None or count < end:
            recent, count = (
                np.concatenate([recent[TELEPHONE_FRAME_SAMPLES:], await self._frame()]),
                count + TELEPHONE_FRAME_SAMPLES,
            )
            likeness = np.correlate(recent, head) / (
                np.linalg.norm(recent) * np.linalg.norm(head) + 1e-9
            )
            if likeness.max() > best:
                best = float(likeness.max())
                end = count - len(recent) + int(likeness.argmax()) + len(question)
        return time.perf_counter()

    async def _answer(self, number: int, turn: dict[str, Any], heard_at: float) -> None:
        sound, lead = turn["answer"], 0.0
        if snr := self._options.get("snr"):
            # Noise comes before and after the words, so that its own edges give nothing away.
            level, lead = sound.std() * 10 ** (-float(snr) / 20), _NOISE_LEAD_S
            sound = np.pad(sound, (round(lead * TELEPHONE_RATE_HZ), TELEPHONE_RATE_HZ // 2))
            sound = sound + np.random.default_rng(number).normal(0, level, len(sound))
        file = io.BytesIO()
        soundfile.write(file, sound.clip(-1, 1), TELEPHONE_RATE_HZ, **_RAW)
        pace = TELEPHONE_RATE_HZ if self._options["sending"] == "paced" else math.inf
        await asyncio.sleep(heard_at + turn["delay_ms"] / 1000 - lead - time.perf_counter())
        began = time.perf_counter()
        for start in range(0, len(sound), TELEPHONE_FRAME_SAMPLES):
            await asyncio.sleep(began + start / pace - time.perf_counter())
            payload = base64.b64encode(
                file.getvalue()[start : start + TELEPHONE_FRAME_SAMPLES]
            ).decode()
            await self._socket.send(json.dumps({"event": "media", "media": {"payload": payload}}))
        truth = {"call": self._options["call"], "ms": 1000 * (began + lead - heard_at)}
        print(json.dumps(truth), flush=True)


async def _serve() -> None:
    turns = json.loads(sys.stdin.readline())
    for turn in turns:
        turn["question"] = _telephone_sound(turn["question"])
        turn["answer"] = trim_silence(_telephone_sound(turn["answer"]), TELEPHONE_RATE_HZ)
    async with serve(
        lambda socket: _Call(socket, turns).hold(), "127.0.0.1", 0, max_queue=None
    ) as server:
        print(next(iter(server.sockets)).getsockname()[1], flush=True)
        await run_in_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve())
