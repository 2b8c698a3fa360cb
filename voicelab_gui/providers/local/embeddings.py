"""Sentence embeddings, on onnxruntime."""

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from voicelab_gui.providers.base import OnProgress
from voicelab_gui.providers.local.catalogue import MODEL_SOURCES, ModelSource
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.local.runtime import create_onnx_session

_MOST_TOKENS = 128


class Embedder:
    def __init__(self, name: str, on_progress: OnProgress) -> None:
        """The embedded model, or a repository on the hub that has the same two files."""
        source, files = (
            MODEL_SOURCES.get(name) or ModelSource(name, "main", 0),
            ["tokenizer.json", "onnx/model.onnx"],
        )
        folder = download_model(name, source.repository, source.revision, files, on_progress)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._session = create_onnx_session(folder / "model.onnx")

    def embed(self, text: str) -> NDArray[np.float32]:
        """Of length one."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
