import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.sound import RATE, quiet, tone
from voicelab_gui.audio.echo_cancellation import EchoCanceller
from voicelab_gui.audio.frames import decode_audio, silence
from voicelab_gui.audio.keypad import make_key_tone
from voicelab_gui.audio.speech_edges import refine_speech_spans
from voicelab_gui.audio.vad import SileroDetector
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.runner.execution.voice_setup import build_impairment
from voicelab_gui.util.files import RESOURCES_DIR


def apply_condition(samples, seed=1, **condition):
    impairment = build_impairment(LineCondition(name="x", **condition), seed)
    impairment.update_speech_level(samples)
    return np.concatenate([impairment(frame) for frame in samples.reshape(-1, 320)])


def decibels(louder, softer):
    return 20 * np.log10(louder.std() / softer.std())


@pytest.mark.parametrize("noise", ["white", "street", "hum", "babble"])
def test_noise_is_as_far_below_the_speech_as_asked(noise):
    samples = np.concatenate([tone(10), quiet(10)]) / 4
    assert decibels(
        samples[: 10 * RATE], apply_condition(samples, noise=noise, snr_db=12) - samples
    ) == pytest.approx(12, abs=0.3)


def test_packet_loss_has_the_requested_rate_and_burst_length():
    lost = ~apply_condition(tone(200), packet_loss=10, burst_ms=80).reshape(-1, 320).any(axis=1)
    assert lost.mean() == pytest.approx(0.1, abs=0.02)
    assert lost.sum() / (np.diff(lost.astype(int)) == 1).sum() == pytest.approx(4, abs=0.6)


def test_volume_telephone_jitter_and_a_second_talker_change_the_audio():
    samples = tone(4) / 4
    assert decibels(apply_condition(samples, volume_db=-20), samples) == pytest.approx(-20, abs=0.1)
    assert decibels(apply_condition(tone(1, 6000), telephone=True), tone(1)) < -30
    assert (
        0.2
        < (apply_condition(samples, jitter_ms=40) != samples).reshape(-1, 320).any(axis=1).mean()
        < 0.45
    )
    assert decibels(
        samples, apply_condition(samples, second_talker=True) - samples
    ) == pytest.approx(12, abs=3)


def test_the_same_seed_gives_the_same_audio_and_another_seed_does_not():
    bad = {"noise": "street", "packet_loss": 5, "jitter_ms": 30}
    first, again, other = (apply_condition(tone(2), seed, **bad) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_a_keypad_key_has_its_two_dtmf_frequencies():
    spectrum = np.abs(np.fft.rfft(make_key_tone("6"), RATE))
    assert (spectrum[:1000].argmax(), 1000 + spectrum[1000:].argmax()) == (770, 1477)


@settings(max_examples=30)
@given(st.integers(0, 511), st.sampled_from([None, 30, 15]))
def test_edges_are_far_finer_than_the_detectors_windows(offset, snr):
    start = 6400 + offset
    samples = np.concatenate([np.zeros(start, "float32"), tone(0.5), quiet(0.4)])
    if snr:
        samples += np.random.default_rng(offset).normal(0, 0.28 * 10 ** (-snr / 20), len(samples))
    [span] = refine_speech_spans(samples, [(start // 512 * 512 + 512, (start + 8000) // 512 * 512)])
    assert span == pytest.approx((start, start + 8000), abs=(0.025 if snr else 0.003) * RATE)


@pytest.mark.parametrize(("late_ms", "gain_db"), [(120, -15), (90, 0), (40, -25)])
def test_an_echo_is_not_detected_as_speech_but_a_person_afterwards_is(late_ms, gain_db):
    lines = [
        decode_audio(RESOURCES_DIR / "audio" / f"line-{number}.ogg") for number in (1, 3, 5, 0)
    ]
    agent = np.concatenate([*lines[:3], silence(16_000)])
    played = np.concatenate([agent, silence(len(lines[3]))])
    heard = np.roll(played, 16 * late_ms) * np.float32(10 ** (gain_db / 20))
    heard[len(agent) :] += lines[3]
    cancel = EchoCanceller(16_000, 0.13)
    starts = range(0, len(played) - 160, 160)
    cleaned = np.concatenate([cancel(heard[i : i + 160], played[i : i + 160]) for i in starts])
    windows = cleaned[: len(cleaned) // 512 * 512].reshape(-1, 512)
    is_speech, split = SileroDetector().detect(windows), len(agent) // 512
    assert not any(is_speech[:split])
    assert sum(is_speech[split:]) > 20
    assert cancel.has_heard_echo


def test_a_faint_word_after_a_long_silence_is_detected_and_faint_noise_is_not():
    word = decode_audio(RESOURCES_DIR / "audio" / "line-1.ogg")[:8192] / 25
    hiss = np.random.default_rng(0).normal(0, 0.003, 512 * 200).astype("float32")
    detector = SileroDetector()
    for _ in range(5):
        assert any(detector.detect(np.concatenate([silence(512 * 200), word]).reshape(-1, 512)))
    assert not any(SileroDetector().detect(hiss.reshape(-1, 512)))
