"""A classifier that picks the intent whose examples are closest in meaning to the utterance."""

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

_SIMILARITY_SCALE = 20
"""The factor applied to similarities before the softmax, as when the models were trained."""


class LocalClassifier(Classifier, title="Learnt from examples"):
    """Picks the intent whose example utterances are closest in meaning.

    It uses an embedded model on this machine. A few examples of each intent are enough.
    """

    type: Literal["local"] = Field("local", json_schema_extra=HIDDEN)
    examples: ExistingFile = Field(
        title="Examples file",
        description=(
            "A file of utterances and their intents, which the classifier learns from. It should "
            "not contain the utterances that you test with."
        ),
    )
    least_similarity: float = Field(
        0.35,
        ge=0,
        le=1,
        title="Minimum similarity",
        description=(
            "An utterance gets no intent, and counts as ambiguous, if its similarity to every "
            "intent is below this value."
        ),
    )
    model: str = Field(
        EMBEDDING_MODEL,
        pattern=r"^\w[\w.-]*/\w[\w.-]*$",
        title="Embedding model",
        description=(
            "A Hugging Face repository that contains onnx/model.onnx. "
            "The default model is for English."
        ),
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

        examples = load_set(self.examples, for_examples=True)
        texts_by_intent: dict[str, list[str]] = {}
        for utterance in examples.utterances:
            if not is_out_of_scope(label := examples.get_label(utterance)):
                texts_by_intent.setdefault(label, []).append(utterance.text)
        names = list(texts_by_intent)
        if len(names) < 2:
            raise InputError(f"{self.examples} needs examples of at least two intents.")
        model = await run_in_thread(partial(Embedder, self.model, pool.on_progress))
        centres = []
        for number, texts in enumerate(texts_by_intent.values()):
            pool.on_progress("Learning from the examples", number / len(names))
            centre = np.mean([model.embed(text) for text in texts], axis=0)
            centres.append(centre / np.linalg.norm(centre))
        centre_matrix = np.array(centres)

        async def classify(text: str) -> Prediction:
            similarities = centre_matrix @ model.embed(text)
            best = int(similarities.argmax())
            details = f"similarity {similarities[best]:.2f} to {names[best]}"
            if similarities[best] < self.least_similarity:
                return Prediction(AMBIGUOUS, 0.0, details)
            probability = 1 / np.exp(_SIMILARITY_SCALE * (similarities - similarities[best])).sum()
            return Prediction(names[best], round(float(probability), 3), details)

        yield classify
