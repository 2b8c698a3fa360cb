"""Builds mono conversations with known speakers, for tuning and checking diarization.

    python benchmarks/speakers/conversations.py VOICES OUT SEED SIZE

VOICES is a folder of recorded speech, which these commands unpack from Debian's packages:

    apt-get download asterisk-core-sounds-{en,fr,it,ru}-g722 fillets-ng-data-{cs,nl}
    apt-get download asterisk-prompt-{es-co,fr-armelle,it-menardi-wav} pocketsphinx-testdata
    for package in *.deb; do dpkg -x "$package" VOICES; done

OUT receives about 13 times SIZE recordings, each with an RTTM file. The diarizer was tuned with
seed 1 and size 12.
"""

import io
import sys
from functools import cache
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
from scipy.signal import butter, fftconvolve, lfilter, sosfilt

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.audio.frames import SAMPLE_RATE, decode_audio
from voicelab_gui.recordings.analysis import merge_spans_into_segments
from voicelab_gui.recordings.speech_detection import find_true_spans

PROMPTS = "usr/share/asterisk/sounds"
GAME = "usr/share/games/fillets-ng/sound"
CLIPS_BY_SPEAKER = {
    "allison": f"{PROMPTS}/en_US_f_Allison/[cdpqv]*-*.g722",
    "june": f"{PROMPTS}/fr_CA_f_June/[cdpqv]*-*.g722",
    "carlo": f"{PROMPTS}/it_IT_m_Carlo/[cdpqv]*-*.g722",
    "russian": f"{PROMPTS}/ru_RU_f_IvrvoiceRU/[cdpqv]*-*.g722",
    "menardi": f"{PROMPTS}/it_IT_f_Menardi/[cdpqv]*-*.wav",
    "colombian": f"{PROMPTS}/es/[cdpqv]*-*.gsm",
    "armelle": f"{PROMPTS}/fr/[cdpqv]*-*.gsm",
    "czech-small": f"{GAME}/*/cs/*-m-*.ogg",
    "czech-big": f"{GAME}/*/cs/*-v-*.ogg",
    "czech-statue": f"{GAME}/*/cs/*-hs-*.ogg",
    "dutch-small": f"{GAME}/*/nl/*-m-*.ogg",
    "dutch-big": f"{GAME}/*/nl/*-v-*.ogg",
    "reader": "usr/share/pocketsphinx/test/data/librivox/*.wav",
}
# Each kind has its lowest and highest number of speakers, and its range of lengths in seconds.
KINDS = {
    "call": ((2, 2), (40, 120)),
    "short": ((2, 2), (10, 25)),
    "room": ((2, 4), (30, 50)),
    "conference": ((3, 4), (60, 100)),
    "monologue": ((1, 1), (15, 60)),
    "long": ((2, 2), (240, 420)),
    "chat": ((2, 2), (20, 35)),
    "meeting": ((2, 4), (25, 35)),
}
ORDER = ["call", "room", "call", "short", "conference", "call", "room", "short", "monologue"]
STEP = SAMPLE_RATE // 100


@cache
def load_clip(path: Path) -> np.ndarray:
    """Return a clip's samples at a standard level, without the silence at either end."""
    if path.suffix in (".g722", ".gsm"):  # These files have no header.
        with av.open(str(path), format=path.suffix[1:]) as file:
            frames = list(file.decode(audio=0))
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype("float32")
        samples = soxr.resample(samples, frames[0].sample_rate, SAMPLE_RATE)
    else:
        samples = decode_audio(path)
    spans = find_loud_spans(samples)
    samples = samples[spans[0][0] : spans[-1][1]]
    return samples / samples.std()


