"""pyannote's segmentation model: which of up to three voices speak in each frame of a clip."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voicelab_gui.audio.frames import Samples
from voicelab_gui.providers.base import OnProgress
from voicelab_gui.providers.local.catalogue import SEGMENTATION, SOURCES
from voicelab_gui.providers.local.fetch import fetch
from voicelab_gui.providers.local.shared import onnx_session

FRAME = 270
"""Samples from one frame to the next."""
_REACH = 991
"""Samples that one frame hears."""
# Its seven classes are nobody, each voice, and each pair.
_VOICES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])


class Segmenter:
    def __init__(self, on_progress: OnProgress) -> None:
        source = SOURCES[SEGMENTATION]
        files = ["onnx/model.onnx"]
        folder = fetch(SEGMENTATION, source.repository, source.revision, files, on_progress)
        self._session = _loaded(folder / "model.onnx")

    def voices(self, sound: Samples) -> Samples:
        """The chance that each voice speaks, for each FRAME. Their order means nothing."""
        padded = np.pad(sound, ((_REACH - FRAME) // 2, (_REACH - FRAME) // 2 + 1))
        [[scores]] = self._session.run(None, {"input_values": padded[None, None]})
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        voices: Samples = chances / chances.sum(axis=1, keepdims=True) @ _VOICES
        return voices


@cache
def _loaded(path: Path) -> Any:
    return onnx_session(path)
