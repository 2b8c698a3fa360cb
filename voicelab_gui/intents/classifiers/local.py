"""The intent whose examples are nearest in meaning."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, HIDDEN, ExistingFile
from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.classifiers.base import (
    AMBIGUOUS,
    Classifier,
    ClassifyFunction,
    Prediction,
)
from voicelab_gui.intents.results import is_out_of_scope
from voicelab_gui.intents.set_files import load_set
from voicelab_gui.providers.local.catalogue import EMBEDDING_MODEL
from voicelab_gui.providers.pool import LOCAL_INSTALL_HINT, ModelPool, is_local_extra_installed
from voicelab_gui.util.threads import run_in_thread

_SHARPNESS = 20
"""The scale that these models' similarities are trained at."""


class LocalClassifier(Classifier, title="Learnt from examples"):
    """Sentence embeddings on this machine. A few examples of each intent will do."""

    type: Literal["local"] = Field("local", json_schema_extra=HIDDEN)
    examples: ExistingFile = Field(
        title="Examples", description="A test set of its own, with other utterances than you test."
    )
    least_similarity: float = Field(
        0.35,
        ge=0,
        le=1,
        title="Least similarity",
        description="What is less like every intent than this is ambiguous.",
    )
    model: str = Field(
        EMBEDDING_MODEL,
        pattern=r"^\w[\w.-]*/\w[\w.-]*$",
        title="Model",
        description="The default knows English. Or a hub repository with onnx/model.onnx.",
        json_schema_extra=ADVANCED,
    )

    @asynccontextmanager
    async def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AsyncIterator[ClassifyFunction]:
        if not is_local_extra_installed():
            raise InputError(f"The local classifier is not installed. {LOCAL_INSTALL_HINT}")
        import numpy as np

        from voicelab_gui.providers.local.embeddings import Embedder

        known, texts = load_set(self.examples, for_examples=True), dict[str, list[str]]()
        for each in known.utterances:
            if not is_out_of_scope(label := known.get_label(each)):
                texts.setdefault(label, []).append(each.text)
        if len(names := list(texts)) < 2:
            raise InputError(f"{self.examples} needs examples of two intents or more.")
        model, centres = await run_in_thread(partial(Embedder, self.model, pool.on_progress)), []
        for number, own in enumerate(texts.values()):
            pool.on_progress("Learning the examples", number / len(texts))
            centre = np.mean([model.embed(text) for text in own], axis=0)
            centres.append(centre / np.linalg.norm(centre))
        matrix = np.array(centres)

        async def classify(text: str) -> Prediction:
            likeness = matrix @ model.embed(text)
            best = int(likeness.argmax())
            details = f"similarity {likeness[best]:.2f} to {names[best]}"
            if likeness[best] < self.least_similarity:
                return Prediction(AMBIGUOUS, 0.0, details)
            share = 1 / np.exp(_SHARPNESS * (likeness - likeness[best])).sum()
            return Prediction(names[best], round(float(share), 3), details)

        yield classify
