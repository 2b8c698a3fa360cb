"""The dialog that turns a finished call into a test scenario that can be run again."""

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
    """Asks for the name, type of caller and metrics of a scenario that is made from a call."""

    def __init__(self, parent: QWidget, source: SourceCall, name: str) -> None:
        super().__init__(parent, "Save this call as a test scenario", "Save as test", (680, 440))
        self.name = line_field(name, "Name")
        self.caller_picker = ComboBox("Caller")
        recorded = "recordings" if source.record.tracks or source.record.mixed_track else "lines"
        self.caller_picker.addItem(
            f"Scripted caller: repeats the caller's {recorded} from this call", "replay"
        )
        self.caller_picker.addItem(
            "Simulated caller: makes the same request in different words", "brief"
        )
        self.metric_list = QListWidget()
        self.metric_list.setAccessibleName("Metrics")
        self.metric_list.setProperty("role", "field")
        self.metric_list.ensurePolished()
        self._suggested = source.suggest_metrics()
        for metric in self._suggested:
            details = (
                f"   {json.dumps(metric['arguments'], ensure_ascii=False)}"
                if metric.get("arguments")
                else ""
            )
            QListWidgetItem(metric["name"] + details, self.metric_list).setCheckState(
                Qt.CheckState.Checked
            )
        advice = (
            "Each metric below checks that, in future calls, the agent does something that it did "
            "in this call. Untick a metric if the agent should not have done that."
        )
        fields = {"Name": self.name, "Caller": self.caller_picker, "Metrics": self.metric_list}
        rows = (labelled_row(title, field, _LABEL_WIDTH) for title, field in fields.items())
        self.set_content(*rows, label(advice, "muted", wrap=True))
        self.name.textChanged.connect(lambda text: self.ok_button.setEnabled(bool(text.strip())))

    @property
    def selected_metrics(self) -> list[dict[str, Any]]:
        states = (
            self.metric_list.item(row).checkState() for row in range(self.metric_list.count())
        )
        pairs = zip(self._suggested, states, strict=True)
        return [metric for metric, state in pairs if state == Qt.CheckState.Checked]


async def save_as_test(
    parent: QWidget, workspace: Workspace, run: RunFolder, call: PlannedCall
) -> Path | None:
    """Ask how to turn a call into a scenario, then create the scenario and add it to a suite.

    Returns the scenario's path, or None if the user cancels. The edits are left unsaved.
    """
    source = await run_in_thread(partial(SourceCall.load, run, call.id))
    dialog = SaveAsTestDialog(
        parent.window(), source, f"Call of {run.info.started.astimezone():%d %b %H.%M.%S}"
    )
    if not await dialogs.run_dialog(dialog):
        return None
    name = dialog.name.text().strip()
    caller_form = dialog.caller_picker.currentData()
    metrics = dialog.selected_metrics
    scenario = await write_in_thread(
        partial(source.build_scenario, name, caller_form, metrics, workspace.folder)
    )
    change = workspace.begin_change()
    path = change.create(scenario)
    if suite := _find_or_create_suite(call.agent, workspace, change, run.info.mode):
        change.add_reference(path, suite, "scenarios")
    workspace.apply_edit(f"making {name}", change.texts)
    return path


def _find_or_create_suite(
    agent: str, workspace: Workspace, change: ProjectChange, mode: str
) -> Path | None:
    """Return the path of the test suite that a new scenario for `agent` should be added to.

    This is a suite that already tests the agent, preferably the one selected in the window. If no
    suite does, a new suite is created. If the project has no file for the agent, a new suite could
    not refer to it, so the selected suite (or None) is returned instead.
    """
    selected_suite = workspace.selected_suite
    agent_paths = [file.path for file in workspace.files_of_kind("agent") if file.name == agent]
    if not agent_paths:
        return selected_suite
    for path in filter(
        None, [selected_suite, *(file.path for file in workspace.files_of_kind("suite"))]
    ):
        if find_path_references(agent_paths[0], workspace.parsed_data(path), path.parent):
            return path
    new_suite = change.create(new_document("suite", f"Calls to {agent}", mode=mode))
    change.add_reference(agent_paths[0], new_suite, "agents")
    return new_suite
