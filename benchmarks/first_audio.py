"""Measures how soon the embedded caller starts to speak, with and without streaming.

    python benchmarks/first_audio.py [MODEL]

Each call is a real voice call. The time runs from when the agent's turn is detected as over to the
caller's first audio on the recorded track. The baseline does not stream: it gives the same audio to
the same speech-to-text model, the same request to the same language model, and the complete answer
to the same voice.
"""

import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
from dataclasses import astuple, dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

from voicelab_gui.config.models.providers import LanguageModel, TextToSpeech
from voicelab_gui.providers.base import make_null_meter
from voicelab_gui.providers.local.chat import LocalChat
from voicelab_gui.providers.local.speech_to_text import LocalTranscriber
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.request import RunRequest, SuiteFile
from voicelab_gui.runner.run import Run

ANSWERS = 5
MAX_CALLS = 20
AGENT = "def reply(text):\n    return 'Hello. Who is calling, and what happened?'\n"
CALLER_LINES = [
    "My name is Ana Costa. My parcel arrived broken on Monday. I would like a new one sent.",
    "This is Tom Baker speaking. My card was charged twice. I want the second charge back.",
    "My name is Priya Nair. My boiler stopped working last night. I need an engineer today.",
    "This is Joe Martin calling. My flight to Boston was cancelled. I need a seat tomorrow.",
    "My name is Mei Chen. I lost my tablets on holiday. I need another box this week.",
]
UNMETERED = make_null_meter("caller")


@dataclass(frozen=True)
class Stages:
    """The seconds that the caller spent on transcribing, writing and speaking one answer."""

    transcribing: float
    writing: float
    speaking: float

    @classmethod
    def between(cls, *times: float) -> "Stages":
        """Return the stages between four consecutive clock readings."""
        return cls(*(end - start for start, end in pairwise(times)))

    @property
    def total(self) -> float:
        return sum(astuple(self))

    def __str__(self) -> str:
        return (
            f"{self.total:.2f} s (transcribing {self.transcribing:.2f}, "
            f"writing {self.writing:.2f}, speaking {self.speaking:.2f})"
        )


def write_suite(folder: Path, model: str, number: int) -> Path:
    """Write a suite of one voice call, in which the caller answers once, and return its path."""
    (folder / "agent.py").write_text(AGENT, encoding="utf-8")
    goal = f"Say this: {CALLER_LINES[number % len(CALLER_LINES)]}"
    scenario = {
        "name": "Complaint",
        "first_speaker": "agent",
        "max_turns": 2,
        "caller": {"type": "simulated", "goal": goal},
        "metrics": [{"name": "Greets", "type": "contains", "text": "hello"}],
    }
    suite = {
        "version": 1,
        "kind": "suite",
        "name": "First audio",
        "mode": "voice",
        "seed": number,
        "models": {"caller": {"model": model}},
        "agents": [{"name": "Desk", "type": "python", "source": "agent.py"}],
        "scenarios": [scenario],
    }
    (path := folder / "suite.json").write_text(json.dumps(suite), encoding="utf-8")
    return path


def spy_on(kind: type, method: str) -> Any:
    """Return a patch that records the calls to a method, and still runs the method."""
    return patch.object(kind, method, autospec=True, side_effect=getattr(kind, method))


async def run_stages_in_sequence(heard: Any, warm_up: Any, asked: Any) -> tuple[str, Stages]:
    """Repeat a call's model requests one after another, and return the answer and the times.

    Each argument is one recorded request: the provider, followed by what it was given.
    """
    voice = ModelPool().synthesiser(TextToSpeech())
    name = voice.choose_voice(None, "caller")
    await warm_up[0].reply(warm_up[1], UNMETERED)  # The call also preloads the instructions.
    times = [time.perf_counter()]
    await heard[0].transcribe(heard[1], UNMETERED)
    times.append(time.perf_counter())
    text = (await asked[0].reply(asked[1], UNMETERED)).text
    text = text.rpartition("Customer:")[2].strip()
    times.append(time.perf_counter())
    await voice.speak(text, name, UNMETERED)
    times.append(time.perf_counter())
    return text, Stages.between(*times)


async def measure(folder: Path, model: str) -> None:
    """Run calls until enough give a three-sentence answer, and print their timings."""
    rows = []
    for number in count():
        if len(rows) == ANSWERS:
            break
        if number == MAX_CALLS:
            sys.exit(f"{model} gave only {len(rows)} answers of three sentences.")
        request = RunRequest(SuiteFile(write_suite(folder, model, number)), folder)
        with (
            spy_on(LocalTranscriber, "transcribe") as transcribe,
            spy_on(LocalChat, "reply") as reply,
        ):
            [call] = (await Run(request).execute(lambda update: None)).load_results()
        spoken = call.record.turns_by("caller")[0].text
        if len(re.findall(r"[.!?](?:\s|$)", spoken)) != 3 or reply.call_count != 2:
            print(f"Not three sentences at the first attempt: {spoken}")
            continue
        agent_turn, caller_turn = [
            event for event in call.record.events if event.kind == "turn_ended"
        ][:2]
        text, whole = await run_stages_in_sequence(
            transcribe.call_args_list[0][0], *(c[0] for c in reply.call_args_list)
        )
        if text != spoken:
            print(f"Worded differently the second time: {text}")
            continue
        gap = max((b[0] - a[1] for a, b in pairwise(caller_turn.spans)), default=0)
        heard = next(event for event in call.record.events if event.kind == "turn_heard")
        started = [event for event in call.record.events if event.kind == "turn_started"][1]
        streamed = Stages.between(agent_turn.at, heard.at, started.at, caller_turn.start)
        rows.append((streamed, whole, gap))
        print(f"{streamed} against {whole}: {spoken}")
    streamed, whole = (
        Stages(*map(statistics.median, zip(*(astuple(row[n]) for row in rows), strict=True)))
        for n in (0, 1)
    )
    ratio = statistics.median(row[0].total / row[1].total for row in rows)
    print(
        f"{model}, medians of {ANSWERS}: first audio after {streamed}; whole {whole}; "
        f"{ratio:.2f}x. The longest pause within an answer was {max(row[2] for row in rows):.2f} s."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        chosen = sys.argv[1] if sys.argv[1:] else LanguageModel().model
        asyncio.run(measure(Path(scratch).resolve(), chosen))
