"""The main view of Intents mode, which edits and runs test sets and shows their results."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH, EvidenceEntry, EvidenceLog
from voicelab_gui.intents.score import compute_robustness_score
from voicelab_gui.intents.set_files import IntentSetFile
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui.editors.catalogue import make_editor_context
from voicelab_gui.ui.forms.form import FormDialog
from voicelab_gui.ui.intents.classifier_picker import ClassifierPicker
from voicelab_gui.ui.intents.dialogs import NoiseDialog
from voicelab_gui.ui.intents.evidence_page import EvidencePage
from voicelab_gui.ui.intents.intents_model import IntentsModel
from voicelab_gui.ui.intents.result_page import IntentResultPage
from voicelab_gui.ui.intents.set_editor import IntentSetEditor
from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    button,
    column,
    delete_widget,
    empty_state,
    frame,
    label,
    row,
)
from voicelab_gui.ui.widgets.jobs import SubprocessJobRunner
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.intents.run import IntentRunRequest, run_intent_set_job


class IntentsMode(Mode):
    """The view in which users edit intent test sets, run them and read the results."""

    SHOWS_RUN_BAR = False
    HAS_OWN_UNDO = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = IntentsModel(workspace.folder)
        self.result: IntentResultPage | None = None
        self._load_lock = asyncio.Lock()
        self.list = QListWidget()
        self.list.setAccessibleName("Test sets")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._open_selected_set)
        self.picker = ClassifierPicker(workspace)
        make_callback = partial(self.tasks.make_callback, self)
        self.run_button = button(
            "Run test set", make_callback(partial(self._run, spoken=False)), "play", "primary"
        )
        self.speak_button = button(
            "Run as speech…", make_callback(partial(self._run, spoken=True)), "account-voice"
        )
        self.speak_button.setToolTip(
            "Turn each utterance into speech, transcribe it, and classify the transcript."
        )
        self.job_runner = SubprocessJobRunner(workspace, [self.run_button, self.speak_button])
        self.editor = IntentSetEditor(workspace, self.job_runner)
        self.evidence = EvidencePage(workspace)
        self.editor.noise_button.clicked.connect(make_callback(self._add_noise))
        self.editor.saved_as_copy.connect(
            lambda path: self.tasks.start(self, self._list_sets(path))
        )
        self.evidence.entry_selected.connect(
            lambda *run: self.tasks.start(self, self.show_entry(*run))
        )
        self._set_pages = QStackedWidget()
        self._result_pages = QStackedWidget()
        self._set_pages.addWidget(
            empty_state(
                "Test your intent classifier",
                "A test set lists what callers say and the intent expected for each utterance. "
                "Create a test set, or open a YAML, JSON or CSV file.",
            )
        )
        bar = row(
            self.picker,
            STRETCH,
            self.job_runner.cancel_button,
            self.speak_button,
            self.run_button,
            margin=8,
        )
        self._set_pages.addWidget(frame(column(bar, self.editor, spacing=0), "panel"))
        self._result_pages.addWidget(
            empty_state(
                "No result yet", "Run a test set, or open a past run on the Evidence log tab."
            )
        )
        self.tabs = QTabWidget()
        for page, title in (
            (self._set_pages, "Test set"),
            (self._result_pages, "Result"),
            (self.evidence, "Evidence log"),
        ):
            self.tabs.addTab(page, title)
        list_buttons = row(
            button("New…", make_callback(self._create_set), "plus"),
            button("Open…", make_callback(self._browse_for_set), "folder-outline"),
            margin=8,
        )
        sidebar = frame(
            column(row(label("Test sets", "heading"), margin=8), self.list, list_buttons, spacing=0)
        )
        self.setLayout(
            column(
                PersistentSplitter(
                    "IntentsMode horizontal",
                    Qt.Orientation.Horizontal,
                    (sidebar, 210),
                    (self.tabs, 970),
                    stretch_index=1,
                )
            )
        )

    async def refresh(self) -> None:
        """Reload the lists of test sets, classifiers and past runs from disk."""
        await self._list_sets()

    async def _list_sets(self, path_to_select: Path | None = None) -> None:
        await self.model.refresh(path_to_select)
        if path_to_select is None and self.editor.document.path in self.model.paths:
            path_to_select = self.editor.document.path
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems([path.name for path in self.model.paths])
        self.list.setCurrentRow(
            self.model.paths.index(path_to_select) if path_to_select in self.model.paths else 0
        )
        self.list.blockSignals(False)
        await self.picker.refresh()
        await self.evidence.load_log()
        await self._load_selected_set()

    async def show_entry(self, evidence: EvidenceLog, entry: EvidenceEntry) -> None:
        """Show the result of a past test set run on the Result tab."""
        results = await run_in_thread(partial(evidence.read_results, entry))
        score = await run_in_thread(partial(compute_robustness_score, results))
        if self.result:
            self._result_pages.removeWidget(self.result)
            delete_widget(self.result)
        self.result = IntentResultPage(self.workspace, evidence.path, entry, results, score)
        self._result_pages.setCurrentIndex(self._result_pages.addWidget(self.result))
        self.tabs.setCurrentWidget(self._result_pages)

    def undo(self) -> None:
        if self.editor.isVisible():
            self.editor.document.undo()

    def shutdown(self) -> None:
        self.editor.shutdown()

    def accepts_files(self, paths: list[Path]) -> bool:
        return len(paths) == 1

    async def open_files(self, paths: list[Path]) -> None:
        await self.open_set(paths[0].resolve())

    def _open_selected_set(self) -> None:
        self.tabs.setCurrentWidget(self._set_pages)
        self.banner.clear_error()
        self.tasks.start(self, self._load_selected_set())

    async def _load_selected_set(self) -> None:
        # Without the lock, a second load could finish late and discard what the user has typed.
        async with self._load_lock:
            path = self.model.paths[self.list.currentRow()] if self.model.paths else None
            if (
                path
                and (path != self.editor.document.path or self.editor.document.is_outdated)
                and self.editor.save()
            ):
                self._set_pages.setCurrentIndex(0)
                self.editor.show_file(await run_in_thread(partial(IntentSetFile, path)))
            self._set_pages.setCurrentIndex(1 if path else 0)

    async def _create_set(self) -> None:
        if name := await dialogs.ask_text(self, "New test set", "Name"):
            await self.open_set(self.model.create_set(name))

    async def _browse_for_set(self) -> None:
        pattern = "Test sets (*.yaml *.yml *.json *.csv *.tsv);;All files (*)"
        if path := await dialogs.ask_file(self, "Open a test set", self.workspace.folder, pattern):
            await self.open_set(path)

    async def open_set(self, path: Path) -> None:
        """Show a test set in the editor, and add it to the list if it is not there."""
        self.tabs.setCurrentWidget(self._set_pages)
        await self._list_sets(path)

    def _require_valid_set(self) -> IntentSet:
        """Save the open test set and return it. Raises InputError if the set is invalid."""
        self.editor.save()
        if any(problem.severity == "error" for problem in self.editor.document.intent_set.review()):
            raise InputError(
                f"This test set is invalid, so it cannot be used. {self.editor.status.text()}"
            )
        return self.editor.document.intent_set

    async def _add_noise(self) -> None:
        test_set = self._require_valid_set()
        dialog = NoiseDialog(self.window(), self.workspace, test_set)
        if await dialogs.run_dialog(dialog):
            source_path = self.editor.document.path
            await self.open_set(
                await self.model.create_noisy_set(test_set, source_path, dialog.value)
            )

    async def _run(self, *, spoken: bool) -> None:
        """Run the open test set against the selected classifier, and show the result."""
        workspace = self.workspace
        test_set = self._require_valid_set()
        classifier = self.picker.load_selected()
        if spoken:
            context = make_editor_context(workspace, workspace.folder / "speech")
            dialog = FormDialog(
                self.window(),
                "Run the test set as speech",
                "Run",
                self.model.speech_settings,
                context,
            )
            if not await dialogs.run_dialog(dialog):
                return
            self.model.speech_settings = dialog.value
        log = workspace.folder / DEFAULT_LOG_PATH
        speech = self.model.speech_settings if spoken else None
        request = IntentRunRequest(
            self.editor.document.path,
            test_set,
            classifier,
            log,
            None,
            speech,
            workspace.active_models(),
        )
        if output := await self.job_runner.run(run_intent_set_job, request):
            entry, notes = output
            await self.evidence.load_log(log)
            await self.show_entry(self.evidence.evidence, entry)
            if notes:
                self.banner.show_message("\n".join(notes))
