"""Runs pyannote's segmentation model, which finds when each of up to three speakers is talking."""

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
"""The number of audio samples between the starts of consecutive output frames."""
_FRAME_WINDOW_SAMPLES = 991
"""The number of audio samples that each output frame is computed from."""
# The model's seven classes are silence, each speaker alone, and each pair of speakers.
_SPEAKERS_BY_CLASS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]]
)


class Segmenter:
    """An embedded model that detects who is speaking when. It is downloaded on first use."""

    def __init__(self, on_progress: OnProgress) -> None:
        source = MODEL_SOURCES[SEGMENTATION_MODEL]
        files = ["onnx/model.onnx"]
        folder = download_model(
            SEGMENTATION_MODEL, source.repository, source.revision, files, on_progress
        )
        self._session = _load_session(folder / "model.onnx")

    def predict_speaker_activity(self, audio: Samples) -> Samples:
        """Return the probability that each of three speakers is talking, with one row per frame.

        Each column is a speaker. The same person can get a different column in other audio.
        """
        padding = (_FRAME_WINDOW_SAMPLES - FRAME_STEP_SAMPLES) // 2
        padded = np.pad(audio, (padding, padding + 1))
        [[scores]] = self._session.run(None, {"input_values": padded[None, None]})
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        activity: Samples = weights / weights.sum(axis=1, keepdims=True) @ _SPEAKERS_BY_CLASS
        return activity


@cache
def _load_session(path: Path) -> Any:
    return create_onnx_session(path)
