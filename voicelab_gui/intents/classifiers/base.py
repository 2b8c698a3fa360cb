"""The base class for intent classifiers, and the prediction that a classifier returns."""

import hashlib
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from voicelab_gui.config.models.base import HIDDEN, Document
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.providers.pool import ModelPool

AMBIGUOUS = "ambiguous"
"""The label that a classifier gives when it cannot choose an intent."""
_CONFIDENCE_BY_WORD = {"high": 0.9, "medium": 0.6, "low": 0.3}


class Prediction(NamedTuple):
    """A classifier's answer for one utterance."""

    label: str
    confidence: float | None = None
    """A number from 0 to 1, or None if the classifier reports no confidence."""
    details: str = ""
    """A short explanation for the user, such as how many keywords matched."""


ClassifyFunction = Callable[[str], Awaitable[Prediction]]
"""An async function that classifies the text of one utterance.

It raises CallFaultError if this utterance could not be classified, and RunFaultError if every
later utterance would fail too.
"""


class Classifier(Document):
    """The base class for intent classifiers. A subclass's fields are the classifier's settings.

    To add a type, implement `start` in a subclass and list the subclass in
    `loading.CLASSIFIER_TYPES`. Users see the subclass's title and docstring in the settings form.

    Example:
        This classifier always gives the same intent::

            class FixedClassifier(Classifier, title="Fixed intent"):
                "Gives every utterance the same intent."

                type: Literal["fixed"] = Field("fixed", json_schema_extra=HIDDEN)
                label: str = Field(title="Intent")

                @asynccontextmanager
                async def start(
                    self, intents: Sequence[str], pool: ModelPool
                ) -> AsyncIterator[ClassifyFunction]:
                    async def classify(text: str) -> Prediction:
                        return Prediction(self.label, confidence=1.0)

                    yield classify
    """

    KIND = "classifier"
    CONCURRENCY: ClassVar[int] = 1
    """How many utterances may be classified at the same time."""

    kind: Literal["classifier"] = Field("classifier", json_schema_extra=HIDDEN)
    type: str

    @abstractmethod
    def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AbstractAsyncContextManager[ClassifyFunction]:
        """Prepare the classifier for one run of a test set.

        Args:
            intents: The intents that the test set expects, without the out-of-scope labels.
            pool: The source of language models and prompts. It also receives progress updates.

        Returns:
            An async context manager that yields the function that classifies one utterance, and
            releases the classifier's resources on exit.

        Raises:
            InputError: The classifier cannot start, for example because an API key is missing.
        """

    def fingerprint(self) -> str:
        """Return a short hash of the classifier's settings and of the files that they name.

        The hash is saved with each run's results as the classifier's version. It cannot detect a
        change inside a remote server.
        """
        # The hash covers the repr of nested models, so renaming the classes `Rule` and
        # `LanguageModel`, or their fields, would give unchanged classifiers a new version.
        parts = [
            value.read_bytes() if isinstance(value, Path) else ascii(value).encode()
            for name, value in self
            if name not in ("name", "schema_address")
        ]
        return hashlib.sha256(b"\0".join(parts)).hexdigest()[:8]


def parse_prediction(label: Any, confidence: Any, details: str = "") -> Prediction:
    """Build a prediction from the raw values that an external classifier returned.

    An empty label becomes "ambiguous". The confidence can be a number from 0 to 1, "high",
    "medium", "low" or None. Raises CallFaultError for any other label or confidence.
    """
    if isinstance(label, bool) or not isinstance(label, str | int | None):
        raise CallFaultError(
            f"The classifier returned an intent of type {type(label).__name__}. It must be text."
        )
    if isinstance(confidence, str):
        confidence = _CONFIDENCE_BY_WORD.get(confidence.strip().lower(), confidence)
    try:
        probability = None if confidence is None else float(confidence)
        if probability is not None and not 0 <= probability <= 1.0001:
            raise ValueError
    except (TypeError, ValueError):
        raise CallFaultError(
            f"The classifier returned the confidence {confidence!r:.40}. "
            "It must be a number from 0 to 1."
        ) from None
    label_text = "" if label is None else str(label).strip()
    return Prediction(label_text or AMBIGUOUS, probability, details)
