"""Measures Voice Lab's timing error, by calling an agent whose true reply delays are known."""

import asyncio
import json
import math
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import soundfile

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import find_pacing_event
from voicelab_gui.audio.frames import SAMPLE_RATE, decode_audio, encode_wav
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.runner.request import InMemorySuite, RunOptions, RunRequest
from voicelab_gui.runner.run import Run
from voicelab_gui.store.run_folder import CallResult
from voicelab_gui.util.files import RESOURCES_DIR, write_atomically
from voicelab_gui.util.installation import build_module_command
from voicelab_gui.workflows.doctor import reference_agent

DELAYS_MS = (200, 500, 1000, 2000, 3000)


@dataclass(frozen=True)
class TimingCondition:
    """The settings of one call that checks timing accuracy, and the largest error allowed."""

    name: str
    send_mode: str
    max_error_ms: int
    line_snr_db: int | None = None
    answer_snr_db: int | None = None


TIMING_CONDITIONS = (
    TimingCondition("paced", "paced", 20),
    TimingCondition("in one burst", "burst", 20),
    TimingCondition("noise at 15 dB on the line", "paced", 40, line_snr_db=15),
)


@dataclass(frozen=True)
class TimingMeasurement:
    """How far the reply delays measured in one test call were from the known true delays."""

    condition: TimingCondition
    errors_ms: list[float]
    """The measured latency minus the true latency, for each reply."""
    tester_late_ms: float
    """The most that this machine fell behind during the call."""
    duration_s: float
    """The length of the call according to the clock, as opposed to its audio tracks."""
    track_durations_s: tuple[float, ...]

    @property
    def p95_ms(self) -> float:
        """The 95th percentile of the absolute errors."""
        return sorted(map(abs, self.errors_ms))[math.ceil(0.95 * len(self.errors_ms)) - 1]


def measure_timing(
    conditions: Sequence[TimingCondition] = TIMING_CONDITIONS,
    delays_ms: Sequence[int] = DELAYS_MS,
    speech: Sequence[Path] = (),
) -> list[TimingMeasurement]:
    """Call a test agent whose reply delays are known, and return the errors in measuring them.

    One call is made for each of `conditions`, all at the same time. The clips in `speech` are used
    alternately as questions and answers. Raises CallFaultError if a call misses a reply.
    """
    clips = cycle(speech or sorted((RESOURCES_DIR / "audio").glob("line-*.ogg")))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        turns = []
        for number, delay in enumerate(delays_ms):
            question = folder / f"{number}.wav"
            write_atomically(
                question,
                encode_wav(reference_agent.trim_silence(decode_audio(next(clips)), SAMPLE_RATE)),
            )
            turns.append({"question": str(question), "answer": str(next(clips)), "delay_ms": delay})
        command = build_module_command(reference_agent.__name__)
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as agent:
            assert agent.stdin and agent.stdout
            print(json.dumps(turns), file=agent.stdin, flush=True)
            port = agent.stdout.readline().strip()
            runs = [
                _build_run(condition, number, port, turns, folder)
                for number, condition in enumerate(conditions)
            ]
            results = asyncio.run(_execute_concurrently(runs))
            true_delays = [json.loads(line) for line in agent.communicate()[0].splitlines()]
        measurements = []
        for number, (condition, result) in enumerate(zip(conditions, results, strict=True)):
            true_ms = [delay["ms"] for delay in true_delays if delay["call"] == str(number)]
            replies = find_replies(result.record)
            pacing = find_pacing_event(result.record)
            if not pacing or not len(replies) == len(true_ms) == len(turns):
                raise CallFaultError(
                    f"Timing accuracy could not be measured: the test call ({condition.name}) "
                    f"got {len(replies)} of its {len(turns)} "
                    f"expected replies. {result.verdict.reason}"
                )
            errors = [
                round(reply.latency_ms - ms, 1) for reply, ms in zip(replies, true_ms, strict=True)
            ]
            tracks = tuple(
                soundfile.info(result.record.tracks[speaker]).duration for speaker in SPEAKERS
            )
            measurements.append(
                TimingMeasurement(condition, errors, pacing.worst_ms, pacing.at, tracks)
            )
        return measurements


async def _execute_concurrently(runs: list[Run]) -> list[CallResult]:
    folders = await asyncio.gather(*(run.execute() for run in runs))
    return [next(folder.load_results()) for folder in folders]


def _build_run(
    condition: TimingCondition, number: int, port: str, turns: list[dict[str, Any]], folder: Path
) -> Run:
    noise = f"&snr={condition.answer_snr_db}" if condition.answer_snr_db else ""
    url = f"ws://127.0.0.1:{port}/?call={number}&sending={condition.send_mode}{noise}"
    line = {"name": "noisy", "noise": "white", "snr_db": condition.line_snr_db}
    scenario = {
        "name": "Known delays",
        "first_speaker": "caller",
        "time_limit_s": 15 * len(turns),
        "caller": {"type": "script", "lines": [{"audio": turn["question"]} for turn in turns]},
        "metrics": [{"name": "Replies", "type": "latency", "max_ms": 60_000}],
    }
    suite = new_document(
        "suite",
        condition.name,
        mode="voice",
        models={"stt": None},
        agents=[{"name": "Reference", "type": "twilio", "url": url, "max_pause_s": 0}],
        scenarios=[scenario],
        matrix={"lines": [line] if condition.line_snr_db else []},
    )
    source = InMemorySuite(ConfigLoader().validate_inline("suite", suite, folder / "suite.json"))
    return Run(RunRequest(source, folder, RunOptions(out=folder / f"run-{number}")))
