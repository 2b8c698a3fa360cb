"""The pydantic classes for an intent test set, which also generate schemas/intents.schema.json.

They also accept the key names of Memoriant, another intent tester, whether a file comes from
Memoriant's command-line tool or from its skill for AI assistants.
"""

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
# These keys only record how a set was made, so they are ignored without a warning.
_INFORMATIVE_KEYS = ("$schema", "noise_config")
_LABEL_LIKE_KEY = re.compile(r"intent|label|expect|class|categor|target|gold|truth|answer")


def split_tags(tags: Any) -> Any:
    """Split a string into tags at commas, semicolons and bars. Return other values unchanged."""
    if isinstance(tags, str):
        return [tag.strip() for tag in re.split(r"[,;|]", tags) if tag.strip()]
    return tags


@lru_cache(maxsize=1000)
def _find_intended_name(key: str, names: tuple[str, ...]) -> str | None:
    """Return the name that `key` is a misspelling of, if any."""
    matches = difflib.get_close_matches(key, names, n=1, cutoff=0.75)
    return matches[0] if matches and abs(len(matches[0]) - len(key)) <= 2 else None


def _looks_like_label_key(key: str) -> bool:
    key = key.lower()
    return bool(_LABEL_LIKE_KEY.search(key) or _find_intended_name(key, _OTHER_LABEL_KEYS))


class _LabelledModel(BaseModel):
    """The base class for a test set and an utterance, which can both name an expected intent.

    Unknown keys are kept, because files from Memoriant, another intent tester, can contain extra
    data.
    """

    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    expected_intent: str = Field(
        "", title="Expected intent", description="The intent that the classifier should return."
    )
    expected_label: str = Field(
        "",
        title="Expected label",
        description=(
            "Files from Memoriant, another intent tester, use this key for expected_intent."
        ),
    )

    @model_validator(mode="before")
    @classmethod
    def _normalise_fields(cls, data: Any) -> Any:
        """Rewrite the input to the standard keys, such as "Expected Intent" to "expected_intent".

        Other common names for the expected intent are accepted too. A plain string is taken as an
        utterance's text.
        """
        is_utterance = "text" in cls.model_fields
        if not isinstance(data, dict):
            return {"text": data} if is_utterance and isinstance(data, str) else data
        fields: dict[str, Any] = {}
        for key, value in data.items():
            normalised = normalize_column_name(key)
            name = normalised if normalised in cls.model_fields else key
            if name in fields:
                raise make_validation_error(
                    f'"{name}" is given twice.', "Remove or rename one of the two keys."
                )
            if value is not None:
                fields[name] = value
        if is_utterance and not any(map(fields.get, _LABEL_KEYS)):
            label_keys = [key for key in fields if normalize_column_name(key) in _OTHER_LABEL_KEYS]
            if len(label_keys) == 1:
                fields["expected_intent"] = fields.pop(label_keys[0])
        return fields

    def review_keys(self, place: KeyPath, intents: Collection[str]) -> Iterator[FieldProblem]:
        """Yield a problem for each unknown key, and for conflicting expected intents.

        The intents conflict if "expected_intent" and "expected_label" have different values.

        An unknown key is an error if ignoring it could change a result, and otherwise a warning.
        """
        if self.expected_label and self.expected.casefold() != self.expected_label.casefold():
            message = '"expected_intent" and "expected_label" differ.'
            yield FieldProblem(
                (*place, "expected_label"),
                message,
                'Keep only "expected_intent" or only "expected_label".',
            )
        unset_fields = [name for name in type(self).model_fields if not getattr(self, name)]
        if self.expected:
            unset_fields = [name for name in unset_fields if name not in _LABEL_KEYS]
        # An utterance without a label takes the set's label, which the author may not intend.
        lacks_label = bool(place) and not self.expected
        for key, value in (self.model_extra or {}).items():
            key_place = (*place, key)
            message = f'"{key}" is not a known key in a test set.'
            if intended := _find_intended_name(normalize_column_name(key), tuple(unset_fields)):
                yield FieldProblem(key_place, message, f'Did you mean "{intended}"?')
            elif lacks_label and (_looks_like_label_key(key) or str(value) in intents):
                fix = (
                    'If this key holds the expected intent, rename it to "expected_intent". '
                    'Otherwise, move it into "metadata".'
                )
                yield FieldProblem(key_place, message, fix)
            elif key not in _INFORMATIVE_KEYS:
                yield FieldProblem(
                    key_place,
                    message,
                    "Voice Lab ignores this key, but leaves it in the file.",
                    "warning",
                )

    @property
    def expected(self) -> str:
        """The intent that is expected, from `expected_intent` or `expected_label`."""
        return self.expected_intent or self.expected_label


