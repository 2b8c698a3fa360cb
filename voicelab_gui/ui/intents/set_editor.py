"""The editor for a test set, which saves each change automatically after a short delay."""

import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QTableView, QWidget

from voicelab_gui.audio import devices
from voicelab_gui.audio.frames import encode_wav
from voicelab_gui.core.errors import InputError, VoiceLabError
from voicelab_gui.intents.set_files import IntentSetFile
from voicelab_gui.ui.intents.set_document import IntentSetDocument
from voicelab_gui.ui.intents.set_table_model import IntentSetTableModel
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    icon_button,
    label,
    row,
    with_role,
)
from voicelab_gui.ui.widgets.jobs import SubprocessJobRunner
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import (
    find_unused_path,
    relative_path,
    slugify,
    write_atomically,
)
from voicelab_gui.util.text import format_count, shorten_path
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.intents.run import transcribe_utterance

_SAVE_DELAY_MS = 600
_MAX_RECORDING_S = 28
_SILENCE_THRESHOLD = 0.003
"""A recording whose peak amplitude is below this value is treated as silent."""


class IntentSetEditor(QWidget):
    """An editable table of test utterances, with buttons to paste, record and remove rows."""

    saved_as_copy = Signal(Path)
    """Emitted with the new file when edits could not be saved to the file that was opened."""

    def __init__(self, workspace: Workspace, job_runner: SubprocessJobRunner) -> None:
        super().__init__()
        self._workspace = workspace
        self._job_runner = job_runner
        self.document = IntentSetDocument(workspace.folder)
        self._stop_recording: threading.Event | None = None
        self.model = IntentSetTableModel(self.document)
        self.view = with_role(QTableView(wordWrap=False), "plain")
        self.view.setAccessibleName("Utterances")
        self.view.setModel(self.model)
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.view.verticalHeader().setDefaultSectionSize(26)
        for number, width in enumerate((480, 190)):
            self.view.setColumnWidth(number, width)
        self.intent = line_field(
            accessible_name="Default intent", placeholder="For rows with no intent"
        )
        self.intent.setMaximumWidth(200)
        self.intent.editingFinished.connect(self._set_default_intent)
        self.record_button = button("Record", self._toggle_recording, "microphone")
        self.record_button.setToolTip(
            "Record an utterance with the microphone and add it as a row."
        )
        self.noise_button = button("Add noise…", None, "blur")
        self.noise_button.setToolTip(
            "Copy this test set and add misheard, hesitant and reworded versions of its utterances."
        )
        self.undo_button = icon_button("undo", "Undo (Ctrl+Z)", self.document.undo)
        self.status = label(role="hint", wrap=True)
        tools = row(
            label("Default intent"),
            self.intent,
            STRETCH,
            self.undo_button,
            icon_button(
                "delete-outline", "Remove the selected rows (Delete)", self._remove_selected_rows
            ),
            button("Paste rows", self._paste, "content-paste"),
            self.record_button,
            self.noise_button,
            margin=8,
        )
        self.setLayout(column(tools, self.view, row(self.status, margin=8), spacing=0))
        self.intent.setProperty("scratch", True)
        for keys, action in (("Ctrl+V", self._paste), ("Del", self._remove_selected_rows)):
            QShortcut(
                QKeySequence(keys), self.view, action, context=Qt.ShortcutContext.WidgetShortcut
            )
        self._save_timer = QTimer(self, singleShot=True, interval=_SAVE_DELAY_MS)
        self._save_timer.timeout.connect(self._save_unless_typing)
        self.document.replaced.add(self._update_controls)
        self.document.row_changed.add(lambda _: self._update_controls())
        self.document.edited.add(self._save_timer.start)

    def show_file(self, file: IntentSetFile) -> None:
        """Save the open test set, and then show the test set in `file`."""
        self.save()
        self.document.load(file)

    def save(self) -> bool:
        """Save the test set's edits, and return whether that worked. Show the error if not."""
        self._save_timer.stop()
        banner = self._workspace.banner
        old_path = self.document.path
        try:
            self.document.save()
        except VoiceLabError as error:
            banner.show_error(str(error))
            return False
        if (path := self.document.path) != old_path:
            banner.show_message(
                f"{old_path.name} was not changed. Your changes are in {shorten_path(path)}."
            )
            self.saved_as_copy.emit(path)
        return True

    def _save_unless_typing(self) -> None:
        """Save the test set, or postpone saving while the user is typing in a cell.

        Saving would interrupt the typing: it blocks the window briefly, and if the set has to be
        saved as a new file, the table is reloaded, which closes the cell's editor.
        """
        if self.view.state() == QTableView.State.EditingState:
            self._save_timer.start()
        else:
            self.save()

    def shutdown(self) -> None:
        """Save any unsaved edits, and stop any recording in progress."""
        self.save()
        if self._stop_recording:
            self._stop_recording.set()

    def _update_controls(self) -> None:
        """Refresh the default intent, Undo button and status line to match the open test set."""
        test_set = self.document.intent_set
        self.intent.setText(test_set.expected)
        self.undo_button.setEnabled(self.document.can_undo)
        if not test_set.utterances:
            text = "Type an utterance in the last row, paste from a spreadsheet, or click Record."
            role = "hint"
        elif problems := list(test_set.review()):
            problem = next(
                (problem for problem in problems if problem.severity == "error"), problems[0]
            )
            row_name = f"Row {int(problem.place[1]) + 1}: " if len(problem.place) > 1 else ""
            text = f"{row_name}{problem.message} {problem.fix}"
            role = problem.severity
        else:
            sizes = (
                format_count(len(test_set.utterances), "utterance"),
                format_count(len(test_set.intents()), "intent"),
            )
            save_note = (
                "Changes are saved automatically."
                if self.document.can_overwrite
                else "Your edits will be saved to a copy, and not to this file."
            )
            text = f"{', '.join(sizes)}. {save_note}"
            role = "hint"
        with_role(self.status, role).setText(text)

    def _set_default_intent(self) -> None:
        if (text := self.intent.text().strip()) != self.document.intent_set.expected:
            self.document.set_default_intent(text)

    def _paste(self) -> None:
        self.document.paste(QApplication.clipboard().text())
        self.view.scrollToBottom()

    def _remove_selected_rows(self) -> None:
        if rows := {index.row() for index in self.view.selectionModel().selectedIndexes()}:
            self.document.remove_rows(rows)

    def _toggle_recording(self) -> None:
        if self._stop_recording:
            self._stop_recording.set()
        else:
            self._workspace.tasks.start(self, self._record())

    async def _record(self) -> None:
        """Record an utterance from the microphone, transcribe it and append it to the test set."""
        workspace = self._workspace
        set_path = self.document.path
        self._stop_recording = threading.Event()
        self.record_button.setText("Stop recording")
        try:
            device = workspace.settings.input_device
            audio = await run_in_thread(
                partial(devices.record_microphone, device, self._stop_recording, _MAX_RECORDING_S)
            )
        finally:
            self._stop_recording = None
            self.record_button.setText("Record")
        if abs(audio).max(initial=0) < _SILENCE_THRESHOLD:
            raise InputError("The recording is silent. Check the microphone in Settings.")
        file = find_unused_path(
            workspace.folder / "recordings" / "utterances", slugify(set_path.stem), ".wav"
        )
        write_atomically(file, encode_wav(audio))
        text = None
        try:
            text = await self._job_runner.run(
                transcribe_utterance, workspace.active_models(), audio
            )
        finally:  # Keep the audio even if transcription fails, so the user can type the text.
            if self.document.path == set_path:
                self.document.add_recording(text or "", relative_path(file, set_path.parent))
                self.view.scrollToBottom()
