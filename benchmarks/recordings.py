"""Measures the speed of `voicelab analyze`, and how well it tells speakers apart.

    python benchmarks/recordings.py speed
    python benchmarks/recordings.py mono
    python benchmarks/recordings.py speakers FOLDER...
    python benchmarks/recordings.py words RECORDING
    python benchmarks/recordings.py confidence FOLDER

`make bench` runs `speed`, and `mono` times an hour of mono audio. For `speakers`, each FOLDER holds
recordings with their RTTM files, stereo clips of one call, or runs of voice calls. `words` checks
the speaker of each word in EVA's demo call. For `confidence`, FOLDER holds mono recordings with
their RTTM files.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S, find_spoken_spans
from voicelab_gui.audio.frames import SAMPLE_RATE, decode_audio
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.recordings.analysis import merge_spans_into_segments
from voicelab_gui.recordings.segment_files import load_segments
from voicelab_gui.recordings.speech_detection import RecordingTrack
from voicelab_gui.store.run_folder import find_runs
from voicelab_gui.util.files import RESOURCES_DIR

HERE = Path(__file__).resolve().parent
PEERS = os.environ.get("PEERS_PYTHON", HERE.parent / ".venv-peers/bin/python")
MIX_S = 600


def run_peer(job: str, argument: object) -> Any:
    """Run a function of peers.py in its virtual environment, and return the result."""
    command = [PEERS, HERE / "peers.py", job]
    return json.loads(subprocess.check_output(command, input=json.dumps(argument).encode()))


def analyse(
    path: Path, scratch: Path, *more: str, transcript: bool = False
) -> tuple[dict[str, Any], float, float]:
    """Run `voicelab analyze`, and return its output, its seconds and its peak megabytes."""
    command = [sys.executable, "-m", "voicelab_gui", "analyze", path, "--json", *more]
    if not transcript:
        command.append("--no-transcript")
    began = time.perf_counter()
    with subprocess.Popen(
        command, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - began, usage.ru_maxrss / 1000


def list_rows(output: dict[str, Any], offset: float = 0) -> list[Any]:
    """Return the speaker, start and end of each segment in the output of `voicelab analyze`."""
    return [
        (segment["speaker"], offset + segment["start"], offset + segment["end"])
        for segment in output.get("segments", [])
    ]


def write_call(path: Path, seconds: int, channels: int = 2) -> None:
    """Write a recording of alternating turns, with gaps of 0.3 to 2.5 s and line hiss."""
    lines = [decode_audio(RESOURCES_DIR / f"audio/line-{number}.ogg") for number in range(10)]
    draw, noise, side = random.Random(0), np.random.default_rng(0), 0
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, channels) as file:
        while file.frames < seconds * SAMPLE_RATE:
            speech = np.concatenate(draw.sample(lines[side::2], draw.randint(1, 3)))
            turn = noise.normal(
                0, 5e-4, (len(speech) + int(draw.uniform(0.3, 2.5) * SAMPLE_RATE), 2)
            )
            turn[: len(speech), side] += 0.5 * speech
            file.write(turn if channels == 2 else turn.sum(axis=1))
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


def mono(scratch: Path) -> None:
    """Time the analysis of an hour of mono audio."""
    write_call(path := scratch / "mono.wav", 3600, channels=1)
    output, took, megabytes = analyse(path, scratch)
    processor_s = os.times().children_user + os.times().children_system
    print(
        f"60 minutes of mono: {took:.0f} s, {processor_s:.0f} s of processor time, "
        f"{megabytes:.0f} MB, {len(output['speakers'])} of 2 speakers"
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


def join_stereo_clips(folder: Path, scratch: Path) -> list[tuple[Path, list[Any]]]:
    """Join a folder's stereo clips into one mono recording. The channels are the truth."""
    clips, truth = [], []
    for path in sorted(folder.glob("*.wav")):
        offset = sum(map(len, clips)) / SAMPLE_RATE
        truth += list_rows(analyse(path, scratch, "--agent=right")[0], offset)
        clips.append(decode_audio(path))
    soundfile.write(path := scratch / f"{folder.name}.wav", np.concatenate(clips), SAMPLE_RATE)
    return [(path, truth)]


def load_labelled_recordings(folder: Path) -> list[tuple[Path, list[Any]]]:
    """Return each recording in a folder that has an RTTM file, with that file's segments."""
    return [
        (
            rttm.with_suffix(".wav"),
            [
                (segment.speaker, segment.start, segment.end)
                for segment in load_segments(rttm.stem, rttm, is_only_recording=True)
            ],
        )
        for rttm in sorted(folder.glob("*.rttm"))
    ]


