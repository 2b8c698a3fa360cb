"""`voicelab analyze` beside its baselines: `make bench`.

recordings.py speed
recordings.py speakers FOLDER…    each of recordings with their RTTMs, or of spoken runs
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


def peer(job: str, argument: object) -> Any:
    command = [PEERS, HERE / "peers.py", job]
    return json.loads(subprocess.check_output(command, input=json.dumps(argument).encode()))


def analyse(path: Path, scratch: Path, *more: str) -> tuple[dict[str, Any], float, float]:
    """The real command's output, its seconds from start to exit, and its peak megabytes."""
    command = [sys.executable, "-m", "voicelab_gui", "analyze", path, "--no-transcript", "--json"]
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, *more], cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - began, usage.ru_maxrss / 1000


def write_call(path: Path, seconds: int) -> None:
    """Turn about, with gaps of 0.3 to 2.5 s and the hiss of a line."""
    lines = [decode_audio(RESOURCES_DIR / f"audio/line-{number}.ogg") for number in range(10)]
    draw, noise, side = random.Random(0), np.random.default_rng(0), 0
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 2) as file:
        while file.frames < seconds * SAMPLE_RATE:
            said = np.concatenate(draw.sample(lines[side::2], draw.randint(1, 3)))
            turn = noise.normal(0, 5e-4, (len(said) + int(draw.uniform(0.3, 2.5) * SAMPLE_RATE), 2))
            turn[: len(said), side] += 0.5 * said
            file.write(turn)
            side = 1 - side


def speed(scratch: Path) -> None:
    times = []
    for seconds in (360, 3600):
        write_call(path := scratch / f"{seconds}.wav", seconds)
        _, took, megabytes = analyse(path, scratch)
        times.append(took)
        print(f"{seconds // 60} minutes: {took:.1f} s, {megabytes:.0f} MB")
    print(f"Ten times the length costs {times[1] / times[0]:.1f}× the time")
    theirs = sum(peer("silero", str(path)))
    print(f"get_speech_timestamps on its two channels: {theirs:.1f} s, {theirs / times[1]:.1f}×")


def mixes(folder: Path, scratch: Path) -> list[tuple[Path, list[Any]]]:
    """Stored calls end to end, each used once. The truth is what the two tracks gave."""
    made, sounds, truth, at = [], [], [], 0.0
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
        sounds.append(sum(map(decode_audio, tracks.values())) / 2)
        if (at := at + len(sounds[-1]) / SAMPLE_RATE) >= MIX_S:
            path = scratch / f"{folder.name}-{len(made)}.wav"
            soundfile.write(path, np.concatenate(sounds), SAMPLE_RATE)
            made.append((path, truth))
            sounds, truth, at = [], [], 0.0
    return made


def speakers(folder: Path, scratch: Path, *, told: bool) -> None:
    cases = []
    for path, truth in mixes(folder, scratch) or [
        (
            rttm.with_suffix(".wav"),
            [
                (s.speaker, s.start, s.end)
                for s in load_segments(rttm.stem, rttm, is_only_recording=True)
            ],
        )
        for rttm in sorted(folder.glob("*.rttm"))
    ]:
        count = [f"--speakers={len({row[0] for row in truth})}"] * told
        output, took, _ = analyse(path, scratch, *count)
        found = [(s["speaker"], s["start"], s["end"]) for s in output.get("segments", [])]
        cases.append({"truth": truth, "found": found, "duration": soundfile.info(path).duration})
        counts = [len({row[0] for row in rows}) for rows in (found, truth)]
        print(f"  {path.name}: {counts[0]} of {counts[1]} speakers, in {took:.1f} s")
    ours, baseline = peer("error_rates", cases)
    name = folder.name + ", told the number" * told
    print(f"{name}: diarization error {ours:.1%}; all speech as one speaker {baseline:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if sys.argv[1] == "speed":
            speed(Path(name))
        for each in sys.argv[2:]:
            for told in (False, True):
                speakers(Path(each).resolve(), Path(name), told=told)
