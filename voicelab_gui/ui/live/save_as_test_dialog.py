"""Saves a finished call as a scenario."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from voicelab_gui.config.editing.project_change import ProjectChange
from voicelab_gui.config.editing.reference_search import find_path_references
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import ComboBox, label, labelled_row
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.save_as_test import SourceCall

_LABEL_WIDTH = 96


class SaveAsTestDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, source: SourceCall, name: str) -> None:
        super().__init__(parent, "Save as a test", "Save as test", (680, 440))
        self.name = line_field(name, "Name")
        self.caller_picker = ComboBox("The caller")
        recorded = "recordings" if source.record.tracks or source.record.mixed_track else "lines"
        self.caller_picker.addItem(f"Says the same again: a script of these {recorded}", "replay")
        self.caller_picker.addItem("Asks for the same in other words: a simulated caller", "brief")
        self.metric_list = QListWidget()
        self.metric_list.setAccessibleName("Checks")
        self.metric_list.setProperty("role", "field")
        self.metric_list.ensurePolished()
        self._suggested = source.suggest_metrics()
        for check in self._suggested:
            details = (
                f"   {json.dumps(check['arguments'], ensure_ascii=False)}"
                if check.get("arguments")
                else ""
            )
            QListWidgetItem(check["name"] + details, self.metric_list).setCheckState(
                Qt.CheckState.Checked
            )
        advice = "These describe what the agent did in this call. Untick any that it got wrong."
        fields = {"Name": self.name, "The caller": self.caller_picker, "Checks": self.metric_list}
        rows = (labelled_row(title, field, _LABEL_WIDTH) for title, field in fields.items())
        self.set_content(*rows, label(advice, "muted", wrap=True))
        self.name.textChanged.connect(lambda text: self.ok_button.setEnabled(bool(text.strip())))

    @property
    def selected_metrics(self) -> list[dict[str, Any]]:
        states = (
            self.metric_list.item(row).checkState() for row in range(self.metric_list.count())
        )
        pairs = zip(self._suggested, states, strict=True)
        return [check for check, state in pairs if state == Qt.CheckState.Checked]


async def save_as_test(
    parent: QWidget, workspace: Workspace, run: RunFolder, call: PlannedCall
) -> Path | None:
    """The new scenario, which is in a suite and not saved yet."""
    source = await run_in_thread(partial(SourceCall.load, run, call.id))
    dialog = SaveAsTestDialog(
        parent.window(), source, f"Call of {run.info.started.astimezone():%d %b %H.%M.%S}"
    )
    if not await dialogs.run_dialog(dialog):
        return None
    name, form, checks = (
        dialog.name.text().strip(),
        dialog.caller_picker.currentData(),
        dialog.selected_metrics,
    )
    scenario = await write_in_thread(
        partial(source.build_scenario, name, form, checks, workspace.folder)
    )
    change = workspace.begin_change()
    path = change.create(scenario)
    if suite := _suite_with(call.agent, workspace, change, run.info.mode):
        change.add_reference(path, suite, "scenarios")
    workspace.apply_edit(f"making {name}", change.texts)
    return path


def _suite_with(agent: str, workspace: Workspace, change: ProjectChange, mode: str) -> Path | None:
    """The chosen suite or another that calls this agent; failing that, a new one."""
    chosen = workspace.selected_suite
    files = [file.path for file in workspace.files_of_kind("agent") if file.name == agent]
    if not files:
        return chosen
    for path in filter(None, [chosen, *(file.path for file in workspace.files_of_kind("suite"))]):
        if find_path_references(files[0], workspace.parsed_data(path), path.parent):
            return path
    made = change.create(new_document("suite", f"Calls to {agent}", mode=mode))
    change.add_reference(files[0], made, "agents")
    return made
