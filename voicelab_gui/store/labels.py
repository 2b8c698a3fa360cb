"""Stores labels, which are the user's own ratings of a call for each metric.

Labels are kept in the call's folder, and rescoring does not change them.
"""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from voicelab_gui.core.errors import InputError
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import write_atomically

Rating = Literal["pass", "fail", "not_applicable"] | float


class ReviewLabel(BaseModel, frozen=True, defer_build=True):
    """The user's rating of one call on one metric, with an optional explanation."""

    rating: Rating
    why: str = ""
    at: datetime = Field(default_factory=lambda: datetime.now().astimezone())

    @property
    def rating_text(self) -> str:
        return self.rating.replace("_", " ") if isinstance(self.rating, str) else f"{self.rating:g}"


class _LabelFile(BaseModel, defer_build=True):
    """The contents of a call's `labels.json`."""

    version: Literal[1] = 1
    kind: Literal["labels"] = "labels"
    labels: dict[str, ReviewLabel] = {}


def read_labels(call: CallFolder) -> dict[str, ReviewLabel]:
    """Return a call's labels by metric name. Raises InputError if their file is damaged."""
    path = call.path / "labels.json"
    try:
        return _LabelFile.model_validate_json(path.read_text("utf-8-sig")).labels
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeError, ValidationError):
        raise InputError(f"{path} is damaged, or was written by a newer Voice Lab.") from None


def save_label(call: CallFolder, metric: str, label: ReviewLabel | None) -> None:
    """Save a call's label for one metric, or delete that label if `label` is None.

    Raises InputError if the existing file is damaged, and WriteError if it cannot be written.
    """
    labels = read_labels(call)
    if label:
        labels[metric] = label
    else:
        labels.pop(metric, None)
    content = _LabelFile(labels=labels).model_dump_json(indent=2) + "\n"
    write_atomically(call.path / "labels.json", content)
