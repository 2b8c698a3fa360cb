"""Tests how the speakers of a mono recording are told apart, and how sure the result is."""

import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from tests.support.conversation import score
from tests.support.recordings import CALL, EVA_DEMO_TURNS, line, planted
from tests.support.sound import RATE, quiet, tone
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES, Segmenter
from voicelab_gui.providers.local.speaker_embeddings import embed_voices
from voicelab_gui.recordings.local_diarization import diarize
from voicelab_gui.recordings.speech_detection import RecordingTrack


class PitchSegmenter:
    """Like the real model, this numbers the voices differently from one clip to the next."""

    def __init__(self):
        self.clip_count = 0

    def predict_speaker_activity(self, audio):
        self.clip_count += 1
        frames = audio[: len(audio) // FRAME_STEP_SAMPLES * FRAME_STEP_SAMPLES]
        frames = frames.reshape(-1, FRAME_STEP_SAMPLES)
        is_audible = np.abs(frames).max(axis=1) > 0.1
        is_high = np.abs(np.fft.rfft(frames)).argmax(axis=1) > 10
        voices = [is_audible & is_high, is_audible & ~is_high, np.zeros(len(frames))]
        return np.roll(np.stack(voices, axis=1), self.clip_count, axis=1).astype("float32")


@pytest.fixture
def split(tmp_path):
    """Return a function that diarizes samples, with the embedded model unless given another."""

    def run(audio, speakers=None, model=None):
        soundfile.write(path := tmp_path / "mono.wav", audio, RATE)
        model = model or Segmenter(lambda *_: None)
        return diarize(RecordingTrack(path, len(audio)), model, speakers, lambda fraction: None)

    return run


def list_speakers_at(segments, time):
    return [segment.speaker for segment in segments if segment.start < time < segment.end]


@pytest.mark.parametrize("speaker_count", [None, 2])
def test_each_speaker_keeps_one_name_across_the_models_windows(split, speaker_count):
    turns = [part for pitch in [300, 1200] * 4 for part in (tone(2, pitch), quiet(1))]
    segments = split(np.concatenate(turns), speaker_count, PitchSegmenter()).segments
    segments.sort(key=lambda segment: segment.start)
    assert [segment.speaker for segment in segments] == ["Speaker 1", "Speaker 2"] * 4
    assert [segment.start for segment in segments] == pytest.approx(range(0, 24, 3), abs=0.05)


@pytest.mark.parametrize(
    ("audio", "speaker_count", "reason"),
    [
        (quiet(2), None, "Nobody speaks alone"),
        (tone(0.01), None, "Nobody speaks alone"),
        (tone(0.5), 2, "Only one voice"),
        (np.concatenate([tone(1, 300), quiet(1), tone(1, 1200)]), 3, "Only 2 of the 3"),
    ],
    ids=["silence", "a click", "one word", "two words"],
)
def test_too_little_speech_for_the_speakers_is_unsure(split, audio, speaker_count, reason):
    result = split(audio, speaker_count, PitchSegmenter())
    assert (result.is_unsure, result.confidence) == (True, 0)
    assert reason in result.unsure_reason


def test_a_clips_nearest_embedding_has_the_same_voice_at_any_level():
    embeddings = embed_voices([line(number) / 2**number for number in range(10)])
    nearest = (embeddings @ embeddings.T - np.eye(10)).argmax(axis=1)
    assert list(nearest % 2) == [0, 1] * 5


@pytest.mark.embedded
def test_mono_keeps_its_speakers_through_a_long_call(analyse, tmp_path):
    rng = np.random.default_rng(0)
    lines = [n for _ in range(3) for n in rng.permutation(10)]
    channels, placed = planted(*((n % 2, n, rng.uniform(0.6, 1.2)) for n in lines))
    soundfile.write(tmp_path / "a.wav", channels.sum(axis=1), RATE)
    analysis = analyse(tmp_path / "a.wav")
    assert (analysis.method, len(analysis.speakers)) == ("local", 2)
    assert [list_speakers_at(analysis.segments, (start + end) / 2) for _, start, end in placed] == [
        [analysis.speakers[int(channel != placed[0][0])]] for channel, _, _ in placed
    ]


@pytest.mark.embedded
def test_a_faint_caller_on_a_telephone_line_is_told_apart(split):
    channels, placed = planted(*CALL)
    telephone = butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
    result = split(sosfilt(telephone, channels @ [0.1, 1]))
    assert not result.is_unsure
    assert [list_speakers_at(result.segments, (start + end) / 2) for _, start, end in placed] == [
        [f"Speaker {channel + 1}"] for channel, _, _ in placed
    ]


@pytest.mark.embedded
@pytest.mark.parametrize("speaker_count", [None, 2])
def test_two_speakers_with_the_same_voice_are_unsure(split, speaker_count):
    channels, _ = planted(*((turn % 2, 2 * turn, 0.7) for turn in range(5)))
    assert split(channels.sum(axis=1), speaker_count).is_unsure


@pytest.mark.embedded
def test_an_unsure_split_makes_the_scores_that_depend_on_it_errors(analyse, tmp_path):
    channels, _ = planted(*((turn % 2, 2 * turn, 0.7) for turn in range(5)))
    soundfile.write(tmp_path / "a.wav", channels.sum(axis=1), RATE)
    analyse(tmp_path / "a.wav", speakers=2)
    result = next(analyse.folder.load_results())
    scores = result.verdict.scores["Pauses"], score(result.record, "latency", max_ms=5000)
    assert result.verdict.outcome == "error"
    assert all("not certain who spoke when" in each.reason for each in scores)


@pytest.mark.embedded
def test_a_real_agents_call_changes_speaker_only_between_turns(split, shared):
    result = split(decode_audio(shared / "data/eva/demo/audio_mixed.mp3"))
    assert not result.is_unsure
    speakers_by_turn = [
        {each.speaker for each in result.segments if each.start < end and each.end > start}
        for start, end in EVA_DEMO_TURNS
    ]
    assert speakers_by_turn == [{"Speaker 1"}, {"Speaker 2"}] * 8
