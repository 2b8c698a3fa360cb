"""Calls a tool's mock with arguments of the user's choosing."""

import json

from PySide6.QtWidgets import QFrame

from voicelab_gui.config.tool_schema import example_of
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.forms.editor import Editor, Surroundings
from voicelab_gui.ui.forms.maps import MapEditor
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.widgets import STRETCH, Remark, button, column, discard, label, row, with_role


class ToolTrial(QFrame):
    def __init__(self, owner: Editor, around: Surroundings) -> None:
        super().__init__()
        self._owner, self._around = owner, around
        self._example = self._example_arguments()
        self.arguments = self._editor(self._example)
        self.button = button("Call", self._call, "play-outline")
        self.result, self.remarks, self.faults = Remark(), Remark(), Remark()
        parts = (row(self.button, STRETCH), self.remarks, self.result, self.faults)
        self._column = column(label("Arguments", "hint"), self.arguments, *parts, margin=10)
        with_role(self, "tool").setLayout(self._column)
        self.setProperty("scratch", True)
        owner.changed.connect(self._follow)

    def _example_arguments(self) -> dict[str, object]:
        tool = self._owner.value if isinstance(self._owner.value, dict) else {}
        example = example_of(tool.get("parameters"))
        return example if isinstance(example, dict) else {}

    def _editor(self, arguments: dict[str, object]) -> MapEditor:
        return MapEditor(Node({"title": "Arguments"}, {}), arguments, self._around)

    def _follow(self) -> None:
        """Until the user types arguments, they keep up with the parameters."""
        example = self._example_arguments()
        if example != self._example and self.arguments.value == self._example:
            old, self.arguments = self.arguments, self._editor(example)
            self._column.replaceWidget(old, self.arguments)
            discard(old)
            self._example = example

    def _call(self) -> None:
        from voicelab_gui.workflows.trying import try_tool

        try:
            trial = try_tool(self._around.resolve("tool", self._owner.value), self.arguments.value)
        except InputError as error:
            self.faults.say(str(error), "error")
            return
        self.remarks.say(" ".join(trial.remarks), "hint")
        self.result.say(json.dumps(trial.result, indent=2, ensure_ascii=False)[:4000], "code")
        self.faults.say("\n".join(trial.faults[:8]), "warning")
