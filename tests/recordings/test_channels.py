"""Tests of the choice between one speaker in each channel and a mono recording."""

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from tests.support.recordings import encode, line, planted
from tests.support.sound import RATE
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.recordings.speakers import decode_recording, segment_by_channel

SEEDS = range(1)


def segment(folder, channels, codec=None, **options):
    """Return the spans of speech in each channel, or an empty dictionary for a mono recording."""
    path = folder / {None: "a.wav", "libopus": "a.webm", "libmp3lame": "a.mp3"}[codec]
    if codec:
        encode(path, channels.astype("float32"), codec)
    else:
        soundfile.write(path, channels, RATE)
    decoded = decode_recording({"a": path}, folder, lambda *progress: None)
    segments, tracks = segment_by_channel(decoded, lambda *progress: None, **options)
    return {
        name: [(each.start, each.end) for each in segments if each.speaker == name]
        for name in tracks
    }


def delay(samples, count):
    return np.concatenate([np.zeros(count), samples])[: len(samples)]


def reverberate(samples, rng, seconds):
    """Return what a microphone hears in a room with this reverberation time."""
    times = np.arange(round(seconds * RATE)) / RATE
    tail = rng.normal(size=len(times)) * 10 ** (-3 * times / seconds)
    response = tail * rng.uniform(0.3, 1) / np.linalg.norm(tail)
    response[0] = 1
    return delay(fftconvolve(samples, response)[: len(samples)], rng.integers(60)) / 1.3


def make_agent(rng):
    """Return a track with four lines of one voice, and the start and end of each line."""
    channels, placed = planted(*((0, 2 * n, 2.5) for n in rng.permutation(5)[:4]))
    return channels[:, 0], [row[1:] for row in placed]


def make_call(rng):
    lines = rng.permutation(5)[:3]
    return planted(*((side, 2 * n + side, rng.uniform(0.3, 1)) for n in lines for side in (0, 1)))[
        0
    ]


def make_word(rng, length, start):
    """Return a track with 0.4 s of a second voice, which is 40 dB quieter than the first."""
    track = np.zeros(length)
    word = line(2 * rng.integers(5) + 1)[: round(0.4 * RATE)]
    track[round(start * RATE) :][: len(word)] = 0.01 * word * line(0).std() / word.std()
    return track


def make_hum(rng, length):
    phases = 2 * np.pi * rng.choice([50, 60]) * np.arange(length) / RATE
    return 0.003 * sum(np.sin(n * phases) / n**2 for n in (1, 2, 3, 5))


