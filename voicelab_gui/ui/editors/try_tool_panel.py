"""The panel in a tool's form that previews what the tool's mock (its stand-in) returns."""

import json

from PySide6.QtWidgets import QFrame

from voicelab_gui.config.tools.parameter_schema import make_example_value
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.forms.base import Editor, EditorContext
from voicelab_gui.ui.forms.map_editor import MapEditor
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    MessageLabel,
    button,
    column,
    delete_widget,
    label,
    row,
    with_role,
)


class TryToolPanel(QFrame):
    """A panel that calls a tool's mock with arguments from the user, and shows the result."""

    def __init__(self, owner: Editor, context: EditorContext) -> None:
        super().__init__()
        self._owner = owner
        self._context = context
        self._example = self._make_example_arguments()
        self.arguments = self._make_arguments_editor(self._example)
        self.button = button("Call tool", self._call_tool, "play-outline")
        self.button.setToolTip("Show what the tool returns in a test when given these arguments.")
        self.result_label = MessageLabel()
        self.notes_label = MessageLabel()
        self.errors_label = MessageLabel()
        parts = (row(self.button, STRETCH), self.notes_label, self.result_label, self.errors_label)
        self._column = column(label("Arguments", "hint"), self.arguments, *parts, margin=10)
        with_role(self, "tool").setLayout(self._column)
        self.setProperty("scratch", True)
        owner.changed.connect(self._update_example)

    def _make_example_arguments(self) -> dict[str, object]:
        tool = self._owner.value if isinstance(self._owner.value, dict) else {}
        example = make_example_value(tool.get("parameters"))
        return example if isinstance(example, dict) else {}

    def _make_arguments_editor(self, arguments: dict[str, object]) -> MapEditor:
        return MapEditor(SchemaNode({"title": "Arguments"}, {}), arguments, self._context)

    def _update_example(self) -> None:
        """Update the example arguments to match the parameters, unless the user edited them."""
        example = self._make_example_arguments()
        if example != self._example and self.arguments.value == self._example:
            old = self.arguments
            self.arguments = self._make_arguments_editor(example)
            self._column.replaceWidget(old, self.arguments)
            delete_widget(old)
            self._example = example

    def _call_tool(self) -> None:
        from voicelab_gui.workflows.component_trials import try_tool

        try:
            trial = try_tool(self._context.resolve("tool", self._owner.value), self.arguments.value)
        except InputError as error:
            self.errors_label.show_message(str(error), "error")
            return
        self.notes_label.show_message(" ".join(trial.notes), "hint")
        self.result_label.show_message(
            json.dumps(trial.result, indent=2, ensure_ascii=False)[:4000], "code"
        )
        self.errors_label.show_message("\n".join(trial.argument_errors[:8]), "warning")
