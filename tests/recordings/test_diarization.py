"""Tests local diarization with a fake segmentation model that identifies voices by pitch."""

import numpy as np
import pytest
import soundfile

from tests.support.recordings import planted
from tests.support.sound import RATE, quiet, tone
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES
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


@pytest.mark.parametrize("speaker_count", [None, 2])
def test_each_speaker_keeps_one_name_across_the_models_windows(tmp_path, speaker_count):
    turns = [part for pitch in [300, 1200] * 4 for part in (tone(2, pitch), quiet(1))]
    audio = np.concatenate(turns)
    soundfile.write(path := tmp_path / "mono.wav", audio, RATE)
    track = RecordingTrack(path, len(audio))
    segments = diarize(track, PitchSegmenter(), speaker_count, lambda fraction: None).segments
    segments.sort(key=lambda segment: segment.start)
    assert [segment.speaker for segment in segments] == ["Speaker 1", "Speaker 2"] * 4
    assert [segment.start for segment in segments] == pytest.approx(range(0, 24, 3), abs=0.05)


@pytest.mark.embedded
def test_mono_keeps_its_speakers_through_a_long_call(analyse, tmp_path):
    rng = np.random.default_rng(0)
    lines = [n for _ in range(6) for n in rng.permutation(10)]
    channels, placed = planted(*((n % 2, n, rng.uniform(0.6, 1.2)) for n in lines))
    soundfile.write(tmp_path / "a.wav", channels.sum(axis=1), RATE)
    analysis = analyse(tmp_path / "a.wav")
    assert (analysis.method, len(analysis.speakers)) == ("local", 2)
    right = [
        [
            segment.speaker
            for segment in analysis.segments
            if segment.start < (start + end) / 2 < segment.end
        ]
        == [analysis.speakers[int(channel != placed[0][0])]]
        for channel, start, end in placed
    ]
    assert np.mean(right) > 0.9
