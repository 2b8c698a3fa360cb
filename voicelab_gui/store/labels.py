"""What the user made of a call, by metric. Kept beside the call, and untouched by rescoring."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from voicelab_gui.core.errors import InputError
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import write_atomically

Rating = Literal["pass", "fail", "not_applicable"] | float


class ReviewLabel(BaseModel, frozen=True, defer_build=True):
    rating: Rating
    why: str = ""
    at: datetime = Field(default_factory=lambda: datetime.now().astimezone())

    @property
    def rating_text(self) -> str:
        return self.rating.replace("_", " ") if isinstance(self.rating, str) else f"{self.rating:g}"


class _LabelFile(BaseModel, defer_build=True):
    version: Literal[1] = 1
    kind: Literal["labels"] = "labels"
    labels: dict[str, ReviewLabel] = {}


def read_labels(call: CallFolder) -> dict[str, ReviewLabel]:
    """Raises InputError."""
    path = call.path / "labels.json"
    try:
        return _LabelFile.model_validate_json(path.read_text("utf-8-sig")).labels
    except FileNotFoundError:
        return {}
    except (OSError, UnicodeError, ValidationError):
        raise InputError(f"{path} is damaged, or was written by a newer Voice Lab.") from None


def save_label(call: CallFolder, metric: str, label: ReviewLabel | None) -> None:
    """None takes it away. Raises InputError and WriteError."""
    labels = {name: each for name, each in (read_labels(call) | {metric: label}).items() if each}
    write_atomically(
        call.path / "labels.json", _LabelFile(labels=labels).model_dump_json(indent=2) + "\n"
    )
