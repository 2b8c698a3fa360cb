"""Tests that typing, music, ringing and beeps are not taken for speech, live or recorded."""

import asyncio
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.project import voicelab
from tests.support.recordings import line
from tests.support.sound import RATE, SteppedClock, quiet, tone
from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.audio import vad
from voicelab_gui.audio.codecs import TelephoneCodec
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.audio.other_sounds import exclude_speech
from voicelab_gui.audio.speech_edges import refine_speech_spans
from voicelab_gui.audio.vad import GlideDetector, SileroDetector
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.speaker_state import SpeakerConfig
from voicelab_gui.call.turn_detector import TurnDetector
from voicelab_gui.call.voice_line import VoiceLine
from voicelab_gui.core.record import CallRecord
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_other_sounds, find_speech
from voicelab_gui.util.threads import cancel_and_wait

HOLD_MUSIC = Path("/usr/share/asterisk/moh/macroform-cold_day.wav")
with_each_detector = pytest.mark.parametrize("detector", [SileroDetector, GlideDetector])


def typing(seconds):
    random, sound = np.random.default_rng(0), quiet(seconds)
    for start in np.arange(0, seconds - 0.06, 0.13) + 0.02:
        click = random.normal(0, 0.15, 480) * np.exp(-np.arange(480) / 90)
        sound[round((start + random.uniform(-0.02, 0.01)) * RATE) :][:480] += click
    return sound