class Utterance(_LabelledModel, title="Utterance"):
    """One thing that a caller might say.

    If the utterance names an expected intent, that overrides the default for the whole test set.
    """

    id: str = Field("", title="ID")
    text: str = Field(max_length=MAX_UTTERANCE_CHARS, description="The words that the caller says.")
    tags: Annotated[list[str], BeforeValidator(split_tags)] = Field(default_factory=list)
    source_id: str = Field(
        "",
        title="Source ID",
        description="If this utterance is a variant, the ID of the original utterance.",
    )
    audio: str = Field(
        "", description="The path of a recording of this utterance, relative to this file."
    )
    metadata: dict[str, Any] = Field(
        default_factory=dict,
        description='Any extra data. The value of the key "condition" counts as a tag.',
    )

    @property
    def all_tags(self) -> list[str]:
        """The utterance's tags, plus the value of `metadata["condition"]` if it has that key."""
        condition = self.metadata.get("condition")
        if condition and condition not in self.tags:
            return [*self.tags, str(condition)]
        return self.tags


class IntentSet(_LabelledModel, title="Voice Lab intent test set"):
    """A list of utterances, and the intent that a classifier should give to each utterance."""

    id: str = Field("", title="ID")
    test_set_id: str = Field(
        "",
        title="Test set ID",
        description="Files from Memoriant, another intent tester, use this key for id.",
    )
    description: str = ""
    utterances: list[Utterance] = Field(max_length=MAX_UTTERANCES)

    @property
    def name(self) -> str:
        return self.test_set_id or self.id

    @property
    def label_key(self) -> str:
        """The key that this test set's file uses for an utterance's expected intent.

        It is "expected_label" for a file that has a "test_set_id", as the files of the Memoriant
        intent tester do. Otherwise it is "expected_intent".
        """
        return "expected_label" if self.test_set_id else "expected_intent"

    def get_label(self, utterance: Utterance) -> str:
        """Return an utterance's expected intent, which defaults to the set's expected intent."""
        return utterance.expected or self.expected

    def intents(self) -> list[str]:
        """Return the distinct expected intents in alphabetical order."""
        return sorted({self.get_label(utterance) for utterance in self.utterances})

    def ids(self) -> list[str]:
        """Return the id of each utterance.

        An utterance without an id is numbered by its position, such as "utt-3", to match Memoriant,
        another intent tester. An apostrophe is added if another utterance already has that id.
        """
        taken = {utterance.id for utterance in self.utterances}
        ids = []
        for number, utterance in enumerate(self.utterances, 1):
            default_id = f"utt-{number}"
            ids.append(utterance.id or (f"{default_id}'" if default_id in taken else default_id))
        return ids

    def _review_all_keys(self) -> Iterator[FieldProblem]:
        """Yield the problems with unknown or conflicting keys in the set and its utterances.

        A problem that many utterances share is yielded only for the first of them.
        """
        intents = set(self.intents())
        reported = set()
        yield from self.review_keys((), intents)
        for index, utterance in enumerate(self.utterances):
            if utterance.model_extra or utterance.expected_label:
                for problem in utterance.review_keys(("utterances", index), intents):
                    if (problem.message, problem.fix) not in reported:
                        reported.add((problem.message, problem.fix))
                        yield problem

    def review(self) -> Iterator[FieldProblem]:
        """Yield the set's problems, such as unknown keys, missing intents and duplicate ids."""
        if not self.utterances:
            yield FieldProblem(
                ("utterances",),
                "This test set has no utterances (sentences to classify).",
                "Add at least one sentence that a caller might say.",
            )
        yield from self._review_all_keys()
        id_counts = Counter[str]()
        for index, utterance in enumerate(self.utterances):
            place = ("utterances", index)
            if not utterance.text:
                yield FieldProblem(
                    place, "This utterance has no text.", "Enter the words that a caller would say."
                )
            if not self.get_label(utterance):
                fix = f'Set "{self.label_key}" on the utterance or on the whole set.'
                yield FieldProblem(place, "This utterance has no intent.", fix)
            id_counts[utterance.id] += 1
            if utterance.id and id_counts[utterance.id] == 2:
                message = f'Two utterances have the id "{utterance.id}".'
                yield FieldProblem(place, message, "Give each utterance a different id.", "warning")
