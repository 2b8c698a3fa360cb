"""What the models of other tools' files share, and how a shape is told by its keys."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from voicelab_gui.core.problems import KeyPath


@lru_cache(maxsize=4096)
def normalise_key(key: str) -> str:
    """ "testMode", "Test Mode" and "test-mode" are all "test_mode"."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+", "_", key.strip()).lower()


def get_normalised_keys(data: Any) -> set[str]:
    return set(map(normalise_key, data)) if isinstance(data, dict) else set()


def find_key(data: Any, name: str) -> str:
    """`name`, as `data` spells it."""
    keys = data if isinstance(data, dict) else ()
    return name if name in keys else next((key for key in keys if normalise_key(key) == name), name)


def get_field(data: Any, name: str) -> Any:
    return data.get(find_key(data, name)) if isinstance(data, dict) else None


def iter_records(data: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """The items of a list. Anything else is a list of one, as a JSONL file of one line is."""
    if isinstance(data, list):
        yield from (((*place, index), item) for index, item in enumerate(data))
    else:
        yield place, data


def any_record_has_keys(data: Any, least: int, *keys: str) -> bool:
    """Asking for only some of a shape's keys lets a file that lacks one be told so."""
    records = data[:20] if isinstance(data, list) else [data]
    return any(len(get_normalised_keys(record).intersection(keys)) >= least for record in records)


def _as_list(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    return [item for item in items if item not in ("", None)] if isinstance(items, list) else items


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _speaker(role: Any) -> Any:
    role = _lowered(role)
    return "assistant" if role in ("agent", "bot") else role


StringList = Annotated[list[str], BeforeValidator(_as_list)]
CASE_INSENSITIVE = BeforeValidator(_lowered)
NORMALISED_ROLE = BeforeValidator(_speaker)


class ImportModel(BaseModel):
    """Fields that it does not have are reported."""

    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _read_kindly(cls, data: Any) -> Any:
        """Editors write "" for what was never filled in, whatever its type."""
        if not isinstance(data, dict):
            return data
        return {
            normalise_key(key) if normalise_key(key) in cls.model_fields else key: value
            for key, value in data.items()
            if value not in (None, "")
        }


class LenientImportModel(ImportModel):
    """For a format that allows other fields, and ignores them."""

    model_config = ConfigDict(extra="ignore")
