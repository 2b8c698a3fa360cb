"""Intents mode: the project's test sets, running one, and the evidence."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH, EvidenceEntry, EvidenceLog
from voicelab_gui.intents.noise import augment_set
from voicelab_gui.intents.score import compute_robustness_score
from voicelab_gui.intents.set_files import IntentSetFile, find_sets, get_augmented_path, save_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui.editors.catalogue import make_editor_context
from voicelab_gui.ui.forms.form import FormDialog
from voicelab_gui.ui.intents.classifier_picker import ClassifierPicker
from voicelab_gui.ui.intents.dialogs import NoiseDialog
from voicelab_gui.ui.intents.evidence_page import EvidencePage
from voicelab_gui.ui.intents.result_page import IntentResultPage
from voicelab_gui.ui.intents.set_editor import IntentSetEditor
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
from voicelab_gui.util.files import find_unused_path, slugify
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings
from voicelab_gui.workflows.intents.run import IntentRunRequest, run_intent_set_job


class IntentsMode(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._banner = workspace, workspace.banner
        self.paths: list[Path] = []
        self.result: IntentResultPage | None = None
        self._outside: list[Path] = []
        self._opening = asyncio.Lock()
        self._speech = IntentAudioSettings.model_validate(
            IntentAudioSettings(limit=20).model_dump()
        )
        self.list = QListWidget()
        self.list.setAccessibleName("Test sets")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self.picker, start = ClassifierPicker(workspace), self._banner.make_job_callback
        self.run_button = button(
            "Run the set", partial(self._start, spoken=False), "play", "primary"
        )
        self.speak_button = button(
            "Run as speech…", partial(self._start, spoken=True), "account-voice"
        )
        self.job_runner = SubprocessJobRunner(workspace, [self.run_button, self.speak_button])
        self.editor, self.evidence = (
            IntentSetEditor(workspace, self.job_runner),
            EvidencePage(workspace),
        )
        self.editor.noise_button.clicked.connect(start(self._add_noise))
        self.editor.saved_as_copy.connect(lambda path: self._banner.start_job(self.refresh(path)))
        self.evidence.entry_selected.connect(
            lambda *run: self._banner.start_job(self.show_entry(*run), cancel_on_close=True)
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

    async def refresh(self, path_to_select: Path | None = None) -> None:
        found = await run_in_thread(partial(find_sets, self._workspace.folder))
        self._outside += (
            [path_to_select]
            if path_to_select and path_to_select not in (*found, *self._outside)
            else []
        )
        self.paths = list(dict.fromkeys(filter(Path.is_file, (*found, *self._outside))))
        if path_to_select is None and self.editor.path in self.paths:
            path_to_select = self.editor.path
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems([path.name for path in self.paths])
        self.list.setCurrentRow(
            self.paths.index(path_to_select) if path_to_select in self.paths else 0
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
        self.result = IntentResultPage(self._workspace, evidence.path, entry, results, score)
        self._results.setCurrentIndex(self._results.addWidget(self.result))
        self.tabs.setCurrentWidget(self._results)

    def undo(self) -> None:
        if self.editor.isVisible():
            self.editor.model.undo()

    def shutdown(self) -> None:
        self.editor.shutdown()

    def _choose(self) -> None:
        self.tabs.setCurrentWidget(self._sets)
        self._banner.clear_error()
        self._banner.start_job(self._show_set(), cancel_on_close=True)

    async def _show_set(self) -> None:
        async with self._opening:  # A second reading, come late, would undo what was typed.
            path = self.paths[self.list.currentRow()] if self.paths else None
            if (
                path
                and (path != self.editor.path or self.editor.is_outdated)
                and self.editor.save()
            ):
                self._sets.setCurrentIndex(0)
                self.editor.show_file(await run_in_thread(partial(IntentSetFile, path)))
            self._sets.setCurrentIndex(bool(path))

    async def _new(self) -> None:
        if name := await dialogs.ask_text(self, "New test set", "Name"):
            path = find_unused_path(self._workspace.folder / "fixtures", slugify(name), ".yaml")
            save_set(path, IntentSet(id=name, utterances=[]))
            await self.open_set(path)

    async def _open(self) -> None:
        pattern = "Test sets (*.yaml *.yml *.json *.csv *.tsv);;All files (*)"
        if path := await dialogs.ask_file(self, "A test set", self._workspace.folder, pattern):
            await self.open_set(path)

    async def open_set(self, path: Path) -> None:
        self.tabs.setCurrentWidget(self._sets)
        await self.refresh(path)

    def _valid_set(self) -> IntentSet:
        self.editor.save()
        if any(each.severity == "error" for each in self.editor.model.intent_set.review()):
            raise InputError(f"This set is not ready. {self.editor.status.text()}")
        return self.editor.model.intent_set

    async def _add_noise(self) -> None:
        dialog = NoiseDialog(self.window(), self._workspace, test_set := self._valid_set())
        if await dialogs.run_dialog(dialog):
            made = await run_in_thread(partial(augment_set, test_set, dialog.value))
            usual = get_augmented_path(self._workspace.folder, made)
            path = find_unused_path(usual.parent, usual.stem, usual.suffix)
            await run_in_thread(partial(save_set, path, made, self.editor.path))
            await self.open_set(path)

    def _start(self, *, spoken: bool) -> None:
        self._banner.clear_error()
        self._banner.start_job(self._run(spoken=spoken), cancel_on_close=True)

    async def _run(self, *, spoken: bool) -> None:
        workspace, test_set, classifier = (
            self._workspace,
            self._valid_set(),
            self.picker.load_selected(),
        )
        if spoken:
            around = make_editor_context(workspace, workspace.folder / "speech")
            dialog = FormDialog(self.window(), "Run as speech", "Run", self._speech, around)
            if not await dialogs.run_dialog(dialog):
                return
            self._speech = dialog.value
        log, speech = workspace.folder / DEFAULT_LOG_PATH, self._speech if spoken else None
        request = IntentRunRequest(
            self.editor.path, test_set, classifier, log, None, speech, workspace.active_models()
        )
        if done := await self.job_runner.run(run_intent_set_job, request):
            await self.evidence.load_log(log)
            await self.show_entry(self.evidence.evidence, done[0])
            if done[1]:
                self._banner.show_message("\n".join(done[1]))
