"""pyannote's segmentation model: which of up to three voices speak in each frame of a clip."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voicelab_gui.audio.frames import Samples
from voicelab_gui.providers.base import OnProgress
from voicelab_gui.providers.local.catalogue import MODEL_SOURCES, SEGMENTATION_MODEL
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.local.runtime import create_onnx_session

FRAME_STEP_SAMPLES = 270
"""Samples from one frame to the next."""
_REACH = 991
"""Samples that one frame hears."""
# Its seven classes are nobody, each voice, and each pair.
_VOICES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])


class Segmenter:
    def __init__(self, on_progress: OnProgress) -> None:
        source = MODEL_SOURCES[SEGMENTATION_MODEL]
        files = ["onnx/model.onnx"]
        folder = download_model(
            SEGMENTATION_MODEL, source.repository, source.revision, files, on_progress
        )
        self._session = _loaded(folder / "model.onnx")

    def predict_speaker_activity(self, sound: Samples) -> Samples:
        """The chance that each voice speaks, for each FRAME. Their order means nothing."""
        padded = np.pad(
            sound, ((_REACH - FRAME_STEP_SAMPLES) // 2, (_REACH - FRAME_STEP_SAMPLES) // 2 + 1)
        )
        [[scores]] = self._session.run(None, {"input_values": padded[None, None]})
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        voices: Samples = chances / chances.sum(axis=1, keepdims=True) @ _VOICES
        return voices


@cache
def _loaded(path: Path) -> Any:
    return create_onnx_session(path)
