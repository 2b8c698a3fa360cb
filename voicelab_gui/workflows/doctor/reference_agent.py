"""A test agent for checking timing accuracy, which answers known questions after known delays.

The agent uses the Twilio Media Streams protocol, and runs in a separate process. It recognises each
question by its waveform, so that a fault in Voice Lab's speech detection cannot affect both sides
of the check. The process reads the questions, answers and delays from stdin as one line of JSON. It
prints the port that it listens on, and then the true delay of each answer.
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

TELEPHONE_RATE_HZ = 8000
TELEPHONE_FRAME_SAMPLES = 160
_ULAW_FORMAT: dict[str, Any] = {"format": "RAW", "subtype": "ULAW"}
_MATCHED_SAMPLES = TELEPHONE_RATE_HZ // 2
_MIN_CORRELATION = 0.6
_NOISE_LEAD_S = 0.15


def _load_telephone_audio(path: str) -> Samples:
    audio, rate = soundfile.read(path, dtype="float32")
    return np.asarray(soxr.resample(audio, rate, TELEPHONE_RATE_HZ), np.float32)


def trim_silence(audio: Samples, rate: int) -> Samples:
    """Return the audio without its leading and trailing silence.

    Silence is any 2.5 ms block that is more than 34 dB below the loudest block. The timing check
    takes the resulting edges as the true start and end of the speech.
    """
    step = rate // 400
    levels = audio[: len(audio) // step * step].reshape(-1, step).std(axis=1)
    audible = np.flatnonzero(levels > levels.max() / 50)
    return audio[audible[0] * step : (audible[-1] + 1) * step]


class _ReferenceCall:
    """One call to the test agent that answers after known delays, for checking timing accuracy.

    The query string of the call's URL sets how the answers are sent.
    """

    def __init__(self, socket: ServerConnection, turns: list[dict[str, Any]]) -> None:
        assert socket.request
        self._socket, self._turns = socket, turns
        self._options = {
            key: values[0] for key, values in parse_qs(urlsplit(socket.request.path).query).items()
        }

    async def run(self) -> None:
        with suppress(ConnectionClosed):
            for number, turn in enumerate(self._turns):
                question_ended_at = await self._wait_for_question(turn["question"])
                await self._answer(number, turn, question_ended_at)
            async for _ in self._socket:
                pass

    async def _receive_frame(self) -> Samples:
        while (message := json.loads(await self._socket.recv()))["event"] != "media":
            pass
        payload = io.BytesIO(base64.b64decode(message["media"]["payload"]))
        frame: Samples = soundfile.read(
            payload, dtype="float32", samplerate=TELEPHONE_RATE_HZ, channels=1, **_ULAW_FORMAT
        )[0]
        return frame

    async def _wait_for_question(self, question: Samples) -> float:
        """Wait until a question has been received, and return when its last frame arrived."""
        head = question[:_MATCHED_SAMPLES]
        recent = np.zeros(len(head) + TELEPHONE_FRAME_SAMPLES - 1, np.float32)
        received = 0
        best = _MIN_CORRELATION
        end = None
        while end is None or received < end:
            recent = np.concatenate([recent[TELEPHONE_FRAME_SAMPLES:], await self._receive_frame()])
            received += TELEPHONE_FRAME_SAMPLES
            correlation = np.correlate(recent, head) / (
                np.linalg.norm(recent) * np.linalg.norm(head) + 1e-9
            )
            if correlation.max() > best:
                best = float(correlation.max())
                end = received - len(recent) + int(correlation.argmax()) + len(question)
        return time.perf_counter()

    async def _answer(self, number: int, turn: dict[str, Any], question_ended_at: float) -> None:
        """Send a turn's answer after its delay, and print the delay that was really achieved."""
        audio = turn["answer"]
        lead = 0.0
        if snr := self._options.get("snr"):
            # The noise extends past both ends of the speech, so it does not reveal their position.
            level = audio.std() * 10 ** (-float(snr) / 20)
            lead = _NOISE_LEAD_S
            audio = np.pad(audio, (round(lead * TELEPHONE_RATE_HZ), TELEPHONE_RATE_HZ // 2))
            audio = audio + np.random.default_rng(number).normal(0, level, len(audio))
        file = io.BytesIO()
        soundfile.write(file, audio.clip(-1, 1), TELEPHONE_RATE_HZ, **_ULAW_FORMAT)
        pace = TELEPHONE_RATE_HZ if self._options["sending"] == "paced" else math.inf
        await asyncio.sleep(
            question_ended_at + turn["delay_ms"] / 1000 - lead - time.perf_counter()
        )
        began = time.perf_counter()
        for start in range(0, len(audio), TELEPHONE_FRAME_SAMPLES):
            await asyncio.sleep(began + start / pace - time.perf_counter())
            payload = base64.b64encode(
                file.getvalue()[start : start + TELEPHONE_FRAME_SAMPLES]
            ).decode()
            await self._socket.send(json.dumps({"event": "media", "media": {"payload": payload}}))
        true_delay = {
            "call": self._options["call"],
            "ms": 1000 * (began + lead - question_ended_at),
        }
        print(json.dumps(true_delay), flush=True)


async def _serve() -> None:
    turns = json.loads(sys.stdin.readline())
    for turn in turns:
        turn["question"] = _load_telephone_audio(turn["question"])
        turn["answer"] = trim_silence(_load_telephone_audio(turn["answer"]), TELEPHONE_RATE_HZ)
    async with serve(
        lambda socket: _ReferenceCall(socket, turns).run(), "127.0.0.1", 0, max_queue=None
    ) as server:
        print(next(iter(server.sockets)).getsockname()[1], flush=True)
        await run_in_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve())