def tune(seconds):
    notes = [
        sum(tone(0.25, pitch * harmonic) / (4 * harmonic) for harmonic in range(1, 7))
        * np.linspace(1, 0.3, RATE // 4, dtype="float32")
        for pitch in (262, 330, 392, 294, 220, 349)
    ]
    return np.resize(np.concatenate(notes), round(seconds * RATE))


def ringing(seconds):
    return (tone(seconds, 440) + tone(seconds, 480)) / 4


def beeps(seconds):
    return np.resize(np.concatenate([tone(0.2, 1000) / 2, quiet(0.2)]), round(seconds * RATE))


def ambience(seconds):
    noise = np.random.default_rng(0).normal(0, 0.01, round(seconds * RATE))
    return np.convolve(noise, np.ones(8), "same").astype("float32")


def hold_music(seconds):
    if not HOLD_MUSIC.exists():
        pytest.skip("Debian's asterisk-moh-opsound-wav package is not installed.")
    return decode_audio(HOLD_MUSIC)[30 * RATE :][: round(seconds * RATE)]


def join(*parts):
    return np.concatenate(parts).astype("float32")


def through_telephone(audio):
    codec = TelephoneCodec()
    return codec.decode(codec.encode(audio))


def hear_live(audio, detector):
    turns, speech, sounds = TurnDetector(detector()), [], []
    for frame in audio[: len(audio) // 320 * 320].reshape(-1, 320):
        turns.receive(frame, frame)
        if turns.pending_windows:
            for _ in turns.process_windows(treat_sound_as_speech=False):
                if turns.seconds_quiet >= 1 and (turn := turns.take_speech()):
                    speech += turn.spans
        sounds += turns.take_sounds()
    assert turns.speech_start_s is None
    return speech, sounds + turns.take_sounds(flush=True)


@pytest.fixture(params=["live", "recorded"])
def hear(request, tmp_path):
    """Return a function that finds the speech and the other sounds in audio."""

    def hear_recorded(audio, detector):
        soundfile.write(tmp_path / "track.wav", audio, RATE)
        track = RecordingTrack(tmp_path / "track.wav", len(audio))
        speech = find_speech(track, detector, lambda fraction: None)
        return speech, find_other_sounds(track, speech)

    return hear_live if request.param == "live" else hear_recorded


@with_each_detector
@pytest.mark.parametrize("sound", [typing, tune, ringing, beeps, ambience, hold_music])
def test_a_sound_before_the_answer_is_reported_and_is_not_its_start(hear, detector, sound):
    for gap, send in ((0.3, through_telephone), (0, join)):
        audio = send(join(quiet(1 - gap), sound(2), quiet(gap), line(1), quiet(1.5)))
        speech, sounds = hear(audio, detector)
        assert speech[0][0] == pytest.approx(3, abs=0.04)
        assert sounds == [pytest.approx((1 - gap, 3 - gap), abs=0.22)]


@pytest.mark.parametrize("sound", [typing, tune, ambience, hold_music])
def test_a_quiet_sound_under_the_answer_moves_neither_of_its_edges(hear, sound):
    audio = join(quiet(2), line(3), quiet(2))
    background = sound(len(audio) / RATE)
    speech, _ = hear(audio + background * (0.008 / background.std()), SileroDetector)
    # A click that ends just before a word sounds like its first consonant, and adds its length.
    assert speech[0][0] == pytest.approx(2, abs=0.05 if sound is typing else 0.04)
    assert speech[-1][1] == pytest.approx(2 + len(line(3)) / RATE, abs=0.15)


def softly_started_line():
    """Return a line that begins with 120 ms of a faint hum, as a voiced consonant does."""
    return join(tone(0.12, 190) * np.abs(line(1)).max() / 12, line(1))


@pytest.mark.parametrize("gap", [0, 0.06])
@pytest.mark.parametrize("sound", [ringing, tune, hold_music])
def test_an_answer_that_starts_more_softly_than_the_sound_before_it_is_not_late(sound, gap):
    audio = join(quiet(1 - gap), sound(1), quiet(gap), softly_started_line(), quiet(1))
    spans = refine_speech_spans(audio, [(round(2.13 * RATE), len(audio) - RATE)])
    assert spans[0][0] / RATE == pytest.approx(2, abs=0.04)


def test_a_soft_start_is_found_in_hiss():
    audio = join(quiet(1), softly_started_line(), quiet(1))
    audio += np.random.default_rng(0).normal(0, 0.01, len(audio))
    spans = refine_speech_spans(audio, [(round(1.13 * RATE), len(audio) - RATE)])
    assert spans[0][0] / RATE == pytest.approx(1, abs=0.02)


def test_a_brief_tone_that_runs_into_the_answer_is_not_its_start():
    audio = join(quiet(1), tone(0.07, 425) / 2, line(1), quiet(1))
    spans = refine_speech_spans(audio, [(round(1.08 * RATE), len(audio) - RATE)])
    assert spans[0][0] / RATE == pytest.approx(1.07, abs=0.02)


@with_each_detector
def test_music_in_the_middle_of_a_reply_is_a_pause(hear, detector):
    filler_end = 1 + len(line(1)) / RATE
    audio = join(quiet(1), line(1), quiet(0.2), tune(3), quiet(0.2), line(3), quiet(1.5))
    speech, sounds = hear(audio, detector)
    assert max(end for start, end in speech if start < filler_end + 3) == pytest.approx(
        filler_end, abs=0.04
    )
    assert min(start for start, _ in speech if start > filler_end) == pytest.approx(
        filler_end + 3.4, abs=0.04
    )
    assert sounds == [pytest.approx((filler_end + 0.2, filler_end + 3.2), abs=0.05)]


@with_each_detector
@pytest.mark.parametrize(("peak", "offset"), [(0.3, 0), (10 ** (-44 / 20), 0), (0.3, 0.05)])
def test_a_short_word_is_found_when_loud_or_quiet_or_offset(hear, detector, peak, offset):
    word = line(1)[: round(0.35 * RATE)]
    audio = join(quiet(2), word * peak / np.abs(word).max(), quiet(1.5)) + np.float32(offset)
    speech, _ = hear(audio, detector)
    assert (speech[0][0], speech[-1][1]) == pytest.approx((2, 2.35), abs=0.02)


@pytest.mark.parametrize(("middle", "is_speech"), [(line(3)[:20_000], True), (tune(1.25), False)])
def test_an_undetected_phrase_between_two_others_is_speech_but_a_tune_is_not(middle, is_speech):
    audio = join(quiet(1), line(1)[:RATE], middle, line(5)[:RATE], quiet(1))
    spans = refine_speech_spans(audio, [(RATE, 2 * RATE), (52_000, 68_000)])
    assert any(start < 42_000 < end for start, end in spans) == is_speech


def test_a_sound_that_lasts_to_the_end_of_the_call_is_reported_once():
    speech, sounds = hear_live(join(quiet(1), ringing(1), quiet(3), typing(2)), SileroDetector)
    assert speech == []
    assert sounds == [pytest.approx((1, 2), abs=0.04), pytest.approx((5, 7), abs=0.15)]


def test_nearby_sounds_are_joined_but_not_across_speech():
    sounds = exclude_speech([(0, 0.1), (0.5, 1.5), (1.6, 2), (5, 5.03)], [(1, 1.2)])
    assert sounds == [pytest.approx((0, 0.95)), pytest.approx((1.35, 2))]


def test_without_the_local_extra_speech_is_found_by_its_pitch(monkeypatch):
    monkeypatch.setattr(vad, "find_spec", lambda name: None)
    assert vad.create_speech_detector().name == "glide"


@pytest.mark.parametrize("sound", [typing, tune, ringing])
def test_a_live_call_waits_through_a_sound_and_times_the_answer(tmp_path, sound):
    asked = 0.5 + len(line(0)) / RATE
    reply = join(quiet(asked + 0.4), sound(2.4), quiet(0.2), line(1))

    async def call():
        clock = SteppedClock()
        log = CallLog(clock, lambda event: None)
        configs = {
            speaker: SpeakerConfig(tmp_path / f"{speaker}.wav", SileroDetector(), None, None)
            for speaker in ("caller", "agent")
        }
        voice_line = VoiceLine(log, "caller", None, configs)
        log.start_clock()
        running = asyncio.create_task(voice_line.run())
        voice_line.play("caller", join(quiet(0.5), line(0)))
        voice_line.play("agent", reply)
        for step in range(round(100 * (len(reply) / RATE + 3))):
            await clock.advance_to(step / 100)
        await cancel_and_wait(running)
        return CallRecord(log.events)

    record = asyncio.run(call())
    assert [turn.speaker for turn in record.turns] == ["caller", "agent"]
    assert [each.latency_ms for each in find_replies(record)] == [pytest.approx(3000, abs=40)]
    assert [
        (event.speaker, event.start, event.end)
        for event in record.events
        if event.kind == "sound_heard"
    ] == [("agent", pytest.approx(asked + 0.4, abs=0.1), pytest.approx(asked + 2.8, abs=0.15))]


def test_analyze_times_each_answer_after_a_sound(tmp_path):
    caller, agent = [quiet(0.5)], [quiet(0.5)]
    for number, sound in enumerate([typing, tune, ringing]):
        question = line(2 * number)
        reply = join(quiet(0.4), sound(2.4), quiet(0.2), line(2 * number + 1), quiet(0.8))
        caller += [question, 0 * reply]
        agent += [0 * question, reply]
    soundfile.write(tmp_path / "call.wav", np.stack([join(*caller), join(*agent)], axis=1), RATE)
    arguments = "analyze", "call.wav", "--agent", "right", "--no-transcript", "--json"
    found = json.loads(voicelab(*arguments, cwd=tmp_path).stdout)
    assert [reply["latency_ms"] for reply in found["replies"]] == pytest.approx([3000] * 3, abs=40)
    assert [sound["speaker"] for sound in found["sounds"]] == ["Right"] * 3
