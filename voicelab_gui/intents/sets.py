"""A test set, in either of the two dialects. schemas/intents.schema.json is made from this."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from voicelab_gui.config.base import Finding

MOST_UTTERANCES = 1_000_000
LONGEST_UTTERANCE = 10_000


def split_tags(tags: Any) -> Any:
    if isinstance(tags, str):
        return [tag.strip() for tag in re.split(r"[,;|]", tags) if tag.strip()]
    return tags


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
        known = cls.model_fields
        return {
            (key.lower() if key.lower() in known else key): value
            for key, value in data.items()
            if value is not None
        }

    @property
    def expected(self) -> str:
        return self.expected_intent or self.expected_label


class Utterance(_Part):
    """One thing that a caller might say. Its own label comes before the set's."""

    id: str = ""
    text: str = Field(max_length=LONGEST_UTTERANCE)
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
    utterances: list[Utterance] = Field(max_length=MOST_UTTERANCES)

    @property
    def name(self) -> str:
        return self.test_set_id or self.id

    @property
    def label_key(self) -> str:
        return "expected_label" if self.test_set_id else "expected_intent"

    def label_of(self, utterance: Utterance) -> str:
        return utterance.expected or self.expected

    def intents(self) -> list[str]:
        return sorted({self.label_of(each) for each in self.utterances})

    def ids(self) -> list[str]:
        """One with none is known by its place, as the skill numbers them."""
        taken = {each.id for each in self.utterances}
        made = (f"utt-{number}" for number in range(1, len(self.utterances) + 1))
        return [
            each.id or name + "'" * (name in taken)
            for each, name in zip(self.utterances, made, strict=True)
        ]

    def review(self) -> Iterator[Finding]:
        if not self.utterances:
            yield Finding(("utterances",), "There are no utterances.", "Add at least one.")
        uses = Counter[str]()
        for number, each in enumerate(self.utterances):
            place = ("utterances", number)
            if not each.text:
                yield Finding(place, "This utterance has no text.", "Fill it in.")
            if not self.label_of(each):
                fix = f'Give "{self.label_key}" for it, or for the whole set.'
                yield Finding(place, "This utterance has no intent.", fix)
            uses[each.id] += 1
            if each.id and uses[each.id] == 2:
                yield Finding(
                    place, f'Two utterances have the id "{each.id}".', "Rename one.", "warning"
                )
