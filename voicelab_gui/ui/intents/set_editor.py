"""Edits one test set. Each change is saved a moment later."""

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

_SAVE_AFTER_MS = 600
_LONGEST_TAKE_S = 28


class IntentSetEditor(QWidget):
    """Shows an IntentSetDocument as a table, with buttons to paste, record and remove rows."""

    saved_as_copy = Signal(Path)
    """Emitted with the new file when edits could not be saved to the file that was opened."""

    def __init__(self, workspace: Workspace, job_runner: SubprocessJobRunner) -> None:
        super().__init__()
        self._workspace = workspace
        self._job_runner = job_runner
        self.document = IntentSetDocument(workspace.folder)
        self._stop: threading.Event | None = None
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
            accessible_name="Intent of the set", placeholder="For rows with none"
        )
        self.intent.setMaximumWidth(200)
        self.intent.editingFinished.connect(self._set_intent)
        self.record_button = button("Record", self._toggle_recording, "microphone")
        self.noise_button = button("Add noise…", None, "blur")
        self.undo_button = icon_button("undo", "Undo (Ctrl+Z)", self.document.undo)
        self.status = label(role="hint", wrap=True)
        tools = row(
            label("Intent"),
            self.intent,
            STRETCH,
            self.undo_button,
            icon_button("delete-outline", "Remove the selected rows (Delete)", self._remove),
            button("Paste rows", self._paste, "content-paste"),
            self.record_button,
            self.noise_button,
            margin=8,
        )
        self.setLayout(column(tools, self.view, row(self.status, margin=8), spacing=0))
        self.intent.setProperty("scratch", True)
        for keys, act in (("Ctrl+V", self._paste), ("Del", self._remove)):
            QShortcut(QKeySequence(keys), self.view, act, context=Qt.ShortcutContext.WidgetShortcut)
        self._due = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS)
        self._due.timeout.connect(self._save_unless_typing)
        self.document.replaced.add(self._describe)
        self.document.row_changed.add(lambda _: self._describe())
        self.document.edited.add(self._due.start)

    def show_file(self, file: IntentSetFile) -> None:
        """Save the open set, and then show another."""
        self.save()
        self.document.load(file)

    def save(self) -> bool:
        """Save any unsaved edits, and return whether that worked. An error goes to the banner."""
        self._due.stop()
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
        """Saving takes a moment, and a copy is shown afresh, which would close the cell."""
        if self.view.state() == QTableView.State.EditingState:
            self._due.start()
        else:
            self.save()

    def shutdown(self) -> None:
        self.save()
        if self._stop:
            self._stop.set()

    def _describe(self) -> None:
        test_set = self.document.intent_set
        self.intent.setText(test_set.expected)
        self.undo_button.setEnabled(self.document.can_undo)
        if not test_set.utterances:
            text, role = "Type in the row marked +, paste from a spreadsheet, or record.", "hint"
        elif fault := min(test_set.review(), key=lambda f: f.severity != "error", default=None):
            row_name = f"Row {int(fault.place[1]) + 1}: " if len(fault.place) > 1 else ""
            text, role = f"{row_name}{fault.message} {fault.fix}", fault.severity
        else:
            sizes = (
                format_count(len(test_set.utterances), "utterance"),
                format_count(len(test_set.intents()), "intent"),
            )
            how = (
                "Changes are saved as you go."
                if self.document.can_overwrite
                else "Changes go into a copy."
            )
            text, role = f"{', '.join(sizes)}. {how}", "hint"
        with_role(self.status, role).setText(text)

    def _set_intent(self) -> None:
        if (text := self.intent.text().strip()) != self.document.intent_set.expected:
            self.document.set_default_intent(text)

    def _paste(self) -> None:
        self.document.paste(QApplication.clipboard().text())
        self.view.scrollToBottom()

    def _remove(self) -> None:
        if rows := {each.row() for each in self.view.selectionModel().selectedIndexes()}:
            self.document.remove_rows(rows)

    def _toggle_recording(self) -> None:
        if self._stop:
            self._stop.set()
        else:
            self._workspace.tasks.start(self, self._record())

    async def _record(self) -> None:
        workspace, set_path = self._workspace, self.document.path
        self._stop = threading.Event()
        self.record_button.setText("Stop recording")
        try:
            device = workspace.settings.input_device
            sound = await run_in_thread(
                partial(devices.record_microphone, device, self._stop, _LONGEST_TAKE_S)
            )
        finally:
            self._stop = None
            self.record_button.setText("Record")
        if abs(sound).max(initial=0) < 0.003:
            raise InputError("The microphone heard nothing. Check it under Settings.")
        file = find_unused_path(
            workspace.folder / "recordings" / "utterances", slugify(set_path.stem), ".wav"
        )
        write_atomically(file, encode_wav(sound))
        text = None
        try:
            text = await self._job_runner.run(
                transcribe_utterance, workspace.active_models(), sound
            )
        finally:  # The take is kept even if its words must be typed.
            if self.document.path == set_path:
                self.document.add_recording(text or "", relative_path(file, set_path.parent))
                self.view.scrollToBottom()
