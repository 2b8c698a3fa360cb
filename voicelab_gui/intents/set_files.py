"""Finds, reads and writes the files of intent test sets."""

import re
from collections.abc import Callable
from contextlib import suppress
from heapq import nsmallest
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml.nodes import Node, ScalarNode

from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.parsing.csv_table import normalize_column_name, read_numbered_table
from voicelab_gui.config.parsing.data_file import MAX_FILE_MB, DataFile, read_text_and_encoding
from voicelab_gui.config.parsing.formats import (
    DOCUMENT_SUFFIXES,
    is_yaml,
    read_data_file,
    rewrite_text,
)
from voicelab_gui.config.parsing.yaml_file import MAX_YAML_MB, YamlFile
from voicelab_gui.config.parsing.yaml_rewriter import dump_yaml
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath, Problem, has_errors
from voicelab_gui.intents.file_detection import (
    COLUMN_ALIASES,
    TABLE_SUFFIXES,
    looks_like_intent_set,
)
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.util.files import format_json, relative_path, write_atomically

_MAX_PROBLEMS = 20
_MAX_YAML_UTTERANCES = 2000
"""A larger augmented set is saved as JSON, because YAML would take seconds to read."""
_TEXT_KEYS = {
    "text",
    "id",
    "test_set_id",
    "source_id",
    "intent",
    "label",
    "expected",
    "expected_intent",
    "expected_label",
}


class _IntentSetYaml(YamlFile):
    """A YAML file whose utterances, labels, ids and tags stay text, even `true` or `12.50`."""

    def _value(self, node: Node, place: KeyPath) -> Any:
        value = super()._value(node, place)
        is_text = place[-1:] and (
            place[-1] in _TEXT_KEYS or place[-2:-1] in (("utterances",), ("tags",))
        )
        is_null = value is None and place[-1:] != ("text",)
        return node.value if is_text and isinstance(node, ScalarNode) and not is_null else value


class _RowsFile(DataFile):
    """Wraps the rows of a file such as a CSV, so that they can be validated as a test set.

    Each row becomes one utterance, and `find_line` maps a problem back to the row's line.
    """

    def __init__(
        self, path: Path, utterances: list[dict[str, Any]], line_of_row: Callable[[int], int | None]
    ) -> None:
        self.path = path
        self.data = {"utterances": utterances}
        self._line_of_row = line_of_row

    def find_line(self, place: KeyPath) -> int | None:
        return self._line_of_row(int(place[1])) if len(place) > 1 else None


class IntentSetFile:
    """An intent test set as it was read from a file, even if the set has problems.

    Some data sets have both a "train" and a "test" section. The "test" section is read, unless
    `for_examples` asks for the "train" section, which a classifier learns from. The constructor
    raises FileError if the file does not have the structure of a test set.
    """

    def __init__(self, path: Path, *, for_examples: bool = False) -> None:
        self.path = path
        self._file = _read_file(path, for_examples=for_examples)
        try:
            self.test_set = IntentSet.model_validate(self._file.data)
        except ValidationError as error:
            problems = islice(explain_validation_error(error), _MAX_PROBLEMS)
            raise FileError([self._file.make_problem(*problem) for problem in problems]) from None
        if not self.test_set.name:
            self.test_set.id = path.stem

    @property
    def can_be_rewritten(self) -> bool:
        """Whether the set can be saved back to the file that it was read from.

        A file of rows, such as a CSV, cannot be rewritten, because its layout would be lost.
        """
        return not isinstance(self._file, _RowsFile)

    def problems(self) -> list[Problem]:
        """Return up to 20 problems. Errors come first, so that warnings cannot hide an error."""
        problems = nsmallest(
            _MAX_PROBLEMS, self.test_set.review(), lambda problem: problem.severity != "error"
        )
        return [
            self._file.make_problem(problem.place, problem.message, problem.fix, problem.severity)
            for problem in problems
        ]


def load_set(path: Path, *, for_examples: bool = False) -> IntentSet:
    """Load an intent test set from a file. Raises FileError if the set has any error.

    If the file has both a "train" and a "test" section, "test" is read. Set `for_examples` to read
    "train" instead, as examples for a classifier to learn from.
    """
    file = IntentSetFile(path, for_examples=for_examples)
    if has_errors(problems := file.problems()):
        raise FileError(problems)
    return file.test_set


def _read_file(path: Path, *, for_examples: bool) -> DataFile:
    if path.suffix.lower() in (*TABLE_SUFFIXES, ".xlsx", ".xls", ".ods"):
        return _read_table(path)
    file = _IntentSetYaml(path) if is_yaml(path) else read_data_file(path)
    data = file.data
    if isinstance(data, dict) and "utterances" in map(str.lower, data):
        return file
    splits: dict[KeyPath, Any] = {(): data}
    if isinstance(data, dict):
        # In the CLINC150 data set, each split is a list of [text, intent] pairs.
        split = "train" if for_examples and "train" in data else "test"
        splits = {(name,): rows for name, rows in data.items() if name in (split, f"oos_{split}")}
    placed_rows = [
        ((*place, index), row)
        for place, rows in splits.items()
        if isinstance(rows, list)
        for index, row in enumerate(rows)
    ]
    if not placed_rows or not all(isinstance(row, list | dict) for _, row in placed_rows):
        fix = 'A test set needs an "utterances" list in which each item has a "text".'
        raise FileError([Problem(path, "This file is not an intent test set.", fix)])
    rows = (
        row if isinstance(row, dict) else dict(zip(("text", "intent"), row, strict=False))
        for _, row in placed_rows
    )
    utterances = list(map(_convert_row, rows))
    return _RowsFile(path, utterances, lambda index: file.find_line(placed_rows[index][0]))


