"""What every classifier does: an utterance in, a label out."""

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
_LEVELS = {"high": 0.9, "medium": 0.6, "low": 0.3}


class Prediction(NamedTuple):
    label: str
    confidence: float | None = None
    details: str = ""


ClassifyFunction = Callable[[str], Awaitable[Prediction]]
"""Raises CallFaultError, or RunFaultError if asking again would be no use."""


class Classifier(Document):
    KIND = "classifier"
    CONCURRENCY: ClassVar[int] = 1

    kind: Literal["classifier"] = Field("classifier", json_schema_extra=HIDDEN)
    type: str

    @abstractmethod
    def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AbstractAsyncContextManager[ClassifyFunction]:
        """`intents` are those of the test set. Raises InputError."""

    def fingerprint(self) -> str:
        """Changes with its settings and its files. A server can change unseen."""
        parts = [
            value.read_bytes() if isinstance(value, Path) else ascii(value).encode()
            for name, value in self
            if name not in ("name", "schema_address")
        ]
        return hashlib.sha256(b"\0".join(parts)).hexdigest()[:8]


def parse_prediction(label: Any, confidence: Any, details: str = "") -> Prediction:
    """From somebody else's values. No label means that it could not tell."""
    if isinstance(label, bool) or not isinstance(label, str | int | None):
        raise CallFaultError(f"The label is {type(label).__name__}; it should be text.")
    if isinstance(confidence, str):
        confidence = _LEVELS.get(confidence.strip().lower(), confidence)
    try:
        share = None if confidence is None else float(confidence)
        if share is not None and not 0 <= share <= 1.0001:
            raise ValueError
    except (TypeError, ValueError):
        raise CallFaultError(f"The confidence {confidence!r:.40} is not from 0 to 1.") from None
    return Prediction(("" if label is None else str(label).strip()) or AMBIGUOUS, share, details)