def count_speakers(rows: list[Any]) -> int:
    return len({row[0] for row in rows})


def speakers(folder: Path, scratch: Path) -> None:
    """Print the diarization error on a folder, without and with `--speakers`."""
    recordings = (
        build_mono_mixes(folder, scratch)
        or load_labelled_recordings(folder)
        or join_stereo_clips(folder, scratch)
    )
    for name, give_count in ((folder.name, False), (f"{folder.name}, told the number", True)):
        cases = []
        for path, truth in recordings:
            count = [f"--speakers={count_speakers(truth)}"] if give_count else []
            output, took, _ = analyse(path, scratch, *count)
            found, duration = list_rows(output), soundfile.info(path).duration
            cases.append({"truth": truth, "found": found, "duration": duration})
            print(
                f"  {path.name}: {count_speakers(found)} of {count_speakers(truth)} speakers, "
                f"{'sure' if output.get('speakers_are_sure') else 'unsure'}, in {took:.1f} s"
            )
        rates = run_peer("error_rates", cases)
        print(
            f"{name}: diarization error {rates['error']:.1%} (missed {rates['missed']:.1%}, false "
            f"{rates['false']:.1%}, wrong speaker {rates['confused']:.1%}); "
            f"all speech as one speaker {rates['baseline']:.1%}"
        )


def words(path: Path, scratch: Path) -> None:
    """Print how many transcribed words of EVA's demo call have the speaker of their turn."""
    sys.path.insert(0, str(HERE.parent))
    from tests.support.recordings import EVA_DEMO_TURNS

    starts = [(before[1] + after[0]) / 2 for before, after in pairwise(EVA_DEMO_TURNS)]
    for name, count in (("Estimating the number", []), ("Told the number", ["--speakers=2"])):
        output = analyse(path, scratch, *count, transcript=True)[0]
        # The agent has the even turns.
        matches = [
            (bisect(starts, word["start"]) % 2 == 0) == (segment["speaker"] == output["agent"])
            for segment in output["segments"]
            for word in segment["words"]
        ]
        print(
            f"{name}: {len(output['speakers'])} speakers; "
            f"{sum(matches)} of {len(matches)} words have the right speaker"
        )


def confidence(folder: Path) -> None:
    """Print how often wrong and right splits are called unsure, and the diarization error.

    A split is wrong if over 10% of the speech has the wrong speaker.
    """
    from voicelab_gui.providers.local.segmentation import Segmenter
    from voicelab_gui.recordings.local_diarization import diarize

    class CachingSegmenter(Segmenter):
        """Runs the model once for each window, although each recording is diarized twice."""

        def predict_speaker_activity(self, audio: np.ndarray) -> np.ndarray:
            if (key := hash(audio.tobytes())) not in results:
                results[key] = super().predict_speaker_activity(audio)
            return results[key]

    results: dict[int, np.ndarray] = {}
    model = CachingSegmenter(lambda *_: None)
    for name, give_count in (("Estimating the number", False), ("Told the number", True)):
        cases = []
        for path, truth in load_labelled_recordings(folder):
            if (count := count_speakers(truth)) < 2:
                continue
            info = soundfile.info(path)
            track = RecordingTrack(path, info.frames)
            result = diarize(track, model, count if give_count else None, lambda _: None)
            found = [(each.speaker, each.start, each.end) for each in result.segments]
            case = {"truth": truth, "found": found, "duration": info.duration}
            cases.append(case | {"is_unsure": result.is_unsure})
        rates = run_peer("error_rates", cases)
        print(f"{name}: diarization error {rates['error']:.1%}")
        for kind, is_wrong in (("wrong", True), ("right", False)):
            flags = [
                case["is_unsure"]
                for case, confused in zip(cases, rates["confused_by_case"], strict=True)
                if (confused > 0.1) == is_wrong
            ]
            print(f"  {sum(flags)} of {len(flags)} {kind} splits are called unsure")


if __name__ == "__main__":
    part, paths = sys.argv[1], [Path(each).resolve() for each in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as name:
        match part:
            case "speed":
                speed(Path(name))
            case "mono":
                mono(Path(name))
            case "speakers":
                for folder in paths:
                    speakers(folder, Path(name))
            case "words":
                words(*paths, Path(name))
            case "confidence":
                confidence(*paths)
            case _:
                sys.exit(__doc__)
