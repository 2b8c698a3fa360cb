"""Finding speech in a track."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from voicelab_gui.audio.frames import Samples, silence

WINDOW_SAMPLES = 512
_CONTEXT_SAMPLES = 64
_EDGE_SAMPLES = 40
_QUIETEST_SPEECH = 10 ** (-45 / 20)


class SpeechDetector(Protocol):
    name: str

    def detect(self, windows: Samples) -> list[bool]:
        """For each row of WINDOW_SAMPLES, whether it is speech. Rows continue the last ones."""


class SileroDetector:
    name = "silero"

    def __init__(self) -> None:
        self._session = _silero_session()
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._context = silence(_CONTEXT_SAMPLES)
        self._speaking = False

    def detect(self, windows: Samples) -> list[bool]:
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
        return flags


class LevelDetector:
    """For installs without the `local` extra. Any loud sound counts as speech."""

    name = "level"

    def detect(self, windows: Samples) -> list[bool]:
        return [bool(level > _QUIETEST_SPEECH) for level in _levels(windows)]


def best_detector() -> SpeechDetector:
    return SileroDetector() if find_spec("faster_whisper") else LevelDetector()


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


def speech_edges(utterance: Samples) -> tuple[int, int]:
    """Where the sound in a padded utterance begins and ends, to 2.5 ms, in samples."""
    whole = len(utterance) - len(utterance) % _EDGE_SAMPLES
    levels = _levels(utterance[:whole].reshape(-1, _EDGE_SAMPLES))
    if not len(levels) or not levels.any():
        return 0, len(utterance)
    background = min(3 * float(np.percentile(levels, 5)), float(levels.max()) / 4)
    audible = np.flatnonzero(levels > max(background, levels.max() / 50))
    return int(audible[0]) * _EDGE_SAMPLES, (int(audible[-1]) + 1) * _EDGE_SAMPLES


def _levels(rows: Samples) -> Samples:
    levels: Samples = np.sqrt(np.mean(np.square(rows), axis=1))
    return levels
