"""Intents mode: the project's test sets, running one, and the evidence."""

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
    """Lists the test sets, with tabs to edit and run a set, read a result and browse past runs."""

    SHOWS_RUN_BAR = False
    HAS_OWN_UNDO = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = IntentsModel(workspace.folder)
        self.result: IntentResultPage | None = None
        self._opening = asyncio.Lock()
        self.list = QListWidget()
        self.list.setAccessibleName("Test sets")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self.picker = ClassifierPicker(workspace)
        start = partial(self.tasks.make_callback, self)
        self.run_button = button(
            "Run the set", start(partial(self._run, spoken=False)), "play", "primary"
        )
        self.speak_button = button(
            "Run as speech…", start(partial(self._run, spoken=True)), "account-voice"
        )
        self.job_runner = SubprocessJobRunner(workspace, [self.run_button, self.speak_button])
        self.editor, self.evidence = (
            IntentSetEditor(workspace, self.job_runner),
            EvidencePage(workspace),
        )
        self.editor.noise_button.clicked.connect(start(self._add_noise))
        self.editor.saved_as_copy.connect(
            lambda path: self.tasks.start(self, self._list_sets(path))
        )
        self.evidence.entry_selected.connect(
            lambda *run: self.tasks.start(self, self.show_entry(*run))
        )
        self._sets, self._results = QStackedWidget(), QStackedWidget()
        self._sets.addWidget(
            empty_state(
                "Does your classifier survive real callers?",
                "Make a test set of utterances and intents, or open a YAML, JSON or CSV file.",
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
        self._sets.addWidget(frame(column(bar, self.editor, spacing=0), "panel"))
        self._results.addWidget(
            empty_state("No result yet", "Run a set, or open a run under Evidence.")
        )
        self.tabs = QTabWidget()
        for page, title in (
            (self._sets, "Test set"),
            (self._results, "Result"),
            (self.evidence, "Evidence"),
        ):
            self.tabs.addTab(page, title)
        adders = row(
            button("New…", start(self._new), "plus"),
            button("Open…", start(self._open), "folder-outline"),
            margin=8,
        )
        side = frame(
            column(row(label("Test sets", "heading"), margin=8), self.list, adders, spacing=0)
        )
        self.setLayout(
            column(
                PersistentSplitter(
                    "IntentsMode horizontal",
                    Qt.Orientation.Horizontal,
                    (side, 210),
                    (self.tabs, 970),
                    stretch_index=1,
                )
            )
        )

    async def refresh(self) -> None:
        """Find the test sets and classifiers again, and read the evidence log again."""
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
        await self._show_set()

    async def show_entry(self, evidence: EvidenceLog, entry: EvidenceEntry) -> None:
        results = await run_in_thread(partial(evidence.read_results, entry))
        score = await run_in_thread(partial(compute_robustness_score, results))
        if self.result:
            self._results.removeWidget(self.result)
            delete_widget(self.result)
        self.result = IntentResultPage(self.workspace, evidence.path, entry, results, score)
        self._results.setCurrentIndex(self._results.addWidget(self.result))
        self.tabs.setCurrentWidget(self._results)

    def undo(self) -> None:
        if self.editor.isVisible():
            self.editor.document.undo()

    def shutdown(self) -> None:
        self.editor.shutdown()

    def accepts_files(self, paths: list[Path]) -> bool:
        return len(paths) == 1

    async def open_files(self, paths: list[Path]) -> None:
        await self.open_set(paths[0].resolve())

    def _choose(self) -> None:
        self.tabs.setCurrentWidget(self._sets)
        self.banner.clear_error()
        self.tasks.start(self, self._show_set())

    async def _show_set(self) -> None:
        async with self._opening:  # A second reading, come late, would undo what was typed.
            path = self.model.paths[self.list.currentRow()] if self.model.paths else None
            if (
                path
                and (path != self.editor.document.path or self.editor.document.is_outdated)
                and self.editor.save()
            ):
                self._sets.setCurrentIndex(0)
                self.editor.show_file(await run_in_thread(partial(IntentSetFile, path)))
            self._sets.setCurrentIndex(bool(path))

    async def _new(self) -> None:
        if name := await dialogs.ask_text(self, "New test set", "Name"):
            await self.open_set(self.model.create_set(name))

    async def _open(self) -> None:
        pattern = "Test sets (*.yaml *.yml *.json *.csv *.tsv);;All files (*)"
        if path := await dialogs.ask_file(self, "A test set", self.workspace.folder, pattern):
            await self.open_set(path)

    async def open_set(self, path: Path) -> None:
        self.tabs.setCurrentWidget(self._sets)
        await self._list_sets(path)

    def _valid_set(self) -> IntentSet:
        self.editor.save()
        if any(each.severity == "error" for each in self.editor.document.intent_set.review()):
            raise InputError(f"This set is not ready. {self.editor.status.text()}")
        return self.editor.document.intent_set

    async def _add_noise(self) -> None:
        dialog = NoiseDialog(self.window(), self.workspace, test_set := self._valid_set())
        if await dialogs.run_dialog(dialog):
            source_path = self.editor.document.path
            await self.open_set(
                await self.model.create_noisy_set(test_set, source_path, dialog.value)
            )

    async def _run(self, *, spoken: bool) -> None:
        workspace, test_set, classifier = (
            self.workspace,
            self._valid_set(),
            self.picker.load_selected(),
        )
        if spoken:
            around = make_editor_context(workspace, workspace.folder / "speech")
            dialog = FormDialog(
                self.window(), "Run as speech", "Run", self.model.speech_settings, around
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
        if done := await self.job_runner.run(run_intent_set_job, request):
            await self.evidence.load_log(log)
            await self.show_entry(self.evidence.evidence, done[0])
            if done[1]:
                self.banner.show_message("\n".join(done[1]))
