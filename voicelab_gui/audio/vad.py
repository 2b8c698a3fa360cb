"""Voice activity detection, which finds the parts of a track that contain speech."""

from collections import deque
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from voicelab_gui.audio.frames import Samples, silence

WINDOW_SAMPLES = 512
_CONTEXT_SAMPLES = 64
MIN_SPEECH_RMS = 10 ** (-45 / 20)
_MAX_BACKGROUND_RMS = 10 ** (-30 / 20)
_BACKGROUND_WINDOWS = 100
# Faint noise is added because Silero can miss a quiet word that follows complete silence,
# especially after loud speech.
_COMFORT_NOISE = 5e-4
_RESET_AFTER_WINDOWS = 16
_SETTLING_WINDOWS = 32
_INITIAL_STATE = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}


class SpeechDetector(Protocol):
    """The interface of a detector that decides which windows of an audio stream contain speech.

    A detector keeps state between calls, so each stream needs its own detector. `name` is stored in
    the call's log.

    Example:
        class LoudnessDetector:
            name = "loudness"

            def detect(self, windows):
                return [bool(level > 0.01) for level in compute_rms(windows)]
    """

    name: str

    def detect(self, windows: Samples) -> list[bool]:
        """Classify the next windows of the stream.

        Args:
            windows: Rows of WINDOW_SAMPLES samples that follow the rows of the previous call.

        Returns:
            For each row, whether it contains speech.
        """


class SileroDetector:
    """A speech detector that uses the Silero neural network.

    It needs Voice Lab's optional `local` dependencies to be installed.
    """

    name = "silero"

    def __init__(self) -> None:
        self._session = _load_silero_session()
        self._state = dict(_INITIAL_STATE)
        self._random = np.random.default_rng(0)
        self._quiet_windows = 0
        self._context = silence(_CONTEXT_SAMPLES)
        self._is_speaking = False

    def detect(self, windows: Samples) -> list[bool]:
        # The model is skipped for complete silence, which would otherwise use most of the CPU time.
        if self._quiet_windows >= _RESET_AFTER_WINDOWS and not np.count_nonzero(windows):
            self._state = dict(_compute_silence_state())
            return [False] * len(windows)
        windows = windows + self._random.normal(0, _COMFORT_NOISE, windows.shape).astype(np.float32)
        # The model expects each window to begin with the last samples of the previous window.
        tails = np.vstack([self._context, windows[:, -_CONTEXT_SAMPLES:]])
        self._context = tails[-1]
        probabilities, self._state["h"], self._state["c"] = self._session.run(
            None, {"input": np.hstack([tails[:-1], windows]), **self._state}
        )
        flags = []
        for probability in probabilities.ravel():
            self._is_speaking = bool(probability > (0.35 if self._is_speaking else 0.5))
            flags.append(self._is_speaking)
            self._quiet_windows = 0 if self._is_speaking else self._quiet_windows + 1
        if self._quiet_windows == _RESET_AFTER_WINDOWS:
            self._state = dict(_INITIAL_STATE)
        return flags


class LevelDetector:
    """A speech detector that treats any audio louder than the background as speech.

    It is used when the optional `local` dependencies, which the neural detector needs, are missing.
    """

    name = "level"

    def __init__(self) -> None:
        self._recent_levels: deque[float] = deque(maxlen=_BACKGROUND_WINDOWS)

    def detect(self, windows: Samples) -> list[bool]:
        flags = []
        for level in compute_rms(windows):
            if level:
                self._recent_levels.append(float(level))
            background = min(*self._recent_levels, _MAX_BACKGROUND_RMS) if level else 0
            flags.append(bool(level > max(MIN_SPEECH_RMS, 2 * background)))
        return flags


def create_speech_detector() -> SpeechDetector:
    """Return the Silero neural speech detector if installed, or else one based on loudness."""
    return SileroDetector() if find_spec("faster_whisper") else LevelDetector()


@cache
def _compute_silence_state() -> dict[str, Samples]:
    """Return the internal state of the Silero speech detector after a long silence."""
    shape = (_SETTLING_WINDOWS, _CONTEXT_SAMPLES + WINDOW_SAMPLES)
    noise = np.random.default_rng(0).normal(0, _COMFORT_NOISE, shape).astype(np.float32)
    _, hidden, cell = _load_silero_session().run(None, {"input": noise, **_INITIAL_STATE})
    return {"h": hidden, "c": cell}


@cache
def _load_silero_session() -> Any:
    import onnxruntime

    # Silero's own package needs PyTorch; faster-whisper ships the same model as ONNX.
    package = find_spec("faster_whisper")
    assert package and package.origin
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        Path(package.origin).parent / "assets" / "silero_vad_v6.onnx",
        options,
        providers=["CPUExecutionProvider"],
    )


def compute_rms(rows: Samples) -> Samples:
    """Return the root mean square level of each row of samples."""
    levels: Samples = np.sqrt(np.mean(np.square(rows), axis=1))
    return levels
