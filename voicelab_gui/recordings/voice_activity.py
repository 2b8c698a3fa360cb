"""Runs the segmentation model on overlapping windows of a mono track, and combines the results.

A window is about 10 s of audio, and the model gives a result for each frame of 17 ms in it. The
model numbers the voices anew in each window. So the results say how many people are speaking, and
whether two moments in one window have the same voice, but not whose voice that is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import grey_closing, maximum_filter1d, minimum_filter1d, uniform_filter1d
from scipy.signal import butter, sosfilt

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES, Segmenter
from voicelab_gui.recordings.speech_detection import RecordingTrack

FRAMES_PER_SECOND = SAMPLE_RATE / FRAME_STEP_SAMPLES
_WINDOW_FRAMES = 594
_HOP_FRAMES = _WINDOW_FRAMES // 4
_GAIN_SMOOTHING_FRAMES = 35
_MAX_GAIN = 10
_HIGH_PASS = butter(2, 100, "highpass", fs=SAMPLE_RATE, output="sos")
_SETTLING_SAMPLES = 800
_SYLLABLE_FRAMES = 41
_PHRASE_FRAMES = 121
_MIN_PAUSE_FRAMES = 7
_MAX_DB_BELOW_SYLLABLE = 35
_MIN_DB_ABOVE_NOISE = 3
_AUDIBLE_DB_BELOW_PHRASE = 15
"""A frame within this many decibels of the loudest one nearby is audible, even in loud noise."""


@dataclass(frozen=True)
class Window:
    """The segmentation model's result for about 10 s of a track."""

    start: int
    """The number of the window's first frame."""
    activity: Samples
    """The probability that each of three voices is speaking, with a row for each frame."""

    @property
    def frames(self) -> slice:
        return slice(self.start, self.start + len(self.activity))

    @property
    def weights(self) -> NDArray[np.float64]:
        """How much each frame counts in an average. The model is least reliable at the edges."""
        return np.hamming(len(self.activity))


def segment_windows(
    track: RecordingTrack, model: Segmenter, on_progress: Callable[[float], None]
) -> list[Window]:
    """Return the model's results for overlapping windows that cover the track, in time order.

    The model runs twice on each window, so the list has two results for each. The first run gets
    the original audio, in which loudness helps to tell voices apart. The second gets the audio with
    its quiet passages amplified, so that a quiet voice is not missed beside a loud one.
    """
    frame_count = -(-track.sample_count // FRAME_STEP_SAMPLES)
    last_start = max(0, frame_count - _WINDOW_FRAMES)
    windows = []
    for start in (*range(0, last_start, _HOP_FRAMES), last_start):
        audio = track.read(start * FRAME_STEP_SAMPLES, _WINDOW_FRAMES * FRAME_STEP_SAMPLES)
        for version in (audio, _amplify_quiet_passages(audio)):
            activity = model.predict_speaker_activity(version)
            windows.append(Window(start, activity[: frame_count - start].astype(np.float32)))
        on_progress(windows[-1].frames.stop / frame_count)
    return windows


def average_windows(
    windows: list[Window], measure: Callable[[Window], NDArray[np.floating]]
) -> NDArray[np.float64]:
    """Return the weighted mean of `measure` over the windows that contain each frame.

    `measure` returns one value, or one row of values, for each frame of a window.
    """
    weights = np.zeros(windows[-1].frames.stop)
    totals = np.zeros((len(weights), *measure(windows[0]).shape[1:]))
    for window in windows:
        totals[window.frames] += (measure(window).T * window.weights).T
        weights[window.frames] += window.weights
    means: NDArray[np.float64] = (totals.T / weights).T
    return means


def read_without_rumble(track: RecordingTrack, start: int, frame_count: int) -> Samples:
    """Return `frame_count` frames of audio from frame `start`, without any sound below 100 Hz."""
    audio = track.read(
        start * FRAME_STEP_SAMPLES - _SETTLING_SAMPLES,
        frame_count * FRAME_STEP_SAMPLES + _SETTLING_SAMPLES,
    )
    filtered: Samples = sosfilt(_HIGH_PASS, audio)[_SETTLING_SAMPLES:].astype(np.float32)
    return filtered


def find_audible_frames(track: RecordingTrack, frame_count: int) -> NDArray[np.bool_]:
    """Return whether each frame is loud enough to be speech.

    The model starts speech a little early, ends it a little late, and continues it through pauses.
    Leaving out the inaudible frames corrects that.
    """
    blocks = (
        read_without_rumble(track, start, _WINDOW_FRAMES)
        for start in range(0, frame_count, _WINDOW_FRAMES)
    )
    levels = np.concatenate([block.reshape(_WINDOW_FRAMES, -1).std(axis=1) for block in blocks])
    decibels = 20 * np.log10(levels[:frame_count] + 1e-7)
    noise = minimum_filter1d(uniform_filter1d(decibels, 5), _WINDOW_FRAMES)
    noise_limit = np.minimum(
        noise + _MIN_DB_ABOVE_NOISE,
        maximum_filter1d(decibels, _PHRASE_FRAMES) - _AUDIBLE_DB_BELOW_PHRASE,
    )
    syllable_limit = maximum_filter1d(decibels, _SYLLABLE_FRAMES) - _MAX_DB_BELOW_SYLLABLE
    is_audible: NDArray[np.bool_] = grey_closing(
        decibels > np.maximum(noise_limit, syllable_limit), _MIN_PAUSE_FRAMES
    )
    return is_audible


def _amplify_quiet_passages(audio: Samples) -> Samples:
    """Return the audio with its quiet passages amplified by up to 20 dB more than its loudest."""
    levels = audio.reshape(-1, FRAME_STEP_SAMPLES).std(axis=1)
    levels = maximum_filter1d(levels, _GAIN_SMOOTHING_FRAMES)
    levels = uniform_filter1d(levels, _GAIN_SMOOTHING_FRAMES)
    gains = 0.2 / np.maximum(levels, max(levels.max() / _MAX_GAIN, 1e-6))
    centres = (np.arange(len(gains)) + 0.5) * FRAME_STEP_SAMPLES
    sample_gains = np.interp(np.arange(len(audio)), centres, gains).astype(np.float32)
    amplified: Samples = (audio - audio.mean()) * sample_gains
    return amplified
