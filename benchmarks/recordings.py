"""Measures the speed of `voicelab analyze`, and how well it tells speakers apart.

    python benchmarks/recordings.py speed
    python benchmarks/recordings.py speakers FOLDER...

`make bench` runs `speed`. Each FOLDER holds either recordings with their RTTM files, or runs of
voice calls.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S, find_spoken_spans
from voicelab_gui.audio.frames import SAMPLE_RATE, decode_audio
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.recordings.analysis import merge_spans_into_segments
from voicelab_gui.recordings.segment_files import load_segments
from voicelab_gui.store.run_folder import find_runs
from voicelab_gui.util.files import RESOURCES_DIR

HERE = Path(__file__).resolve().parent
PEERS = os.environ.get("PEERS_PYTHON", HERE.parent / ".venv-peers/bin/python")
MIX_S = 600


def run_peer(job: str, argument: object) -> Any:
    """Run a function of peers.py in its virtual environment, and return the result."""
    command = [PEERS, HERE / "peers.py", job]
    return json.loads(subprocess.check_output(command, input=json.dumps(argument).encode()))


def analyse(path: Path, scratch: Path, *more: str) -> tuple[dict[str, Any], float, float]:
    """Run `voicelab analyze`, and return its output, its seconds and its peak megabytes."""
    command = [sys.executable, "-m", "voicelab_gui", "analyze", path, "--no-transcript", "--json"]
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, *more], cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - began, usage.ru_maxrss / 1000


def write_call(path: Path, seconds: int) -> None:
    """Write a stereo recording of alternating turns, with gaps of 0.3 to 2.5 s and line hiss."""
    lines = [decode_audio(RESOURCES_DIR / f"audio/line-{number}.ogg") for number in range(10)]
    draw, noise, side = random.Random(0), np.random.default_rng(0), 0
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 2) as file:
        while file.frames < seconds * SAMPLE_RATE:
            speech = np.concatenate(draw.sample(lines[side::2], draw.randint(1, 3)))
            turn = noise.normal(
                0, 5e-4, (len(speech) + int(draw.uniform(0.3, 2.5) * SAMPLE_RATE), 2)
            )
            turn[: len(speech), side] += 0.5 * speech
            file.write(turn)
            side = 1 - side


def speed(scratch: Path) -> None:
    """Time the analysis of a short and a long recording, and compare it with Silero VAD."""
    times = []
    for seconds in (360, 3600):
        write_call(path := scratch / f"{seconds}.wav", seconds)
        _, took, megabytes = analyse(path, scratch)
        times.append(took)
        print(f"{seconds // 60} minutes: {took:.1f} s, {megabytes:.0f} MB")
    print(f"Ten times the length costs {times[1] / times[0]:.1f}× the time")
    silero_s = sum(run_peer("silero", str(path)))
    print(
        f"get_speech_timestamps on its two channels: {silero_s:.1f} s, {silero_s / times[1]:.1f}×"
    )


def build_mono_mixes(folder: Path, scratch: Path) -> list[tuple[Path, list[Any]]]:
    """Join stored calls into mono recordings, and return each with its true speaker segments.

    Each call is used once. The true segments come from the call's two separate tracks.
    """
    recordings, clips, truth, at = [], [], [], 0.0
    for result in (result for run in find_runs(folder) for result in run.load_results()):
        if len(tracks := result.record.tracks) < 2:
            continue
        for who in SPEAKERS:
            spans = [
                (at + start, at + end) for start, end, _ in find_spoken_spans(result.record, who)
            ]
            truth += [
                (who, each.start, each.end)
                for each in merge_spans_into_segments(who, spans, MIN_STOP_GAP_S)
            ]
        clips.append(sum(map(decode_audio, tracks.values())) / 2)
        if (at := at + len(clips[-1]) / SAMPLE_RATE) >= MIX_S:
            path = scratch / f"{folder.name}-{len(recordings)}.wav"
            soundfile.write(path, np.concatenate(clips), SAMPLE_RATE)
            recordings.append((path, truth))
            clips, truth, at = [], [], 0.0
    return recordings


def speakers(folder: Path, scratch: Path, *, give_count: bool) -> None:
    """Print the diarization error on a folder. With `give_count`, `--speakers` is passed."""
    cases = []
    for path, truth in build_mono_mixes(folder, scratch) or [
        (
            rttm.with_suffix(".wav"),
            [
                (s.speaker, s.start, s.end)
                for s in load_segments(rttm.stem, rttm, is_only_recording=True)
            ],
        )
        for rttm in sorted(folder.glob("*.rttm"))
    ]:
        count = [f"--speakers={len({row[0] for row in truth})}"] if give_count else []
        output, took, _ = analyse(path, scratch, *count)
        found = [(s["speaker"], s["start"], s["end"]) for s in output.get("segments", [])]
        cases.append({"truth": truth, "found": found, "duration": soundfile.info(path).duration})
        counts = [len({row[0] for row in rows}) for rows in (found, truth)]
        print(f"  {path.name}: {counts[0]} of {counts[1]} speakers, in {took:.1f} s")
    error_rate, baseline = run_peer("error_rates", cases)
    name = f"{folder.name}, told the number" if give_count else folder.name
    print(f"{name}: diarization error {error_rate:.1%}; all speech as one speaker {baseline:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if sys.argv[1] == "speed":
            speed(Path(name))
        for each in sys.argv[2:]:
            for give_count in (False, True):
                speakers(Path(each).resolve(), Path(name), give_count=give_count)
