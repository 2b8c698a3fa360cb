"""Holds and edits the test set that is open in Intents mode. This module does not use Qt."""

import csv
import io
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.csv_table import normalize_column_name
from voicelab_gui.intents.file_detection import COLUMN_ALIASES
from voicelab_gui.intents.set_files import IntentSetFile, save_set
from voicelab_gui.intents.sets import MAX_UTTERANCE_CHARS, IntentSet, Utterance, split_tags
from voicelab_gui.ui.callbacks import Callbacks
from voicelab_gui.util.files import find_unused_path, read_file_stamp, slugify

_MAX_UNDO_STEPS = 50


class IntentSetDocument:
    """An open file of utterances and their expected intents, with editing, undo and saving."""

    def __init__(self, project: Path) -> None:
        self.path = Path()
        self.intent_set = IntentSet(utterances=[])
        self.can_overwrite = True
        """Whether saving may replace the file. Edits are saved to a copy if the file is outside the
        project, or if Voice Lab cannot rewrite the file without losing part of it."""
        self.is_unsaved = False
        self.replaced: Callbacks[[]] = Callbacks()
        """Notified when any number of utterances may have been edited, added or removed."""
        self.row_changed: Callbacks[[int]] = Callbacks()
        """Notified with the index of the one utterance that was edited or appended."""
        self.edited: Callbacks[[]] = Callbacks()
        """Notified after every edit and undo."""
        self._project = project
        self._file_stamp: object = None
        self._undo_stack: list[IntentSet] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    @property
    def is_outdated(self) -> bool:
        """Whether the file has changed on disk and can be reloaded without losing any edits."""
        return not self.is_unsaved and read_file_stamp(self.path) != self._file_stamp

    def load(self, file: IntentSetFile) -> None:
        """Replace the document with a file's test set, dropping unsaved edits and undo steps."""
        self.path = file.path
        self.intent_set = file.test_set
        self.can_overwrite = file.can_be_rewritten and file.path.is_relative_to(self._project)
        self.is_unsaved = False
        self._file_stamp = read_file_stamp(file.path)
        self._undo_stack = []
        self.replaced.notify()

    def save(self) -> None:
        """Save any unsaved edits. Raises VoiceLabError if they cannot be written.

        The test set is saved as a new file in the project if the original has changed on disk, is
        outside the project, or cannot be rewritten without losing part of it. Later edits then go
        to the new file.
        """
        if not self.is_unsaved:
            return
        if self.can_overwrite and read_file_stamp(self.path) == self._file_stamp:
            save_set(self.path, self.intent_set, source_path=self.path)
            self.is_unsaved = False
            self._file_stamp = read_file_stamp(self.path)
        else:
            name = slugify(self.intent_set.name)
            copy = find_unused_path(self._project / "fixtures", name, ".json")
            save_set(copy, self.intent_set, source_path=self.path)
            self.load(IntentSetFile(copy))

    def undo(self) -> None:
        if self._undo_stack:
            self.intent_set = self._undo_stack.pop()
            self.replaced.notify()
            self._mark_edited()

    def set_default_intent(self, intent: str) -> None:
        """Set the intent that is expected for utterances that do not specify an intent."""
        self._edit_set(self._make_intent_fields(intent))

    def add_recording(self, text: str, audio: str) -> None:
        """Append an utterance with its audio file, whose path is relative to the set's folder."""
        self._append([self._make_utterance(text, audio=audio)])

    def remove_rows(self, rows: set[int]) -> None:
        # An utterance with no id is named by its position, and variants refer to that name. So
        # in a set with variants, each utterance gets its name as an id before the positions shift.
        utterances = self.intent_set.utterances
        has_variants = any(utterance.source_id for utterance in utterances)
        remaining = [
            utterance.model_copy(update={"id": name}) if has_variants else utterance
            for row, (name, utterance) in enumerate(
                zip(self.intent_set.ids(), utterances, strict=True)
            )
            if row not in rows
        ]
        self._edit_set({"utterances": remaining})

    def paste(self, text: str) -> None:
        """Append an utterance for each line of plain text, or each row copied from a spreadsheet.

        The columns are the utterance, its intent and its tags, unless a header row names them.
        """
        dialect: dict[str, Any] = (
            {"delimiter": "\t"} if "\t" in text else {"delimiter": "\x1f", "quotechar": None}
        )
        reader = csv.reader(io.StringIO(text, newline=None), **dialect)
        rows = [row for row in reader if any(map(str.strip, row))]
        headings = [normalize_column_name(cell) for cell in rows[0]] if rows else []
        columns = [
            next((n for n, heading in enumerate(headings) if heading in COLUMN_ALIASES[field]), -1)
            for field in ("text", "expected_intent", "tags")
        ]
        has_header = min(columns[:2]) >= 0
        if has_header:
            rows = rows[1:]
        else:
            columns = [0, 1, 2]
        self._append(
            [
                self._make_utterance(*(row[n] if 0 <= n < len(row) else "" for n in columns))
                for row in rows
            ]
        )

    def set_text(self, row: int, text: str) -> None:
        """Set an utterance's text. Editing the empty row at the end appends an utterance."""
        self._edit_row(row, {"text": text})

    def set_intent(self, row: int, intent: str) -> None:
        """Set an utterance's expected intent, storing it only if it is not the set's default."""
        is_default = intent == self.intent_set.expected
        self._edit_row(row, self._make_intent_fields("" if is_default else intent))

    def set_tags(self, row: int, text: str) -> None:
        """Set an utterance's tags from the text that the user typed.

        The Tags column also shows the "condition" entry of the utterance's metadata, as if it were
        a tag. If the user has removed it from `text`, that metadata entry is deleted.
        """
        tags = split_tags(text)
        metadata = dict(self._get_utterance(row).metadata)
        condition = metadata.get("condition")
        if condition not in tags:
            metadata.pop("condition", None)
        self._edit_row(
            row, {"tags": [tag for tag in tags if tag != condition], "metadata": metadata}
        )

    def _make_intent_fields(self, intent: str) -> dict[str, Any]:
        """Return the field values that set an utterance's expected intent.

        A test set stores intents in either `expected_intent` or `expected_label`. The field that
        this set uses gets `intent`, and the other field is cleared.
        """
        return {"expected_intent": "", "expected_label": "", self.intent_set.label_key: intent}

    def _make_utterance(
        self, text: str, intent: str = "", tags: str = "", audio: str = ""
    ) -> Utterance:
        return Utterance.model_validate(
            {
                "text": text[:MAX_UTTERANCE_CHARS],
                self.intent_set.label_key: intent,
                "tags": tags,
                "audio": audio,
            }
        )

    def _get_utterance(self, row: int) -> Utterance:
        utterances = self.intent_set.utterances
        return utterances[row] if row < len(utterances) else self._make_utterance("")

    def _append(self, utterances: list[Utterance]) -> None:
        self._edit_set({"utterances": [*self.intent_set.utterances, *utterances]})

    def _edit_set(self, fields: dict[str, Any]) -> None:
        self._apply(fields)
        self.replaced.notify()
        self._mark_edited()

    def _edit_row(self, row: int, fields: dict[str, Any]) -> None:
        utterances = self.intent_set.utterances
        edited = self._get_utterance(row).model_copy(update=fields)
        self._apply({"utterances": [*utterances[:row], edited, *utterances[row + 1 :]]})
        self.row_changed.notify(row)
        self._mark_edited()

    def _apply(self, fields: dict[str, Any]) -> None:
        self._undo_stack = [*self._undo_stack[-_MAX_UNDO_STEPS:], self.intent_set]
        self.intent_set = self.intent_set.model_copy(update=fields)

    def _mark_edited(self) -> None:
        self.is_unsaved = True
        self.edited.notify()
