"""How soon the embedded caller is heard, beside its three stages run whole, one after another.

    python benchmarks/first_audio.py [MODEL]

Each call is a real spoken one. Its clock runs from the moment that the line finds the agent's turn
to be over to the caller's first sound on the recorded track. The baseline then gives the same sound
to the same recogniser, the same request to the same model, and its whole answer to the same voice.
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

ANSWERS, MOST_CALLS = 5, 20
AGENT = "def reply(text):\n    return 'Hello. Who is calling, and what happened?'\n"
BRIEFS = [
    "My name is Ana Costa. My parcel arrived broken on Monday. I would like a new one sent.",
    "This is Tom Baker speaking. My card was charged twice. I want the second charge back.",
    "My name is Priya Nair. My boiler stopped working last night. I need an engineer today.",
    "This is Joe Martin calling. My flight to Boston was cancelled. I need a seat tomorrow.",
    "My name is Mei Chen. I lost my tablets on holiday. I need another box this week.",
]
UNMETERED = make_null_meter("caller")


@dataclass(frozen=True)
class Stages:
    hearing: float
    writing: float
    speaking: float

    @classmethod
    def between(cls, *times: float) -> "Stages":
        return cls(*(end - start for start, end in pairwise(times)))

    @property
    def total(self) -> float:
        return sum(astuple(self))

    def __str__(self) -> str:
        return (
            f"{self.total:.2f} s (hearing {self.hearing:.2f}, writing {self.writing:.2f}, "
            f"speaking {self.speaking:.2f})"
        )


def write_suite(folder: Path, model: str, number: int) -> Path:
    (folder / "agent.py").write_text(AGENT, encoding="utf-8")
    goal = f"Say this: {BRIEFS[number % len(BRIEFS)]}"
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


def watched(kind: type, method: str) -> Any:
    return patch.object(kind, method, autospec=True, side_effect=getattr(kind, method))


async def run_whole(heard: Any, briefed: Any, asked: Any) -> tuple[str, Stages]:
    """Each argument is a request that the call made: its provider, and what that was given."""
    voice = ModelPool().synthesiser(TextToSpeech())
    name = voice.choose_voice(None, "caller")
    await briefed[0].reply(briefed[1], UNMETERED)  # As in the call, the brief is read beforehand.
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
    rows = []
    for number in count():
        if len(rows) == ANSWERS:
            break
        if number == MOST_CALLS:
            sys.exit(f"{model} gave only {len(rows)} answers of three sentences.")
        request = RunRequest(SuiteFile(write_suite(folder, model, number)), folder)
        with watched(LocalTranscriber, "transcribe") as ear, watched(LocalChat, "reply") as pen:
            [call] = (await Run(request).execute(lambda update: None)).load_results()
        said = call.record.turns_by("caller")[0].text
        if len(re.findall(r"[.!?](?:\s|$)", said)) != 3 or pen.call_count != 2:
            print(f"Not three sentences at the first attempt: {said}")
            continue
        theirs, ours = [event for event in call.record.events if event.kind == "turn_ended"][:2]
        text, whole = await run_whole(ear.call_args_list[0][0], *(c[0] for c in pen.call_args_list))
        if text != said:
            print(f"Worded differently the second time: {text}")
            continue
        gap = max((b[0] - a[1] for a, b in pairwise(ours.spans)), default=0)
        heard = next(event for event in call.record.events if event.kind == "turn_heard")
        begun = [event for event in call.record.events if event.kind == "turn_started"][1]
        streamed = Stages.between(theirs.at, heard.at, begun.at, ours.start)
        rows.append((streamed, whole, gap))
        print(f"{streamed} beside {whole}: {said}")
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
