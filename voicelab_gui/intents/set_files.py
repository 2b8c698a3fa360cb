"""Finding, reading and writing test sets."""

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

_MOST_PROBLEMS = 20
_MOST_FOR_YAML = 2000
"""More take seconds to read."""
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
_SHAPE = 'It needs "utterances": a list, each with a "text".'


class _SetYaml(YamlFile):
    """An utterance is what was typed, even true, null or 12.50."""

    def _value(self, node: Node, place: KeyPath) -> Any:
        value = super()._value(node, place)
        is_text = place[-1:] and (
            place[-1] in _TEXT_KEYS or place[-2:-1] in (("utterances",), ("tags",))
        )
        is_null = value is None and place[-1:] != ("text",)
        return node.value if is_text and isinstance(node, ScalarNode) and not is_null else value


class _Rows(DataFile):
    def __init__(
        self, path: Path, utterances: list[dict[str, Any]], line_of_row: Callable[[int], int | None]
    ) -> None:
        self.path, self.data = path, {"utterances": utterances}
        self._line_of_row = line_of_row

    def find_line(self, place: KeyPath) -> int | None:
        return self._line_of_row(int(place[1])) if len(place) > 1 else None


class IntentSetFile:
    """A set as it is on disk, faults and all. Raises FileError if it has not even the shape."""

    def __init__(self, path: Path, *, for_examples: bool = False) -> None:
        self.path = path
        self._file = file = _read(path, for_examples=for_examples)
        try:
            self.test_set = IntentSet.model_validate(file.data)
        except ValidationError as error:
            faults = islice(explain_validation_error(error), _MOST_PROBLEMS)
            raise FileError([file.make_problem(*fault) for fault in faults]) from None
        if not self.test_set.name:
            self.test_set.id = path.stem

    @property
    def can_be_rewritten(self) -> bool:
        """A table or a data set would lose its own layout."""
        return not isinstance(self._file, _Rows)

    def problems(self) -> list[Problem]:
        """The first few, with errors first so that no number of warnings can hide one."""
        findings = nsmallest(
            _MOST_PROBLEMS, self.test_set.review(), lambda f: f.severity != "error"
        )
        return [
            self._file.make_problem(each.place, each.message, each.fix, each.severity)
            for each in findings
        ]


def load_set(path: Path, *, for_examples: bool = False) -> IntentSet:
    """Raises FileError."""
    file = IntentSetFile(path, for_examples=for_examples)
    if has_errors(problems := file.problems()):
        raise FileError(problems)
    return file.test_set


def _read(path: Path, *, for_examples: bool) -> DataFile:
    if path.suffix.lower() in (*TABLE_SUFFIXES, ".xlsx", ".xls", ".ods"):
        return _table(path)
    file = _SetYaml(path) if is_yaml(path) else read_data_file(path)
    data = file.data
    if isinstance(data, dict) and "utterances" in map(str.lower, data):
        return file
    splits: dict[KeyPath, Any] = {(): data}
    if isinstance(data, dict):  # CLINC150: each split is a list of pairs.
        use = "train" if for_examples and "train" in data else "test"
        splits = {(name,): rows for name, rows in data.items() if name in (use, f"oos_{use}")}
    found = [
        ((*place, number), row)
        for place, rows in splits.items()
        if isinstance(rows, list)
        for number, row in enumerate(rows)
    ]
    if found and all(isinstance(row, list | dict) for _, row in found):
        rows = (
            row if isinstance(row, dict) else dict(zip(("text", "intent"), row, strict=False))
            for _, row in found
        )
        return _Rows(path, list(map(_named, rows)), lambda row: file.find_line(found[row][0]))
    raise FileError([Problem(path, "This is not an intent test set.", _SHAPE)])


def _named(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row as an utterance. Of two columns that could be one field, the likelier wins.

    The other columns are kept, so that the set's review can say that they are not read.
    """
    cells = {normalize_column_name(name): value for name, value in row.items()}
    found: dict[str, Any] = {}
    for field, names in COLUMN_ALIASES.items():
        found[field] = next((cells.pop(name) for name in names if name in cells), None)
    if not isinstance(cells.get("metadata", {}), dict):
        cells["metadata"] = {"metadata": cells["metadata"]}
    return {
        field: value
        for field, value in (found | cells).items()
        if value not in (None, "") or field == "text"
    }


def _table(path: Path) -> _Rows:
    wanted = [name for names in COLUMN_ALIASES.values() for name in names]
    rows, lines, header_line = read_numbered_table(path, wanted)
    header = _named(dict.fromkeys(rows[0], "-"))
    if header["text"] and "expected_intent" in header:
        return _Rows(path, list(map(_named, rows)), lines.__getitem__)
    pairs = [list(rows[0]), *(list(row.values()) for row in rows)]
    # With no header, the first row's label turns up again below it.
    if len(pairs[0]) == 2 and any(pair[1] == pairs[0][1] for pair in pairs[1:]):
        named = [{"text": text, "expected_intent": intent} for text, intent in pairs]
        return _Rows(path, named, [header_line, *lines].__getitem__)
    message = "It is not clear which columns hold the text and the intent."
    fix = 'Name them "text" and "intent" in the first row.'
    raise FileError([Problem(path, message, fix, header_line)])


def get_augmented_path(project: Path, made: IntentSet) -> Path:
    stem = re.sub(r"[^\w-]+", "-", made.name.removesuffix("_v1"))[:80]
    suffix = ".yaml" if len(made.utterances) <= _MOST_FOR_YAML else ".json"
    return project / "fixtures" / f"{stem}{suffix}"


def save_set(path: Path, test_set: IntentSet, source_path: Path | None = None) -> None:
    """An existing file keeps its comments and layout. Raises InputError and WriteError."""
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise InputError(f"A test set is saved as YAML or JSON. End {path.name} in .yaml or .json.")
    data, text = test_set.model_dump(exclude_defaults=True), None
    for each in data["utterances"] if source_path else ():
        if source_path and each.get("audio"):
            sound = (source_path.parent / each["audio"]).resolve()
            each["audio"] = relative_path(sound, path.parent.resolve())
    data = _in_reading_order(
        data | {"utterances": list(map(_in_reading_order, data["utterances"]))}
    )
    with suppress(FileError):
        text = rewrite_text(path, read_text_and_encoding(path)[0], data)
    text = text or (dump_yaml(data) if is_yaml(path) else format_json(data))
    if is_yaml(path) and len(text) > MAX_YAML_MB * 1_000_000:
        raise InputError(f"As YAML this would be over {MAX_YAML_MB} MB. Save it as .json.")
    if len(text.encode(errors="replace")) > MAX_FILE_MB * 1_000_000:
        raise InputError(f"This would be over {MAX_FILE_MB} MB. Split the set, or add less noise.")
    write_atomically(path, text)


def _in_reading_order(fields: dict[str, Any]) -> dict[str, Any]:
    first = ("id", "test_set_id", "description", "text")
    return dict(sorted(fields.items(), key=lambda f: (f[0] == "utterances", f[0] not in first)))


def find_sets(folder: Path) -> list[Path]:
    return [
        here / name
        for here, names in walk_project(folder)
        if "runs" not in here.relative_to(folder).parts
        for name in names
        if not name.startswith(".") and looks_like_intent_set(here / name)
    ]
