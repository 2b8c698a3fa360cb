"""The dialog for forking a stored call, which continues the call from one of its turns."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.runner.request import Fork, RunOptions, RunRequest
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import STRETCH, ComboBox, label, labelled_row
from voicelab_gui.ui.workspace import Workspace

_LABEL_WIDTH = 96


class ForkDialog(dialogs.Dialog):
    """Asks which caller and agent to use when continuing a stored call from one of its turns."""

    def __init__(self, parent: QWidget, workspace: Workspace, turn: int, agent: str) -> None:
        super().__init__(
            parent, f"Continue this call from turn {turn}", "Start new call", (600, 220)
        )
        self.caller_picker = ComboBox("Caller")
        self.agent_picker = ComboBox("Agent")
        self.caller_picker.addItem("Be the caller yourself", True)
        self.caller_picker.addItem("Use the scenario's automated caller", False)
        self.agent_picker.addItem(f"{agent} (settings from the original call)", "")
        for file in workspace.files_of_kind("agent"):
            self.agent_picker.addItem(f"{file.name} ({file.path.name})", str(file.path))
        advice = (
            f"A new call repeats what the caller said before turn {turn}, then continues live. "
            "The transcript marks where the agent's replies differ from the original call."
        )
        self.set_content(
            labelled_row("Caller", self.caller_picker, _LABEL_WIDTH),
            labelled_row("Agent", self.agent_picker, _LABEL_WIDTH),
            label(advice, "muted", wrap=True),
            STRETCH,
        )


async def ask_for_fork(
    parent: QWidget, workspace: Workspace, run: RunFolder, call: PlannedCall, turn: int
) -> RunRequest | None:
    """Ask how to continue a stored call from `turn`, and return a request to run the new call.

    Returns None if the user cancels.
    """
    dialog = ForkDialog(parent.window(), workspace, turn, call.agent)
    if not await dialogs.run_dialog(dialog):
        return None
    fork = Fork(
        run=run.path, call_id=call.id, turn=turn, agent=dialog.agent_picker.currentData() or None
    )
    options = RunOptions(starts_with_human=dialog.caller_picker.currentData())
    return RunRequest(fork, workspace.folder, options)
