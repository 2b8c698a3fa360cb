"""Asks how to fork a stored call, which continues it from one of its turns."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.runner.request import Fork, RunOptions, RunRequest
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import STRETCH, ComboBox, label, labelled_row
from voicelab_gui.ui.workspace import Workspace

_LABEL_WIDTH = 96


class ForkDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, turn: int, agent: str) -> None:
        super().__init__(parent, f"Fork from turn {turn}", "Fork", (600, 220))
        self.caller_picker, self.agent_picker = ComboBox("Then"), ComboBox("Against")
        self.caller_picker.addItem("You take the call", True)
        self.caller_picker.addItem("The scenario's caller goes on", False)
        self.agent_picker.addItem(f"{agent}, as it was set up then", "")
        for file in workspace.files_of_kind("agent"):
            self.agent_picker.addItem(f"{file.name} ({file.path.name})", str(file.path))
        advice = (
            f"The caller's turns before turn {turn} are said again, and the call goes on live. "
            "The transcript says where the agent's answers come out differently."
        )
        self.set_content(
            labelled_row("Then", self.caller_picker, _LABEL_WIDTH),
            labelled_row("Against", self.agent_picker, _LABEL_WIDTH),
            label(advice, "muted", wrap=True),
            STRETCH,
        )


async def ask_for_fork(
    parent: QWidget, workspace: Workspace, run: RunFolder, call: PlannedCall, turn: int
) -> RunRequest | None:
    dialog = ForkDialog(parent.window(), workspace, turn, call.agent)
    if not await dialogs.run_dialog(dialog):
        return None
    fork = Fork(
        run=run.path, call_id=call.id, turn=turn, agent=dialog.agent_picker.currentData() or None
    )
    options = RunOptions(starts_with_human=dialog.caller_picker.currentData())
    return RunRequest(fork, workspace.folder, options)
