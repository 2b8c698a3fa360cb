"""Computes sentence embeddings with onnxruntime."""

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from voicelab_gui.providers.base import OnProgress
from voicelab_gui.providers.local.catalogue import MODEL_SOURCES, ModelSource
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.local.runtime import create_onnx_session

_MAX_TOKENS = 128


class Embedder:
    """An embedded model that turns a sentence into a vector, for comparing meanings."""

    def __init__(self, name: str, on_progress: OnProgress) -> None:
        """Load the built-in model, or an ONNX model from the Hugging Face repository `name`."""
        source = MODEL_SOURCES.get(name) or ModelSource(name, "main", 0)
        files = ["tokenizer.json", "onnx/model.onnx"]
        folder = download_model(name, source.repository, source.revision, files, on_progress)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._session = create_onnx_session(folder / "model.onnx")

    def embed(self, text: str) -> NDArray[np.float32]:
        """Return the embedding of a text, as a vector of unit length."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        available = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {node.name: available[node.name] for node in self._session.get_inputs()}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