FAULTS = {
    "nothing": lambda agent, rng: 0,
    "hiss": lambda agent, rng: rng.normal(0, 2e-4, len(agent)),
    "hum": lambda agent, rng: make_hum(rng, len(agent)),
    "offset": lambda agent, rng: rng.choice([-0.05, 0.05]),
    "bleed": lambda agent, rng: rng.uniform(0.01, 0.1) * delay(agent, rng.integers(40)),
    "echo and hiss": lambda agent, rng: (
        0.02 * delay(agent, rng.integers(400, 3200)) + rng.normal(0, 1e-4, len(agent))
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_overlapping", [False, True], ids=["in a gap", "over the agent"])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_quiet_word_makes_a_speaker(tmp_path, fault, is_overlapping, seed):
    rng = np.random.default_rng(seed)
    agent, lines = make_agent(rng)
    start = lines[1][0] + 0.4 if is_overlapping else lines[1][1] + 1
    caller = make_word(rng, len(agent), start) + FAULTS[fault](agent, rng)
    found = segment(tmp_path, np.stack([caller, agent], axis=1))
    assert found.get("Left") == [
        (pytest.approx(start, abs=0.08), pytest.approx(start + 0.4, abs=0.2))
    ]
    assert found["Right"][0][0] == pytest.approx(lines[0][0], abs=0.05)
    assert found["Right"][-1][1] == pytest.approx(lines[-1][1], abs=0.05)


LEAKS = FAULTS | {
    "room": lambda agent, rng: 0.05 * delay(reverberate(agent, rng, 0.4), rng.integers(2000)),
    "distorted": lambda agent, rng: 0.01 * np.tanh(20 * delay(agent, 900)),
    "on and off": lambda agent, rng: 0.05 * delay(agent, 900) * (np.arange(len(agent)) < 9 * RATE),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("leak", LEAKS)
def test_a_channel_with_only_a_leak_or_noise_is_no_speaker(tmp_path, leak, seed):
    rng = np.random.default_rng(seed)
    agent, _ = make_agent(rng)
    channels = np.stack([np.zeros(len(agent)) + LEAKS[leak](agent, rng), agent], axis=1)
    assert segment(tmp_path, channels) == {}
    named = segment(tmp_path, channels, has_channel_per_speaker=True)
    assert (named["Left"], len(named["Right"]) >= 4) == ([], True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("codec", [None, "libopus", "libmp3lame"])
@pytest.mark.parametrize("gain", [1, -1, 0.5, 0.05])
def test_a_copy_of_a_channel_is_mono(tmp_path, gain, codec, seed):
    rng = np.random.default_rng(seed)
    mono = make_call(rng).sum(axis=1)[: 10 * RATE]
    channels = np.stack([mono, gain * delay(mono, seed % 3 * rng.integers(1, 9))], axis=1)
    assert segment(tmp_path, channels, codec) == {}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("reverberation", [0.001, 0.3, 0.8])
@pytest.mark.parametrize("gain", [1, 0.2])
def test_two_microphones_that_hear_everybody_are_mono(tmp_path, gain, reverberation, seed):
    rng = np.random.default_rng(seed)
    voices = make_call(rng).T
    microphones = [
        reverberate(near, rng, reverberation)
        + rng.uniform(0.6, 1) * reverberate(far, rng, reverberation)
        + rng.normal(0, 3e-4, len(near))
        for near, far in (voices, voices[::-1])
    ]
    assert segment(tmp_path, np.stack(microphones, axis=1) * [1, gain]) == {}


@pytest.mark.parametrize("seed", SEEDS)
def test_two_people_who_talk_at_once_throughout_are_two_speakers(tmp_path, seed):
    rng = np.random.default_rng(seed)
    first, second = line(2 * rng.integers(5)), line(2 * rng.integers(5) + 1)
    length = min(len(first), len(second))
    both = np.stack([first[:length], rng.choice([1, 0.02]) * second[:length]], axis=1)
    found = segment(tmp_path, np.pad(both, ((RATE, RATE), (0, 0))))
    assert [spans[0][0] for spans in found.values()] == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize("seed", SEEDS)
def test_bleed_in_both_directions_does_not_erase_a_quiet_side(tmp_path, seed):
    rng = np.random.default_rng(seed)
    clean = make_call(rng)
    leaked = np.stack([delay(side, rng.integers(600)) for side in clean.T[::-1]], axis=1)
    found = segment(tmp_path, (clean + rng.uniform(0.03, 0.2) * leaked) * [0.03, 1])
    for name, spans in segment(tmp_path, clean).items():
        assert np.array(found[name]) == pytest.approx(np.array(spans), abs=0.08)


@pytest.mark.parametrize("offsets", [[0.05], [0.05, 0], [-0.05, 0.05]])
def test_a_dc_offset_is_removed_and_the_speech_is_kept(tmp_path, offsets):
    channels = make_call(np.random.default_rng(0))[:, : len(offsets)]
    soundfile.write(tmp_path / "a.wav", channels + offsets, RATE)
    decoded = decode_recording({"a": tmp_path / "a.wav"}, tmp_path, lambda *progress: None)
    stored = np.stack([decode_audio(track.path) for track in decoded.channels.values()], axis=1)
    assert np.abs(stored - channels).max() < 1e-3


def test_every_real_clip_has_a_speaker_in_each_channel(shared, tmp_path):
    clips = sorted((shared / "data/interruptions").glob("*.wav"))
    found = [segment(tmp_path, soundfile.read(clip)[0]) for clip in clips]
    assert [[name for name in spans if spans[name]] for spans in found] == [["Left", "Right"]] * 7
