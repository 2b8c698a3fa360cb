"""Builds voice calls with known questions and answers, for phone_agent.py."""

import base64
import io
import json
from itertools import cycle
from pathlib import Path
from typing import Any

import soundfile
import soxr

from voicelab_gui.audio.frames import SAMPLE_RATE, decode_audio, encode_wav
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.workflows.doctor.reference_agent import TELEPHONE_RATE_HZ, trim_silence


def write_turns(folder: Path, count: int) -> Path:
    """Write the caller's recordings and the agent's answers, and return the agent's file."""
    clips = cycle(map(decode_audio, sorted((RESOURCES_DIR / "audio").glob("line-*.ogg"))))
    lengths, answers = [], []
    for number in range(count):
        question = trim_silence(next(clips), SAMPLE_RATE)
        (folder / f"question-{number}.wav").write_bytes(encode_wav(question))
        lengths.append(len(question) * TELEPHONE_RATE_HZ // SAMPLE_RATE)
        answer = trim_silence(
            soxr.resample(next(clips), SAMPLE_RATE, TELEPHONE_RATE_HZ), TELEPHONE_RATE_HZ
        )
        soundfile.write(codes := io.BytesIO(), answer, TELEPHONE_RATE_HZ, "ULAW", format="RAW")
        answers.append(base64.b64encode(codes.getvalue()).decode())
    turns = json.dumps({"questions": lengths, "answers": answers})
    (path := folder / "turns.txt").write_text(turns, encoding="utf-8")
    return path


def phone_suite(host: str, calls: int, turns: int) -> dict[str, Any]:
    """Return the fields of a suite of `calls` voice calls.

    Each scenario's name is also sent to the agent, which reports its delays under that name.
    """
    agent = {"name": "Phone", "type": "twilio", "url": f"ws://{host}/", "max_pause_s": 0}
    scenario = {
        "first_speaker": "caller",
        "caller": {
            "type": "script",
            "lines": [{"audio": f"question-{number}.wav"} for number in range(turns)],
        },
    }
    return {
        "mode": "voice",
        "models": {"stt": None},
        "concurrency": calls,
        "agents": [agent | {"parameters": {"call": "{{context.call}}"}}],
        "scenarios": [
            scenario | {"name": name, "agent_context": {"call": name}}
            for name in map(str, range(calls))
        ],
        "metrics": [{"name": "Replies", "type": "latency", "max_ms": 3000}],
    }
