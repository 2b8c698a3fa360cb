"""Making more of a finished call: a test from it, or a fork of it."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from voicelab_gui.config.editing.mentions import paths_to
from voicelab_gui.config.editing.operations import Change
from voicelab_gui.config.header import new_document
from voicelab_gui.core.threads import in_thread
from voicelab_gui.runner.request import Fork, RunRequest
from voicelab_gui.store.runs import PlannedCall, RunFolder
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.fields import line_field
from voicelab_gui.ui.widgets import STRETCH, Choices, label, labelled
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.save_as_test import Source

_LABEL_WIDTH = 96


class SaveDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, source: Source, name: str) -> None:
        super().__init__(parent, "Save as a test", "Save as test", (680, 440))
        self.name = line_field(name, "Name")
        self.form = Choices("The caller")
        recorded = "recordings" if source.record.tracks or source.record.mixed else "lines"
        self.form.addItem(f"Says the same again: a script of these {recorded}", "replay")
        self.form.addItem("Asks for the same in other words: a simulated caller", "brief")
        self.checks = QListWidget()
        self.checks.setAccessibleName("Checks")
        self.checks.setProperty("role", "field")
        self.checks.ensurePolished()
        self._suggested = source.checks()
        for check in self._suggested:
            details = (
                f"   {json.dumps(check['arguments'], ensure_ascii=False)}"
                if check.get("arguments")
                else ""
            )
            QListWidgetItem(check["name"] + details, self.checks).setCheckState(
                Qt.CheckState.Checked
            )
        advice = "These describe what the agent did in this call. Untick any that it got wrong."
        fields = {"Name": self.name, "The caller": self.form, "Checks": self.checks}
        rows = (labelled(title, field, _LABEL_WIDTH) for title, field in fields.items())
        self.fill(*rows, label(advice, "muted", wrap=True))
        self.name.textChanged.connect(lambda text: self.ok.setEnabled(bool(text.strip())))

    @property
    def ticked(self) -> list[dict[str, Any]]:
        states = (self.checks.item(row).checkState() for row in range(self.checks.count()))
        pairs = zip(self._suggested, states, strict=True)
        return [check for check, state in pairs if state == Qt.CheckState.Checked]


async def save_as_test(
    parent: QWidget, workspace: Workspace, run: RunFolder, call: PlannedCall
) -> Path | None:
    """The new scenario, which is in a suite and not saved yet."""
    source = await in_thread(partial(Source.read, run, call.id))
    dialog = SaveDialog(
        parent.window(), source, f"Call of {run.info.started.astimezone():%d %b %H.%M.%S}"
    )
    if not await dialogs.answered(dialog):
        return None
    name, form, checks = dialog.name.text().strip(), dialog.form.currentData(), dialog.ticked
    scenario = await in_thread(partial(source.as_scenario, name, form, checks, workspace.folder))
    change = workspace.begin()
    path = change.create(scenario)
    if suite := _suite_with(call.agent, workspace, change, run.info.mode):
        change.enrol(path, suite, "scenarios")
    workspace.apply(f"making {name}", change.texts)
    return path


def _suite_with(agent: str, workspace: Workspace, change: Change, mode: str) -> Path | None:
    """The chosen suite or another that calls this agent; failing that, a new one."""
    chosen = workspace.chosen_suite
    files = [file.path for file in workspace.of_kind("agent") if file.name == agent]
    if not files:
        return chosen
    for path in filter(None, [chosen, *(file.path for file in workspace.of_kind("suite"))]):
        if paths_to(files[0], workspace.data(path), path.parent):
            return path
    made = change.create(new_document("suite", f"Calls to {agent}", mode=mode))
    change.enrol(files[0], made, "agents")
    return made


class ForkDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, turn: int, agent: str) -> None:
        super().__init__(parent, f"Fork from turn {turn}", "Fork", (600, 220))
        self.then, self.agent = Choices("Then"), Choices("Against")
        self.then.addItems(["You take the call", "The scenario's caller goes on"])
        self.agent.addItem(f"{agent}, as it was set up then", "")
        for file in workspace.of_kind("agent"):
            self.agent.addItem(f"{file.name} ({file.path.name})", str(file.path))
        advice = (
            f"The caller's turns before turn {turn} are said again, and the call goes on live. "
            "The transcript says where the agent's answers come out differently."
        )
        self.fill(
            labelled("Then", self.then, _LABEL_WIDTH),
            labelled("Against", self.agent, _LABEL_WIDTH),
            label(advice, "muted", wrap=True),
            STRETCH,
        )


async def ask_for_fork(
    parent: QWidget, workspace: Workspace, run: RunFolder, call: PlannedCall, turn: int
) -> RunRequest | None:
    dialog = ForkDialog(parent.window(), workspace, turn, call.agent)
    if not await dialogs.answered(dialog):
        return None
    fork = Fork(run=run.path, call_id=call.id, turn=turn, agent=dialog.agent.currentData() or None)
    by_hand = dialog.then.currentIndex() == 0
    return RunRequest(suite=run.path, project=workspace.folder, fork=fork, by_hand=by_hand)
