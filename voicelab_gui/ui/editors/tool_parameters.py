"""A tool's parameters as a tree, with the chosen one's fields beside it."""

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

_MOST_FAULTS = 3


class ParametersEditor(Editor):
    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._around = context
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
        self.tree.currentItemChanged.connect(self._show_chosen)
        self.detail = ParameterDetail(self._parameters)
        self.detail.renamed.connect(self._follow_in_mock)
        self.detail.edited.connect(lambda: self._publish(self.detail.place))
        self._nothing = label(
            "No parameters yet. Add one, or paste a definition.", "hint", wrap=True
        )
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)

        self.add_button = link_button("Add", partial(self._add, inside=False), "plus")
        self.add_button.setAccessibleName("Add a parameter")
        self.add_inside_button = link_button(
            "Add inside", partial(self._add, inside=True), "subdirectory-arrow-right"
        )
        self._actions = []
        self.commands = {}
        for icon_name, title, keys, action in (
            ("arrow-up", "Move the parameter up", "Alt+Up", partial(self._move, -1)),
            ("arrow-down", "Move the parameter down", "Alt+Down", partial(self._move, 1)),
            ("content-copy", "Duplicate the parameter", "Alt+D", self._duplicate),
            ("close", "Remove the parameter", "Del", self._remove),
        ):
            self._actions.append(icon_button(icon_name, title, action))
            self._actions[-1].setToolTip(f"{title} ({keys})")
            self.commands[keys] = self._actions[-1].click
        delete = QShortcut(QKeySequence("Del"), self.tree, self.commands["Del"])
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        tools = row(self.add_button, self.add_inside_button, STRETCH, *self._actions, spacing=0)
        sides = row(
            frame(column(tools, self.tree, spacing=2)),
            frame(column(self.detail, self._nothing)),
            spacing=14,
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)

        self.strict_mode_label = MessageLabel()
        self.standardise_button = link_button(
            "Use JSON Schema's type names", partial(self._convert, normalize_schema)
        )
        self.strict_button = link_button("Make it strict", self._make_strict)
        paste = link_button(
            "Paste a definition…",
            lambda: context.workspace.tasks.start(self, self._paste()),
            "content-paste",
        )
        foot = row(paste, self.standardise_button, self.strict_button, STRETCH)
        self.setLayout(column(sides, foot, self.strict_mode_label, spacing=4))
        self.setFocusProxy(self.tree)
        self._rebuild(next(self._parameters.children(()), ()))

    def reveal(self, place: KeyPath) -> None:
        while place and place not in self._rows:
            place = place[:-1]
        if place:
            self.tree.setCurrentItem(self._rows[place])

    @property
    def _chosen(self) -> KeyPath:
        current = self.tree.currentItem()
        return next((place for place, item in self._rows.items() if item is current), ())

    def _holder(self) -> KeyPath | None:
        """What "Add inside" adds to: the chosen object, or the items of the chosen array."""
        place = self._chosen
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
        beside = self._chosen
        while beside and not is_property(beside):
            beside = beside[:-1]
        self._choose(self._parameters.add((self._holder() if inside else None) or beside[:-2]))
        self.detail.name.setFocus()
        self.detail.name.selectAll()

    def _follow_in_mock(self, old: str, new: str) -> None:
        tool = find_parent_editor(self)
        cases = get_value_at(mock := copy.deepcopy(tool.fields.get("mock")), ("cases",))
        for case in cases if isinstance(cases, list) else ():
            if isinstance(when := get_value_at(case, ("when",)), dict) and new not in when:
                case["when"] = {new if key == old else key: value for key, value in when.items()}
        if mock != tool.fields.get("mock"):
            tool.set_fields({"mock": mock})

    def _move(self, step: int) -> None:
        self._parameters.move(self._chosen, step)
        self._publish(self._chosen)

    def _duplicate(self) -> None:
        self._choose(self._parameters.duplicate(self._chosen))

    def _remove(self) -> None:
        places, gone = list(self._rows), self._chosen
        self._parameters.remove(gone)
        self.tree.setFocus()
        index = places.index(gone)
        self._choose(places[index - 1] if index else next(self._parameters.children(()), ()))

    def _convert(self, convert: Callable[[JsonSchema], JsonSchema]) -> None:
        self._parameters.schema = convert(self._parameters.schema)
        self.tree.setFocus()
        self._choose(self._chosen)

    def _make_strict(self) -> None:
        self._set_tool({"parameters": make_strict(self._parameters.schema), "strict": True})

    async def _paste(self) -> None:
        for fields in await ask_for_tools(self, self._around.workspace.banner, single=True):
            self._set_tool({"parameters": {"type": "object", "properties": {}}} | fields)

    def _set_tool(self, fields: dict[str, Any]) -> None:
        """This editor is replaced."""
        tool = find_parent_editor(self)
        tool.set_fields(fields)
        if slot := tool.child_container("parameters"):
            slot.setFocus()

    def _choose(self, place: KeyPath) -> None:
        self._publish(place)
        self._show_chosen()

    def _publish(self, chosen: KeyPath) -> None:
        self._rebuild(chosen, keeps_detail=True)
        self.commit(self._parameters.schema)

    def _rebuild(self, chosen: KeyPath, *, keeps_detail: bool = False) -> None:
        """The rows are reused where they can be, since this follows every keystroke."""
        self.tree.blockSignals(True)
        self._rows = {}
        self._fill(self.tree.invisibleRootItem(), ())
        if chosen in self._rows:
            self.tree.setCurrentItem(self._rows[chosen])
        self.tree.blockSignals(False)
        schema = self._parameters.schema
        faults = [message for _, message, _ in find_strict_mode_problems(schema)]
        is_strict = schema.get("additionalProperties") is False
        summary = f"Strict mode would reject {format_count(len(faults), 'thing')}:"
        lines = [summary, *faults[:_MOST_FAULTS], *["…"] * (len(faults) > _MOST_FAULTS)]
        self.strict_mode_label.show_message(
            "\n".join(lines) if faults and self._rows else "", "muted"
        )
        self.strict_button.setVisible(
            bool(self._rows) and (not is_strict or make_strict(schema) != schema)
        )
        self.standardise_button.setVisible(normalize_schema(schema) != schema)
        self._enable()
        if not keeps_detail:
            self._show_chosen()

    def _fill(self, parent: QTreeWidgetItem, place: KeyPath) -> None:
        children = list(self._parameters.children(place))
        while parent.childCount() > len(children):
            parent.takeChild(len(children))
        for index, child in enumerate(children):
            item = self._rows[child] = parent.child(index) or QTreeWidgetItem(parent)
            part = self._parameters.get_subschema(child)
            item.setText(0, str(child[-1]) if is_property(child) else "(each item)")
            item.setText(1, get_main_type(part) + (" (choice)" if "enum" in part else ""))
            item.setText(2, "✓" if self._parameters.is_required(child) else "")
            self._fill(item, child)
            item.setExpanded(True)

    def _show_chosen(self) -> None:
        place = self._chosen
        self.detail.setVisible(bool(place))
        self._nothing.setVisible(not place)
        if place:
            self.detail.show_parameter(place)
        self._enable()

    def _enable(self) -> None:
        self.add_inside_button.setEnabled(self._holder() is not None)
        for action in self._actions:
            action.setEnabled(is_property(self._chosen))