def find_loud_spans(samples: np.ndarray) -> list[tuple[int, int]]:
    """Return the spans of samples that are within 30 dB of a clean clip's loudest part."""
    levels = samples[: len(samples) // STEP * STEP].reshape(-1, STEP).std(axis=1)
    return [(a * STEP, b * STEP) for a, b in find_true_spans(levels > levels.max() / 30)]


def add_reverberation(samples: np.ndarray, decay_s: float, rng: np.random.Generator) -> np.ndarray:
    """Return the samples as heard from one random place in a room."""
    times = np.arange(int(decay_s * SAMPLE_RATE)) / SAMPLE_RATE
    response = rng.normal(size=len(times)) * 1000 ** (-times / decay_s)
    response *= 10 ** (rng.uniform(-12, 0) / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response / np.linalg.norm(response))[: len(samples)]


def limit_to_telephone_band(samples: np.ndarray) -> np.ndarray:
    return sosfilt(butter(6, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos"), samples)


def make_room_noise(length: int, rng: np.random.Generator) -> np.ndarray:
    """Return the rumble of a ventilator, with thumps on a table and the rustle of paper."""

    def make_noise(count: int, max_hz: float, level_db: float) -> np.ndarray:
        noise = sosfilt(butter(2, max_hz, fs=SAMPLE_RATE, output="sos"), rng.normal(size=count))
        return noise / noise.std() * 10 ** (level_db / 20)

    noise = make_noise(length, rng.uniform(20, 80), rng.uniform(-25, 0))
    for start in rng.integers(length - SAMPLE_RATE, size=rng.integers(30)):
        count = int(rng.uniform(0.1, 1) * SAMPLE_RATE)
        max_hz, level_db = (80, rng.uniform(-10, 10)) if rng.random() < 0.6 else (3000, -15)
        fading = np.geomspace(1, 0.02, count)
        noise[start : start + count] += make_noise(count, max_hz, level_db) * fading
    return noise


def place_turns(
    clips: list[list[Path]], seconds: float, kind: str, rng: np.random.Generator
) -> list[tuple[int, int, np.ndarray]]:
    """Return the speaker, first sample and samples of each utterance in a conversation."""
    overlap_rate = 0.4 if kind in ("room", "chat") else 0.2
    max_gap_s = {"chat": 0.3, "meeting": 4}.get(kind, 2)
    max_clip_s = 3 if kind in ("chat", "meeting") else 8
    shares = rng.uniform(0.25, 1, len(clips))
    placed, speaker, end = [], 0, 0.5
    free_at = np.zeros(len(clips))

    def place(who: int, start: float, max_s: float) -> float:
        while True:
            path = clips[who][rng.integers(len(clips[who]))]
            if path.stat().st_size > 4000 and "tone" not in path.name:
                break
        samples = load_clip(path)[: int(max_s * SAMPLE_RATE)] * 10 ** (rng.normal(0, 2) / 20)
        start = max(start, free_at[who])
        placed.append((who, int(start * SAMPLE_RATE), samples))
        free_at[who] = start + len(samples) / SAMPLE_RATE
        return free_at[who]

    while end < seconds:
        gap = -rng.uniform(0.1, 1.2) if rng.random() < overlap_rate else rng.uniform(0, max_gap_s)
        at = start = max(0.0, end + gap)
        for _ in range(1 + rng.poisson(1.5 * shares[speaker] ** 2)):
            at = place(speaker, at, rng.uniform(0.5, max_clip_s)) + rng.uniform(0.05, 0.8)
        end = free_at.max()
        if others := [who for who in range(len(clips)) if who != speaker]:
            if rng.random() < overlap_rate:
                place(rng.choice(others), rng.uniform(start, end), rng.uniform(0.3, 1))
            speaker = rng.choice(others, p=shares[others] / shares[others].sum())
    return placed


def write_conversation(voices: Path, path: Path, kind: str, rng: np.random.Generator) -> None:
    """Write one recording and its RTTM file."""
    (fewest, most), lengths = KINDS[kind]
    names = rng.choice(list(CLIPS_BY_SPEAKER), rng.integers(fewest, most + 1), replace=False)
    clips = [sorted(voices.glob(CLIPS_BY_SPEAKER[name])) for name in names]
    placed = place_turns(clips, rng.uniform(*lengths), kind, rng)
    tracks = np.zeros((len(names), max(at + len(clip) for _, at, clip in placed) + SAMPLE_RATE))
    spans: list[list[tuple[float, float]]] = [[] for _ in names]
    for who, at, clip in placed:
        tracks[who, at : at + len(clip)] += clip
        spans[who] += [
            ((at + a) / SAMPLE_RATE, (at + b) / SAMPLE_RATE) for a, b in find_loud_spans(clip)
        ]
    is_in_room = kind in ("room", "meeting")
    decay_s = rng.uniform(0.3, 0.7)
    max_drop_db = 10 if is_in_room else rng.choice([3, 12, 25])
    gains = 10 ** (-rng.uniform(0, max_drop_db, len(names)) / 20)
    gains[rng.integers(len(names))] = 1
    for who, gain in enumerate(gains):
        if is_in_room or rng.random() < 0.25:
            tracks[who] = add_reverberation(tracks[who], decay_s, rng)
        if not is_in_room and rng.random() < 0.25:
            tracks[who] = limit_to_telephone_band(tracks[who])
        tracks[who] *= gain
    noise = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=tracks.shape[1]))
    noise_db = rng.uniform(8, 25) if is_in_room else rng.uniform(12, 50)
    mix = tracks.sum(axis=0) + noise / noise.std() * gains.min() * 10 ** (-noise_db / 20)
    if not is_in_room and rng.random() < 0.4:
        mix = limit_to_telephone_band(mix)
    if kind == "meeting":
        mix += make_room_noise(len(mix), rng)
    mix *= 10 ** (-rng.uniform(2, 20) / 20) / np.abs(mix).max()
    if rng.random() < 0.4:
        soundfile.write(encoded := io.BytesIO(), mix, SAMPLE_RATE, format="MP3")
        mix = soundfile.read(io.BytesIO(encoded.getvalue()))[0]
    soundfile.write(path, mix, SAMPLE_RATE)
    rows = [
        f"SPEAKER {path.stem} 1 {each.start} {each.end - each.start:.3f} "
        f"<NA> <NA> {name} <NA> <NA>\n"
        for name, own in zip(names, spans, strict=True)
        for each in merge_spans_into_segments(name, own, MIN_STOP_GAP_S)
    ]
    path.with_suffix(".rttm").write_text("".join(rows), encoding="utf-8")


if __name__ == "__main__":
    voices, out = map(Path, sys.argv[1:3])
    seed, size = map(int, sys.argv[3:])
    out.mkdir(parents=True, exist_ok=True)
    kinds = ORDER * size + ["long"] * (3 * size // 4) + ["chat", "meeting"] * (5 * size // 3)
    for number, kind in enumerate(kinds):
        rng = np.random.default_rng([seed, number])
        write_conversation(voices, out / f"{kind}-{number:03}.wav", kind, rng)
