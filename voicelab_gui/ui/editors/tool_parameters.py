"""The editor for a tool's parameters."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from voicelab_gui.config.editing.parameter_tree import ParameterTree, is_property
from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.config.tools.parameter_schema import (
    JsonSchema,
    find_strict_mode_problems,
    get_main_type,
    make_strict,
    normalize_schema,
)
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.ui.editors.tool_parameter_detail import ParameterDetail
from voicelab_gui.ui.forms.base import Editor, EditorContext
from voicelab_gui.ui.forms.object_editor import find_parent_editor
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    MessageLabel,
    column,
    frame,
    icon_button,
    label,
    link_button,
    row,
)
from voicelab_gui.ui.widgets.tool_paste import ask_for_tools
from voicelab_gui.util.text import format_count

_MAX_PROBLEMS_SHOWN = 3


class ParametersEditor(Editor):
    """An editor that shows a tool's parameters as a tree, with a form for the selected one."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._context = context
        self._parameters = ParameterTree(value)
        self._rows: dict[KeyPath, QTreeWidgetItem] = {}
        self.tree = QTreeWidget()
        self.tree.setIndentation(16)
        self.tree.setAccessibleName("Parameters")
        self.tree.setProperty("role", "field")
        self.tree.setHeaderLabels(["Name", "Type", "Required"])
        self.tree.setMinimumHeight(170)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.currentItemChanged.connect(self._show_selected)
        self.detail = ParameterDetail(self._parameters)
        self.detail.renamed.connect(self._rename_in_mock)
        self.detail.edited.connect(lambda: self._commit_schema(self.detail.place))
        self._empty_label = label(
            "No parameters yet. Add one, or paste a tool definition.", "hint", wrap=True
        )
        self._empty_label.setAlignment(Qt.AlignmentFlag.AlignCenter)

        self.add_button = link_button("Add", partial(self._add, inside=False), "plus")
        self.add_button.setAccessibleName("Add a parameter")
        self.add_inside_button = link_button(
            "Add nested", partial(self._add, inside=True), "subdirectory-arrow-right"
        )
        self.add_inside_button.setToolTip("Add a parameter inside the selected object parameter.")
        self._parameter_buttons = []
        self.commands = {}
        for icon_name, title, keys, action in (
            ("arrow-up", "Move the parameter up", "Alt+Up", partial(self._move, -1)),
            ("arrow-down", "Move the parameter down", "Alt+Down", partial(self._move, 1)),
            ("content-copy", "Duplicate the parameter", "Alt+D", self._duplicate),
            ("close", "Remove the parameter", "Del", self._remove),
        ):
            self._parameter_buttons.append(icon_button(icon_name, title, action))
            self._parameter_buttons[-1].setToolTip(f"{title} ({keys})")
            self.commands[keys] = self._parameter_buttons[-1].click
        delete = QShortcut(QKeySequence("Del"), self.tree, self.commands["Del"])
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        toolbar = row(
            self.add_button, self.add_inside_button, STRETCH, *self._parameter_buttons, spacing=0
        )
        panes = row(
            frame(column(toolbar, self.tree, spacing=2)),
            frame(column(self.detail, self._empty_label)),
            spacing=14,
        )
        panes.setStretch(0, 1)
        panes.setStretch(1, 1)

        self.strict_mode_label = MessageLabel()
        self.standardise_button = link_button(
            "Convert to JSON Schema types", partial(self._convert, normalize_schema)
        )
        self.standardise_button.setToolTip(
            'Replace Python type names, such as "str", with JSON Schema names, such as "string".'
        )
        self.strict_button = link_button("Use strict mode", self._make_strict)
        self.strict_button.setToolTip(
            "Turn on OpenAI's strict mode, which makes tool arguments match the schema "
            "exactly, and convert the parameters to follow its rules."
        )
        paste = link_button(
            "Paste tool JSON…",
            lambda: context.workspace.tasks.start(self, self._paste()),
            "content-paste",
        )
        footer = row(paste, self.standardise_button, self.strict_button, STRETCH)
        self.setLayout(column(panes, footer, self.strict_mode_label, spacing=4))
        self.setFocusProxy(self.tree)
        self._rebuild(next(self._parameters.children(()), ()))

    def reveal(self, place: KeyPath) -> None:
        """Select the parameter at the key path `place`, or its closest ancestor in the tree."""
        while place and place not in self._rows:
            place = place[:-1]
        if place:
            self.tree.setCurrentItem(self._rows[place])

    @property
    def _selected_place(self) -> KeyPath:
        current = self.tree.currentItem()
        return next((place for place, item in self._rows.items() if item is current), ())

    def _find_container(self) -> KeyPath | None:
        """Return the key path of the object to which "Add nested" would add a parameter, or None.

        This is the selected parameter if its type is object. If the selected parameter is an array
        of objects, it is the schema of the array's items.
        """
        place = self._selected_place
        while (
            get_main_type(self._parameters.get_subschema(place)) == "array"
            and (*place, "items") in self._rows
        ):
            place = (*place, "items")
        return (
            place
            if place and get_main_type(self._parameters.get_subschema(place)) == "object"
            else None
        )

    def _add(self, *, inside: bool) -> None:
        sibling = self._selected_place
        while sibling and not is_property(sibling):
            sibling = sibling[:-1]
        self._commit_and_select(
            self._parameters.add((self._find_container() if inside else None) or sibling[:-2])
        )
        self.detail.name.setFocus()
        self.detail.name.selectAll()

    def _rename_in_mock(self, old: str, new: str) -> None:
        """Rename a parameter in the tool's mock, so that the mock's cases still match tool calls.

        Each case has a `when` condition that refers to arguments by their parameter names.
        """
        tool = find_parent_editor(self)
        mock = copy.deepcopy(tool.fields.get("mock"))
        cases = get_value_at(mock, ("cases",))
        for case in cases if isinstance(cases, list) else ():
            if isinstance(when := get_value_at(case, ("when",)), dict) and new not in when:
                case["when"] = {new if key == old else key: value for key, value in when.items()}
        if mock != tool.fields.get("mock"):
            tool.set_fields({"mock": mock})

    def _move(self, step: int) -> None:
        self._parameters.move(self._selected_place, step)
        self._commit_schema(self._selected_place)

    def _duplicate(self) -> None:
        self._commit_and_select(self._parameters.duplicate(self._selected_place))

    def _remove(self) -> None:
        places = list(self._rows)
        removed = self._selected_place
        self._parameters.remove(removed)
        self.tree.setFocus()
        index = places.index(removed)
        self._commit_and_select(
            places[index - 1] if index else next(self._parameters.children(()), ())
        )

    def _convert(self, convert: Callable[[JsonSchema], JsonSchema]) -> None:
        self._parameters.schema = convert(self._parameters.schema)
        self.tree.setFocus()
        self._commit_and_select(self._selected_place)

    def _make_strict(self) -> None:
        self._set_tool_fields({"parameters": make_strict(self._parameters.schema), "strict": True})

    async def _paste(self) -> None:
        for fields in await ask_for_tools(self, self._context.workspace.banner, single=True):
            self._set_tool_fields({"parameters": {"type": "object", "properties": {}}} | fields)

    def _set_tool_fields(self, fields: dict[str, Any]) -> None:
        """Set fields of the tool that these parameters belong to, such as the tool's mock.

        The tool's form then creates new editors for those fields, so this editor may be deleted.
        """
        tool = find_parent_editor(self)
        tool.set_fields(fields)
        if container := tool.child_container("parameters"):
            container.setFocus()

    def _commit_and_select(self, place: KeyPath) -> None:
        self._commit_schema(place)
        self._show_selected()

    def _commit_schema(self, selected: KeyPath) -> None:
        self._rebuild(selected, keep_detail=True)
        self.commit(self._parameters.schema)

    def _rebuild(self, selected: KeyPath, *, keep_detail: bool = False) -> None:
        """Redraw the parameter tree, its buttons and its warnings about OpenAI's strict mode.

        Existing rows are reused, because this runs after every keystroke.
        """
        self.tree.blockSignals(True)
        self._rows = {}
        self._fill_rows(self.tree.invisibleRootItem(), ())
        if selected in self._rows:
            self.tree.setCurrentItem(self._rows[selected])
        self.tree.blockSignals(False)
        schema = self._parameters.schema
        problems = [message for _, message, _ in find_strict_mode_problems(schema)]
        is_strict = schema.get("additionalProperties") is False
        summary = (
            f"These parameters have {format_count(len(problems), 'problem')} "
            "in OpenAI's strict mode:"
        )
        lines = [summary, *problems[:_MAX_PROBLEMS_SHOWN]]
        if len(problems) > _MAX_PROBLEMS_SHOWN:
            lines.append("…")
        self.strict_mode_label.show_message(
            "\n".join(lines) if problems and self._rows else "", "muted"
        )
        self.strict_button.setVisible(
            bool(self._rows) and (not is_strict or make_strict(schema) != schema)
        )
        self.standardise_button.setVisible(normalize_schema(schema) != schema)
        self._update_buttons()
        if not keep_detail:
            self._show_selected()

    def _fill_rows(self, parent: QTreeWidgetItem, place: KeyPath) -> None:
        children = list(self._parameters.children(place))
        while parent.childCount() > len(children):
            parent.takeChild(len(children))
        for index, child in enumerate(children):
            item = self._rows[child] = parent.child(index) or QTreeWidgetItem(parent)
            subschema = self._parameters.get_subschema(child)
            item.setText(0, str(child[-1]) if is_property(child) else "(each item)")
            item.setText(1, get_main_type(subschema) + (" (choice)" if "enum" in subschema else ""))
            item.setText(2, "✓" if self._parameters.is_required(child) else "")
            self._fill_rows(item, child)
            item.setExpanded(True)

    def _show_selected(self) -> None:
        place = self._selected_place
        self.detail.setVisible(bool(place))
        self._empty_label.setVisible(not place)
        if place:
            self.detail.show_parameter(place)
        self._update_buttons()

    def _update_buttons(self) -> None:
        self.add_inside_button.setEnabled(self._find_container() is not None)
        for action in self._parameter_buttons:
            action.setEnabled(is_property(self._selected_place))
