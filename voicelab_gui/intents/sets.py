"""A test set, in either of the two dialects. schemas/intents.schema.json is made from this."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from voicelab_gui.config.models.base import FieldProblem, make_validation_error
from voicelab_gui.config.parsing.csv_table import normalize_column_name
from voicelab_gui.core.problems import KeyPath

MAX_UTTERANCES = 1_000_000
MAX_UTTERANCE_CHARS = 10_000
_LABEL_KEYS = ("expected_intent", "expected_label")
# An utterance's label is also read from these keys, as it is from a table's columns.
_OTHER_LABEL_KEYS = ("intent", "expected", "label")
# These say how a set was made, and are meant to have no effect.
_INFORMATIVE_KEYS = ("$schema", "noise_config")
_LIKE_A_LABEL_KEY = re.compile(r"intent|label|expect|class|categor|target|gold|truth|answer")


def split_tags(tags: Any) -> Any:
    if isinstance(tags, str):
        return [tag.strip() for tag in re.split(r"[,;|]", tags) if tag.strip()]
    return tags


@lru_cache(maxsize=1000)
def _nearest(key: str, names: tuple[str, ...]) -> str | None:
    """Return the name that `key` is a misspelling of, if any."""
    near = difflib.get_close_matches(key, names, n=1, cutoff=0.75)
    return near[0] if near and abs(len(near[0]) - len(key)) <= 2 else None


def _is_like_a_label_key(key: str) -> bool:
    return bool(_LIKE_A_LABEL_KEY.search(key.lower()) or _nearest(key.lower(), _OTHER_LABEL_KEYS))


class _Part(BaseModel):
    """What it does not know it keeps, as the original tool's files may hold more."""

    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    expected_intent: str = Field("", description="The right label.")
    expected_label: str = Field("", description="The tool dialect's name for expected_intent.")

    @model_validator(mode="before")
    @classmethod
    def _read_kindly(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {"text": data} if isinstance(data, str) and "text" in cls.model_fields else data
        fields: dict[str, Any] = {}
        for key, value in data.items():
            name = (
                normalize_column_name(key)
                if normalize_column_name(key) in cls.model_fields
                else key
            )
            if name in fields:
                raise make_validation_error(f'"{name}" is given twice.', "Remove or rename one.")
            if value is not None:
                fields[name] = value
        if "text" in cls.model_fields and not any(map(fields.get, _LABEL_KEYS)):
            labels = [key for key in fields if normalize_column_name(key) in _OTHER_LABEL_KEYS]
            if len(labels) == 1:
                fields["expected_intent"] = fields.pop(labels[0])
        return fields

    def review_keys(self, place: KeyPath, intents: Collection[str]) -> Iterator[FieldProblem]:
        """Report each key that is not read. It is an error if it could change a result."""
        if self.expected_label and self.expected.casefold() != self.expected_label.casefold():
            message = '"expected_intent" and "expected_label" differ.'
            yield FieldProblem((*place, "expected_label"), message, "Remove one of them.")
        unset = [name for name in type(self).model_fields if not getattr(self, name)]
        if self.expected:
            unset = [name for name in unset if name not in _LABEL_KEYS]
        # Such an utterance takes the set's label, which may not be the one that was meant.
        lacks_label = bool(place) and not self.expected
        for key, value in (self.model_extra or {}).items():
            at, message = (*place, key), f'"{key}" is not a key of a test set.'
            if near := _nearest(normalize_column_name(key), tuple(unset)):
                yield FieldProblem(at, message, f'Did you mean "{near}"?')
            elif lacks_label and (_is_like_a_label_key(key) or str(value) in intents):
                fix = (
                    'If it is the intent, call it "expected_intent". If not, move it to "metadata".'
                )
                yield FieldProblem(at, message, fix)
            elif key not in _INFORMATIVE_KEYS:
                yield FieldProblem(at, message, "It is kept, but has no effect.", "warning")

    @property
    def expected(self) -> str:
        return self.expected_intent or self.expected_label


class Utterance(_Part):
    """One thing that a caller might say. Its own label comes before the set's."""

    id: str = ""
    text: str = Field(max_length=MAX_UTTERANCE_CHARS)
    tags: Annotated[list[str], BeforeValidator(split_tags)] = Field(default_factory=list)
    source_id: str = Field("", description="The utterance that this is a variant of.")
    audio: str = Field("", description="A recording of it, relative to this file.")
    metadata: dict[str, Any] = Field(default_factory=dict, description="Its condition is a tag.")

    @property
    def all_tags(self) -> list[str]:
        condition = self.metadata.get("condition")
        return (
            [*self.tags, str(condition)] if condition and condition not in self.tags else self.tags
        )


class IntentSet(_Part, title="Voice Lab intent test set"):
    """Utterances, and the intent that each should be given."""

    id: str = ""
    test_set_id: str = Field("", description="The tool dialect's name for id.")
    description: str = ""
    utterances: list[Utterance] = Field(max_length=MAX_UTTERANCES)

    @property
    def name(self) -> str:
        return self.test_set_id or self.id

    @property
    def label_key(self) -> str:
        return "expected_label" if self.test_set_id else "expected_intent"

    def get_label(self, utterance: Utterance) -> str:
        return utterance.expected or self.expected

    def intents(self) -> list[str]:
        return sorted({self.get_label(each) for each in self.utterances})

    def ids(self) -> list[str]:
        """One with none is known by its place, as the skill numbers them."""
        taken = {each.id for each in self.utterances}
        made = (f"utt-{number}" for number in range(1, len(self.utterances) + 1))
        return [
            each.id or name + "'" * (name in taken)
            for each, name in zip(self.utterances, made, strict=True)
        ]

    def _review_all_keys(self) -> Iterator[FieldProblem]:
        """Report each fault of a key once, where it first occurs."""
        intents, seen = set(self.intents()), set()
        yield from self.review_keys((), intents)
        for number, each in enumerate(self.utterances):
            if each.model_extra or each.expected_label:
                for finding in each.review_keys(("utterances", number), intents):
                    if (finding.message, finding.fix) not in seen:
                        seen.add((finding.message, finding.fix))
                        yield finding

    def review(self) -> Iterator[FieldProblem]:
        if not self.utterances:
            yield FieldProblem(("utterances",), "There are no utterances.", "Add at least one.")
        yield from self._review_all_keys()
        uses = Counter[str]()
        for number, each in enumerate(self.utterances):
            place = ("utterances", number)
            if not each.text:
                yield FieldProblem(place, "This utterance has no text.", "Fill it in.")
            if not self.get_label(each):
                fix = f'Give "{self.label_key}" for it, or for the whole set.'
                yield FieldProblem(place, "This utterance has no intent.", fix)
            uses[each.id] += 1
            if each.id and uses[each.id] == 2:
                yield FieldProblem(
                    place, f'Two utterances have the id "{each.id}".', "Rename one.", "warning"
                )
