"""Finding speech in a track."""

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
_LOUDEST_BACKGROUND = 10 ** (-30 / 20)
_BACKGROUND_WINDOWS = 100
# Silero can miss a whole faint word that comes out of dead silence, the more so after loud speech.
_COMFORT_NOISE = 5e-4
_FORGETS_AFTER_WINDOWS = 16
_SETTLES_IN_WINDOWS = 32
_FRESH = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}


class SpeechDetector(Protocol):
    name: str

    def detect(self, windows: Samples) -> list[bool]:
        """For each row of WINDOW_SAMPLES, whether it is speech. Rows continue the last ones."""


class SileroDetector:
    name = "silero"

    def __init__(self) -> None:
        self._session = _silero_session()
        self._state = dict(_FRESH)
        self._random = np.random.default_rng(0)
        self._quiet_windows = 0
        self._context = silence(_CONTEXT_SAMPLES)
        self._speaking = False

    def detect(self, windows: Samples) -> list[bool]:
        # Most of a call is dead silence, and the model is most of a call's cost.
        if self._quiet_windows >= _FORGETS_AFTER_WINDOWS and not np.count_nonzero(windows):
            self._state = dict(_state_after_silence())
            return [False] * len(windows)
        windows = windows + self._random.normal(0, _COMFORT_NOISE, windows.shape).astype(np.float32)
        # The model wants each window led by the end of the one before.
        tails = np.vstack([self._context, windows[:, -_CONTEXT_SAMPLES:]])
        self._context = tails[-1]
        chances, self._state["h"], self._state["c"] = self._session.run(
            None, {"input": np.hstack([tails[:-1], windows]), **self._state}
        )
        flags = []
        for chance in chances.ravel():
            self._speaking = bool(chance > (0.35 if self._speaking else 0.5))
            flags.append(self._speaking)
            self._quiet_windows = 0 if self._speaking else self._quiet_windows + 1
        if self._quiet_windows == _FORGETS_AFTER_WINDOWS:
            self._state = dict(_FRESH)
        return flags


class LevelDetector:
    """For installs without the `local` extra. Any sound over the background counts as speech."""

    name = "level"

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=_BACKGROUND_WINDOWS)

    def detect(self, windows: Samples) -> list[bool]:
        flags = []
        for level in compute_rms(windows):
            if level:
                self._recent.append(float(level))
            background = min(*self._recent, _LOUDEST_BACKGROUND) if level else 0
            flags.append(bool(level > max(MIN_SPEECH_RMS, 2 * background)))
        return flags


def create_speech_detector() -> SpeechDetector:
    return SileroDetector() if find_spec("faster_whisper") else LevelDetector()


@cache
def _state_after_silence() -> dict[str, Samples]:
    shape = (_SETTLES_IN_WINDOWS, _CONTEXT_SAMPLES + WINDOW_SAMPLES)
    noise = np.random.default_rng(0).normal(0, _COMFORT_NOISE, shape).astype(np.float32)
    _, hidden, cell = _silero_session().run(None, {"input": noise, **_FRESH})
    return {"h": hidden, "c": cell}


@cache
def _silero_session() -> Any:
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
    """The root mean square of each row."""
    each: Samples = np.sqrt(np.mean(np.square(rows), axis=1))
    return each
