"""Tests of echo cancellation in simulated rooms, with the real canceller and speech detector."""

import numpy as np
import pytest

from tests.support.recordings import line
from tests.support.rooms import play_in_room
from tests.support.sound import RATE, quiet
from voicelab_gui.audio.echo_cancellation import LOOKAHEAD_S, EchoCanceller
from voicelab_gui.audio.vad import SileroDetector

DELAY_S = 0.12


def make_playback():
    """Return three lines of the agent's speech, and the sample at which the last line ends."""
    played = np.concatenate([line(1), quiet(1.5), line(3), quiet(1.5), line(5), quiet(2)])
    return played, len(played) - 2 * RATE


def cancel_echo(heard, played):
    """Return the canceller's output, aligned with its input."""
    cancel = EchoCanceller(RATE, DELAY_S)
    starts = range(0, len(played) - 160, 160)
    cleaned = np.concatenate([cancel(heard[i : i + 160], played[i : i + 160]) for i in starts])
    return cleaned[round(LOOKAHEAD_S * RATE) :]


def detect_speech(samples):
    return np.array(SileroDetector().detect(samples[: len(samples) // 512 * 512].reshape(-1, 512)))


@pytest.mark.parametrize(("reverberation_s", "gain_db"), [(0.6, 0), (0.6, -12), (1.0, -6)])
def test_reverberation_is_not_detected_as_speech(reverberation_s, gain_db):
    played, _ = make_playback()
    heard = play_in_room(played, np.random.default_rng(0), reverberation_s, DELAY_S, gain_db)
    assert not detect_speech(cancel_echo(heard, played)).any()


@pytest.mark.parametrize("gain_db", [-12, -120], ids=["loudspeakers", "headphones"])
@pytest.mark.parametrize("gap_s", [-0.8, 0.05], ids=["over the agent", "right after the agent"])
def test_a_person_is_heard_from_the_start_of_their_first_word(gap_s, gain_db):
    played, end = make_playback()
    heard = play_in_room(played, np.random.default_rng(1), 0.6, DELAY_S, gain_db)
    start, person = end + round((DELAY_S + gap_s) * RATE), line(0)[:RATE]
    heard[start : start + RATE] += person
    cleaned = cancel_echo(heard, played)
    is_speech = detect_speech(cleaned)
    alone = detect_speech(np.pad(person, (start, 0)))
    assert (is_speech.argmax() - alone.argmax()) * 512 / RATE == pytest.approx(0, abs=0.15)
    assert is_speech.sum() * 512 / RATE > 0.8
    assert cleaned[start : start + 1600].std() > 0.5 * person[:1600].std()


def test_loudspeakers_that_are_turned_on_late_let_only_a_moment_of_echo_through():
    played, _ = make_playback()
    heard = play_in_room(played, np.random.default_rng(2), 0.4, DELAY_S, -12)
    heard[: len(line(1)) + RATE] = 0
    assert detect_speech(cancel_echo(heard, played)).sum() * 512 / RATE < 0.3
