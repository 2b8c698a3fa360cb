"""Timing error against known delays, in four calls at once of over ten minutes each.

    python benchmarks/timing.py [FILE.rttm ...]

Each RTTM file marks speech in the WAV file of the same name, and those segments are the questions
and answers. With none, the built-in lines are.
"""

import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, decode_audio, encode_wav
from voicelab_gui.audio.vad import compute_rms
from voicelab_gui.workflows.doctor.timing_accuracy import (
    TIMING_CONDITIONS,
    TimingCondition,
    measure_timing,
)

TURNS = 120
NOISY_AGENT = TimingCondition(
    "noise at 15 dB on the agent's own voice", "paced", 40, answer_snr_db=15
)


def without_room(sound: Samples) -> Samples:
    """A segment begins and ends in the room's noise, which would leave the truth undefined."""
    loudness = compute_rms(sound[: len(sound) // 160 * 160].reshape(-1, 160))
    audible = np.flatnonzero(loudness > loudness.max() / 20)
    return sound[160 * audible[0] : 160 * (audible[-1] + 1)]


def utterances(marks: Path, folder: Path) -> Iterator[Path]:
    sound = decode_audio(marks.with_suffix(".wav"))
    for number, row in enumerate(marks.read_text(encoding="utf-8").splitlines()):
        start, seconds = map(float, row.split()[3:5])
        if 0.6 <= seconds <= 3:
            clip = without_room(sound[round(start * SAMPLE_RATE) :][: round(seconds * SAMPLE_RATE)])
            path = folder / f"{marks.stem}-{number}.wav"
            path.write_bytes(encode_wav(clip * 0.5 / np.abs(clip).max()))
            yield path


def main() -> None:
    delays = [200, 3000, *random.Random(4).choices(range(200, 3001), k=TURNS - 2)]
    with tempfile.TemporaryDirectory() as folder:
        speech = [clip for name in sys.argv[1:] for clip in utterances(Path(name), Path(folder))]
        measurements = measure_timing([*TIMING_CONDITIONS, NOISY_AGENT], delays, speech)
    for each in measurements:
        errors, (caller, agent) = each.errors_ms, each.track_durations_s
        drift = statistics.median(errors[-30:]) - statistics.median(errors[:30])
        print(
            f"{each.condition.name}: error median {statistics.median(errors):+.1f} ms, "
            f"95th percentile {each.p95_ms:.1f} ms, worst {max(map(abs, errors)):.1f} ms; "
            f"last quarter less first {drift:+.1f} ms; tester late {each.tester_late_ms:.0f} ms; "
            f"clock {each.duration_s:.3f} s, tracks {caller:.3f} s and {agent:.3f} s"
        )


if __name__ == "__main__":
    main()
