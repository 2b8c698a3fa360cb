"""Measures how well the start of an answer is found when other sounds come before it.

    python benchmarks/sounds.py FOLDER [--without-silero] [--cases N]

FOLDER has a folder of audio files for each kind of audio. `speech` holds sentences and `words`
holds single words. Every other folder, such as `typing` or `music`, holds sounds without speech.
Sine notes, ringback tones and random clicks are generated. Each case runs through the detection of
live calls and of recordings. Half of the cases go through 8 kHz μ-law.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voicelab_gui.audio import vad
from voicelab_gui.audio.codecs import TelephoneCodec
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, decode_audio, silence
from voicelab_gui.call.turn_detector import TurnDetector
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_speech

FRAME = SAMPLE_RATE // 50
Spans = list[tuple[float, float]]
CreateDetector = Callable[[], vad.SpeechDetector]


@dataclass
class Case:
    """A track in which the answer starts at `truth_s`, with no speech since `after_s`."""

    group: str
    source: str
    audio: Samples
    truth_s: float
    after_s: float = 0


def measure_levels(audio: Samples, step: int) -> Samples:
    return vad.compute_rms(audio[: len(audio) // step * step].reshape(-1, step))


def set_level(audio: Samples, decibels: float) -> Samples:
    """Scale audio so that its loud passages have the given RMS level."""
    loud = np.percentile(measure_levels(audio, FRAME), 95)
    return audio * np.float32(10 ** (decibels / 20) / max(loud, 1e-4))


def trim(audio: Samples) -> Samples:
    """Cut the audio at each end that is more than 34 dB below the loudest part."""
    levels = measure_levels(audio, 40)
    loud = np.flatnonzero(levels > levels.max() / 50)
    return audio[40 * loud[0] : 40 * (loud[-1] + 1)]


def through_telephone(audio: Samples) -> Samples:
    codec = TelephoneCodec()
    return codec.decode(codec.encode(audio[: len(audio) // 2 * 2]))


def generate_sounds(draw: random.Random) -> dict[str, list[tuple[str, Samples]]]:
    """Return a tune of sine notes, the standard ringback tones, and a row of random clicks."""

    def play(seconds: float, *frequencies: float) -> Samples:
        times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
        return np.sin(2 * np.pi * np.outer(frequencies, times)).sum(axis=0, dtype=np.float32)

    notes = [play(draw.uniform(0.15, 0.5), 220 * 2 ** (draw.randrange(24) / 12)) for _ in range(90)]
    noise, clicks = np.random.default_rng(draw.randrange(1000)), []
    for _ in range(200):
        length = draw.randrange(80, 480)
        click = noise.normal(0, draw.uniform(0.4, 1), length) * np.exp(-np.linspace(0, 4, length))
        clicks += [click, silence(draw.randrange(800, 3200))]
    return {
        "sine notes": [("notes", np.concatenate(notes))],
        "ringback": [("American", play(2, 440, 480)), ("European", play(1, 425))],
        "clicks": [("clicks", np.concatenate(clicks, dtype=np.float32))],
    }


def build_cases(folder: Path, count: int) -> Iterator[Case]:
    """Yield `count` cases for each kind of sound in each position, and for speech alone."""
    clips = {
        kind.name: [(path.stem, trim(decode_audio(path))) for path in sorted(kind.iterdir())]
        for kind in sorted(folder.iterdir())
    }
    voices = {kind: clips.pop(kind) for kind in ("speech", "words")}
    draw = random.Random(folder.name)
    clips |= generate_sounds(draw)

    def build(group: str, voice: str, number: int, kind: str = "", position: str = "") -> Case:
        name, answer = draw.choice(voices[voice])
        answer = set_level(answer, -18)
        start = 3 * SAMPLE_RATE + draw.randrange(512)
        audio = np.concatenate([silence(start), answer, silence(3 * SAMPLE_RATE // 2)])
        if number % 2:
            # The telephone band removes some first sounds, so the truth is measured after it.
            levels = measure_levels(through_telephone(audio)[start:], 40)
            truth = start + 40 * int(np.argmax(levels > levels.max() / 50))
        else:
            truth = start
        after = 0
        if kind:
            source, sound = draw.choice(clips[kind])
            name += f" after {source}"
            # Half of the sounds that run up to the answer leave no gap at all.
            gap_s = draw.uniform(-0.1, 0.1) if position == "up to it" else draw.uniform(0.15, 0.8)
            end = len(audio) if position == "under it" else start - int(max(0, gap_s) * SAMPLE_RATE)
            length = end - 2 * SAMPLE_RATE // 5
            sound = sound[draw.randrange(max(1, len(sound) - length)) :][:length]
            if position == "under it":
                sound = set_level(np.resize(sound, length), draw.uniform(-43, -33))
            else:
                sound = set_level(sound, draw.uniform(-30, -18))
            audio[end - len(sound) : end] += sound
            if position == "mid-reply":
                filler = set_level(draw.choice(voices["speech"])[1], -18)
                audio = np.concatenate([silence(SAMPLE_RATE), filler, audio[SAMPLE_RATE // 4 :]])
                after = SAMPLE_RATE + len(filler) + 3 * SAMPLE_RATE // 10
                truth += 3 * SAMPLE_RATE // 4 + len(filler)
        if number % 2:
            audio = through_telephone(audio)
        if position == "at -44 dBFS":
            audio *= 10 ** (-44 / 20) / np.abs(audio).max()
        elif position == "with a DC offset":
            audio += 0.05
        elif position == "in hiss":
            audio += np.random.default_rng(number).normal(0, 0.004, len(audio))
        return Case(group, name, audio, truth / SAMPLE_RATE, after / SAMPLE_RATE)

    for voice in voices:
        for position in ("alone", "at -44 dBFS", "with a DC offset", "in hiss"):
            for number in range(2 * count):
                yield build(f"{voice} {position}", voice, number, position=position)
    for position in ("before a gap", "up to it", "under it", "mid-reply"):
        for kind in clips:
            for number in range(count):
                voice = "words" if number % 8 < 2 else "speech"
                yield build(f"{kind}, {position}", voice, number, kind, position)


def detect_live(audio: Samples, create_detector: CreateDetector) -> Spans:
    """Return the speech that a live call finds, when a second of quiet ends a turn."""
    detector, spans = TurnDetector(create_detector()), []
    for start in range(0, len(audio) - FRAME, FRAME):
        detector.receive(audio[start : start + FRAME], audio[start : start + FRAME])
        if detector.pending_windows:
            for _ in detector.process_windows(treat_sound_as_speech=False):
                if detector.seconds_quiet >= 1 and (speech := detector.take_speech()):
                    spans += speech.spans
    return spans + (speech.spans if (speech := detector.take_speech()) else [])


def detect_recorded(audio: Samples, create_detector: CreateDetector) -> Spans:
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder) / "track.wav", audio, SAMPLE_RATE)
        return find_speech(RecordingTrack(path, len(audio)), create_detector, lambda done: None)


def measure_error_ms(case: Case, spans: Spans) -> float:
    """Return how late the answer was found, which is infinite if it was missed."""
    starts = [max(start, case.after_s) for start, end in spans if end > case.after_s]
    return 1000 * (min(starts, default=np.inf) - case.truth_s)


def describe(errors: list[float]) -> str:
    sizes = np.abs(errors)
    return (
        f"{np.mean(sizes <= 40):4.0%} within 40 ms, "
        f"p95 {np.percentile(sizes, 95, method='nearest'):4.0f} ms, "
        f"{np.mean(np.less(errors, -200)):3.0%} over 200 ms early, "
        f"{np.mean(np.isinf(sizes)):3.0%} missed"
    )


def main() -> None:
    """Print the error of the answer's start for each group of cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without-silero", action="store_true")
    parser.add_argument("--cases", type=int, default=24)
    options = parser.parse_args()
    create_detector = vad.GlideDetector if options.without_silero else vad.create_speech_detector
    for detect in (detect_live, detect_recorded):
        errors: dict[str, list[float]] = {}
        cpu_s = audio_s = 0.0
        for case in build_cases(options.folder, options.cases):
            began = time.process_time()
            spans = detect(case.audio, create_detector)
            cpu_s += time.process_time() - began
            audio_s += len(case.audio) / SAMPLE_RATE
            errors.setdefault(case.group, []).append(measure_error_ms(case, spans))
        print(f"{detect.__name__}: {1000 * cpu_s / audio_s:.1f} ms of CPU time a second of audio")
        for group, values in errors.items():
            print(f"  {group:26} {describe(values)}")


if __name__ == "__main__":
    main()