def _convert_row(row: dict[str, Any]) -> dict[str, Any]:
    """Convert a table row to an utterance's fields, renaming the columns that are recognised.

    If two columns match one field, the column that is listed first in `COLUMN_ALIASES` is used.
    Unused columns are kept, so that `IntentSet.review` can report them.
    """
    cells = {normalize_column_name(name): value for name, value in row.items()}
    fields: dict[str, Any] = {}
    for field, names in COLUMN_ALIASES.items():
        fields[field] = next((cells.pop(name) for name in names if name in cells), None)
    if not isinstance(cells.get("metadata", {}), dict):
        cells["metadata"] = {"metadata": cells["metadata"]}
    return {
        field: value
        for field, value in (fields | cells).items()
        if value not in (None, "") or field == "text"
    }


def _read_table(path: Path) -> _RowsFile:
    known_columns = [name for names in COLUMN_ALIASES.values() for name in names]
    rows, line_numbers, header_line = read_numbered_table(path, known_columns)
    header = _convert_row(dict.fromkeys(rows[0], "-"))
    if header["text"] and "expected_intent" in header:
        return _RowsFile(path, list(map(_convert_row, rows)), line_numbers.__getitem__)
    pairs = [list(rows[0]), *(list(row.values()) for row in rows)]
    # If the first row's second cell is repeated below, it is a label and the table has no header.
    if len(pairs[0]) == 2 and any(pair[1] == pairs[0][1] for pair in pairs[1:]):
        utterances = [{"text": text, "expected_intent": intent} for text, intent in pairs]
        return _RowsFile(path, utterances, [header_line, *line_numbers].__getitem__)
    message = "It is not clear which columns hold the text and the intent."
    fix = 'Name those columns "text" and "intent" in the first row.'
    raise FileError([Problem(path, message, fix, header_line)])


def get_augmented_path(project: Path, test_set: IntentSet) -> Path:
    """Return the default path, in the project's fixtures folder, for a set with added noise."""
    stem = re.sub(r"[^\w-]+", "-", test_set.name.removesuffix("_v1"))[:80]
    suffix = ".yaml" if len(test_set.utterances) <= _MAX_YAML_UTTERANCES else ".json"
    return project / "fixtures" / f"{stem}{suffix}"


def save_set(path: Path, test_set: IntentSet, source_path: Path | None = None) -> None:
    """Save a test set as YAML or JSON. An existing file keeps its comments and layout.

    `source_path` is the file that the set was read from. If it is given, audio paths are made
    relative to the new file. Raises InputError if the extension is unsupported or the set is too
    large, and WriteError if the file cannot be written.
    """
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise InputError(
            f"A test set cannot be saved as {path.name}. Use a name that ends in .yaml or .json."
        )
    data = test_set.model_dump(exclude_defaults=True)
    if source_path:
        for utterance in data["utterances"]:
            if utterance.get("audio"):
                audio_path = (source_path.parent / utterance["audio"]).resolve()
                utterance["audio"] = relative_path(audio_path, path.parent.resolve())
    data = _order_keys(data | {"utterances": list(map(_order_keys, data["utterances"]))})
    text = None
    with suppress(FileError):
        text = rewrite_text(path, read_text_and_encoding(path)[0], data)
    text = text or (dump_yaml(data) if is_yaml(path) else format_json(data))
    if is_yaml(path) and len(text) > MAX_YAML_MB * 1_000_000:
        raise InputError(
            f"The test set was not saved, because it is over the {MAX_YAML_MB} MB limit for YAML. "
            "Save it as .json."
        )
    if len(text.encode(errors="replace")) > MAX_FILE_MB * 1_000_000:
        raise InputError(
            f"The test set was not saved, because it is over the {MAX_FILE_MB} MB limit. "
            "Split it, or generate fewer noisy variants of its utterances."
        )
    write_atomically(path, text)


def _order_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """Put the identifying keys first and "utterances" last, so that the file is easy to read."""
    first_keys = ("id", "test_set_id", "description", "text")
    keys = sorted(fields, key=lambda key: (key == "utterances", key not in first_keys))
    return {key: fields[key] for key in keys}


def find_sets(folder: Path) -> list[Path]:
    """Return the intent test sets in a project folder and its subfolders, except under `runs`."""
    return [
        directory / name
        for directory, names in walk_project(folder)
        if "runs" not in directory.relative_to(folder).parts
        for name in names
        if not name.startswith(".") and looks_like_intent_set(directory / name)
    ]
