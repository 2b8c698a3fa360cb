"""Intents mode: the project's test sets, running one, and the evidence."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import slug, unused_path
from voicelab_gui.core.threads import in_thread
from voicelab_gui.intents.evidence import USUAL_LOG, Entry, Evidence
from voicelab_gui.intents.files import SetFile, augmented_path, find_sets, save_set
from voicelab_gui.intents.noise import augmented
from voicelab_gui.intents.score import score_of
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.editors.catalogue import surroundings
from voicelab_gui.ui.errands import Errands
from voicelab_gui.ui.forms.dialog import FormDialog
from voicelab_gui.ui.intents.dialogs import NoiseDialog
from voicelab_gui.ui.intents.editor import SetEditor
from voicelab_gui.ui.intents.evidence import EvidencePage
from voicelab_gui.ui.intents.picker import ClassifierPicker
from voicelab_gui.ui.intents.result import ResultPage
from voicelab_gui.ui.widgets import (
    STRETCH,
    button,
    column,
    discard,
    empty_state,
    frame,
    label,
    row,
    splitter,
)
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.intents.running import IntentRequest, run_set_quietly
from voicelab_gui.workflows.intents.speech import Speech


class IntentsMode(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._banner = workspace, workspace.banner
        self.paths: list[Path] = []
        self.result: ResultPage | None = None
        self._outside: list[Path] = []
        self._opening = asyncio.Lock()
        self._speech = Speech.model_validate(Speech(limit=20).model_dump())
        self.list = QListWidget()
        self.list.setAccessibleName("Test sets")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self.picker, start = ClassifierPicker(workspace), self._banner.starter
        self.run_button = button(
            "Run the set", partial(self._start, spoken=False), "play", "primary"
        )
        self.speak_button = button(
            "Run as speech…", partial(self._start, spoken=True), "account-voice"
        )
        self.errands = Errands(workspace, [self.run_button, self.speak_button])
        self.editor, self.evidence = SetEditor(workspace, self.errands), EvidencePage(workspace)
        self.editor.noise_button.clicked.connect(start(self._add_noise))
        self.editor.moved.connect(lambda path: self._banner.start(self.look_around(path)))
        self.evidence.entry_chosen.connect(
            lambda *run: self._banner.start(self.show_entry(*run), expendable=True)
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
            self.errands.cancel_button,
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
            column(splitter(Qt.Orientation.Horizontal, (side, 210), (self.tabs, 970), grows=1))
        )

    async def look_around(self, wanted: Path | None = None) -> None:
        found = await in_thread(partial(find_sets, self._workspace.folder))
        self._outside += [wanted] if wanted and wanted not in (*found, *self._outside) else []
        self.paths = list(dict.fromkeys(filter(Path.is_file, (*found, *self._outside))))
        if wanted is None and self.editor.path in self.paths:
            wanted = self.editor.path
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems([path.name for path in self.paths])
        self.list.setCurrentRow(self.paths.index(wanted) if wanted in self.paths else 0)
        self.list.blockSignals(False)
        await self.picker.look_around()
        await self.evidence.read()
        await self._show_set()

    async def show_entry(self, evidence: Evidence, entry: Entry) -> None:
        results = await in_thread(partial(evidence.results, entry))
        score = await in_thread(partial(score_of, results))
        if self.result:
            self._results.removeWidget(self.result)
            discard(self.result)
        self.result = ResultPage(self._workspace, evidence.log, entry, results, score)
        self._results.setCurrentIndex(self._results.addWidget(self.result))
        self.tabs.setCurrentWidget(self._results)

    def undo(self) -> None:
        if self.editor.isVisible():
            self.editor.model.undo()

    def shut(self) -> None:
        self.editor.shut()

    def _choose(self) -> None:
        self.tabs.setCurrentWidget(self._sets)
        self._banner.forget_trouble()
        self._banner.start(self._show_set(), expendable=True)

    async def _show_set(self) -> None:
        async with self._opening:  # A second reading, come late, would undo what was typed.
            path = self.paths[self.list.currentRow()] if self.paths else None
            if (
                path
                and (path != self.editor.path or self.editor.is_outdated)
                and self.editor.save()
            ):
                self._sets.setCurrentIndex(0)
                self.editor.show_file(await in_thread(partial(SetFile, path)))
            self._sets.setCurrentIndex(bool(path))

    async def _new(self) -> None:
        if name := await dialogs.ask_text(self, "New test set", "Name"):
            path = unused_path(self._workspace.folder / "fixtures", slug(name), ".yaml")
            save_set(path, IntentSet(id=name, utterances=[]))
            await self.open_set(path)

    async def _open(self) -> None:
        pattern = "Test sets (*.yaml *.yml *.json *.csv *.tsv);;All files (*)"
        if path := await dialogs.ask_file(self, "A test set", self._workspace.folder, pattern):
            await self.open_set(path)

    async def open_set(self, path: Path) -> None:
        self.tabs.setCurrentWidget(self._sets)
        await self.look_around(path)

    def _valid_set(self) -> IntentSet:
        self.editor.save()
        if any(each.severity == "error" for each in self.editor.model.set.review()):
            raise InputError(f"This set is not ready. {self.editor.status.text()}")
        return self.editor.model.set

    async def _add_noise(self) -> None:
        dialog = NoiseDialog(self.window(), self._workspace, test_set := self._valid_set())
        if await dialogs.answered(dialog):
            made = await in_thread(partial(augmented, test_set, dialog.value))
            usual = augmented_path(self._workspace.folder, made)
            path = unused_path(usual.parent, usual.stem, usual.suffix)
            await in_thread(partial(save_set, path, made, self.editor.path))
            await self.open_set(path)

    def _start(self, *, spoken: bool) -> None:
        self._banner.forget_trouble()
        self._banner.start(self._run(spoken=spoken), expendable=True)

    async def _run(self, *, spoken: bool) -> None:
        workspace, test_set, classifier = self._workspace, self._valid_set(), self.picker.chosen()
        if spoken:
            around = surroundings(workspace, workspace.folder / "speech")
            dialog = FormDialog(self.window(), "Run as speech", "Run", self._speech, around)
            if not await dialogs.answered(dialog):
                return
            self._speech = dialog.value
        log, speech = workspace.folder / USUAL_LOG, self._speech if spoken else None
        request = IntentRequest(
            self.editor.path, test_set, classifier, log, None, speech, workspace.models()
        )
        if done := await self.errands.run(run_set_quietly, request):
            await self.evidence.read(log)
            await self.show_entry(self.evidence.evidence, done[0])
            if done[1]:
                self._banner.tell("\n".join(done[1]))
