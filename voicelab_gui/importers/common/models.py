"""Pydantic base classes for other tools' files, and helpers to find keys in any spelling."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from voicelab_gui.core.problems import KeyPath


@lru_cache(maxsize=4096)
def normalise_key(key: str) -> str:
    """Convert a key to snake case: "testMode", "Test Mode" and "test-mode" become "test_mode"."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+", "_", key.strip()).lower()


def get_normalised_keys(data: Any) -> set[str]:
    """Return the keys of a dict in snake case, or an empty set if `data` is not a dict."""
    return set(map(normalise_key, data)) if isinstance(data, dict) else set()


def find_key(data: Any, name: str) -> str:
    """Return the key of `data` whose snake-case form is `name`, or `name` if there is none."""
    keys = data if isinstance(data, dict) else ()
    return name if name in keys else next((key for key in keys if normalise_key(key) == name), name)


def get_field(data: Any, name: str) -> Any:
    """Return the value of the key whose snake-case form is `name`.

    The result is None if there is no such key, or if `data` is not a dict.
    """
    return data.get(find_key(data, name)) if isinstance(data, dict) else None


def iter_records(data: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each item of a list with its key path, which is `place` plus the item's index.

    Any other value is yielded as a single record, because a JSON Lines file with only one line
    parses as a single object.
    """
    if isinstance(data, list):
        yield from (((*place, index), item) for index, item in enumerate(data))
    else:
        yield place, data


def any_record_has_keys(data: Any, min_count: int, *keys: str) -> bool:
    """Return whether any of the first 20 records has at least `min_count` of `keys`.

    Requiring only some of a format's keys lets an importer recognise a file that lacks a key, and
    report the missing key.
    """
    records = data[:20] if isinstance(data, list) else [data]
    return any(
        len(get_normalised_keys(record).intersection(keys)) >= min_count for record in records
    )


def _coerce_to_list(value: Any) -> Any:
    """Wrap a single string in a list, and drop the empty items of a list."""
    items = [value] if isinstance(value, str) else value
    return [item for item in items if item not in ("", None)] if isinstance(items, list) else items


def _normalise_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _normalise_role(role: Any) -> Any:
    role = _normalise_case(role)
    return "assistant" if role in ("agent", "bot") else role


StringList = Annotated[list[str], BeforeValidator(_coerce_to_list)]
CASE_INSENSITIVE = BeforeValidator(_normalise_case)
NORMALISED_ROLE = BeforeValidator(_normalise_role)


class ImportModel(BaseModel):
    """The base class for the pydantic models that parse other tools' files.

    Unknown fields are kept, so that `ImportSource.parse_as` can warn about them.
    """

    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _normalise_fields(cls, data: Any) -> Any:
        """Convert known keys to snake case, and drop fields that are null or "".

        Other tools' editors write "" for a field that was never filled in, whatever its type.
        """
        if not isinstance(data, dict):
            return data
        return {
            normalise_key(key) if normalise_key(key) in cls.model_fields else key: value
            for key, value in data.items()
            if value not in (None, "")
        }


class LenientImportModel(ImportModel):
    """A pydantic base class for other tools' files that ignores unknown fields silently."""

    model_config = ConfigDict(extra="ignore")
