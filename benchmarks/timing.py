"""Measures timing error against known delays, in four simultaneous calls of over ten minutes each.

    python benchmarks/timing.py [FILE.rttm ...]

Each RTTM file marks speech in the WAV file of the same name, and those segments are used as the
questions and answers. Without RTTM files, the built-in recordings are used.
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


def trim_room_noise(audio: Samples) -> Samples:
    """Cut the room noise from both ends of a segment, so that its true start and end are known."""
    loudness = compute_rms(audio[: len(audio) // 160 * 160].reshape(-1, 160))
    audible = np.flatnonzero(loudness > loudness.max() / 20)
    return audio[160 * audible[0] : 160 * (audible[-1] + 1)]


def extract_utterances(rttm: Path, folder: Path) -> Iterator[Path]:
    """Write each segment of 0.6 to 3 s to a WAV file in `folder`, and yield the file's path."""
    audio = decode_audio(rttm.with_suffix(".wav"))
    for number, row in enumerate(rttm.read_text(encoding="utf-8").splitlines()):
        start, seconds = map(float, row.split()[3:5])
        if 0.6 <= seconds <= 3:
            clip = trim_room_noise(
                audio[round(start * SAMPLE_RATE) :][: round(seconds * SAMPLE_RATE)]
            )
            path = folder / f"{rttm.stem}-{number}.wav"
            path.write_bytes(encode_wav(clip * 0.5 / np.abs(clip).max()))
            yield path


def main() -> None:
    """Run the calls, and print the timing error under each condition."""
    delays = [200, 3000, *random.Random(4).choices(range(200, 3001), k=TURNS - 2)]
    with tempfile.TemporaryDirectory() as folder:
        speech = [
            clip for name in sys.argv[1:] for clip in extract_utterances(Path(name), Path(folder))
        ]
        measurements = measure_timing([*TIMING_CONDITIONS, NOISY_AGENT], delays, speech)
    for each in measurements:
        errors, (caller, agent) = each.errors_ms, each.track_durations_s
        drift = statistics.median(errors[-30:]) - statistics.median(errors[:30])
        print(
            f"{each.condition.name}: error median {statistics.median(errors):+.1f} ms, "
            f"95th percentile {each.p95_ms:.1f} ms, worst {max(map(abs, errors)):.1f} ms; "
            f"drift from the first quarter to the last {drift:+.1f} ms; "
            f"this machine fell {each.tester_late_ms:.0f} ms behind; "
            f"clock {each.duration_s:.3f} s, tracks {caller:.3f} s and {agent:.3f} s"
        )


if __name__ == "__main__":
    main()
