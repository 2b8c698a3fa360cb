"""A tool's parameters as a tree, with the chosen one's fields beside it."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from voicelab_gui.config.datafile import value_at
from voicelab_gui.config.editing.parameters import Parameters, is_property
from voicelab_gui.config.tool_schema import (
    Schema,
    made_strict,
    main_type,
    standardised,
    strict_faults,
)
from voicelab_gui.core.problems import Place, counted
from voicelab_gui.ui.editors.parameter_detail import ParameterDetail
from voicelab_gui.ui.forms.editor import Editor, Surroundings
from voicelab_gui.ui.forms.objects import owner_of
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.paste import ask_for_tools
from voicelab_gui.ui.widgets import STRETCH, Remark, column, frame, icon_button, label, link, row

_MOST_FAULTS = 3


class ParametersEditor(Editor):
    compact = False

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self._around = around
        self._parameters = Parameters(value)
        self._rows: dict[Place, QTreeWidgetItem] = {}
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

        self.add_button = link("Add", partial(self._add, inside=False), "plus")
        self.add_button.setAccessibleName("Add a parameter")
        self.inside_button = link(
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
        tools = row(self.add_button, self.inside_button, STRETCH, *self._actions, spacing=0)
        sides = row(
            frame(column(tools, self.tree, spacing=2)),
            frame(column(self.detail, self._nothing)),
            spacing=14,
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)

        self.strictness = Remark()
        self.standard_button = link(
            "Use JSON Schema's type names", partial(self._convert, standardised)
        )
        self.strict_button = link("Make it strict", self._make_strict)
        paste = link("Paste a definition…", lambda: around.start(self._paste()), "content-paste")
        foot = row(paste, self.standard_button, self.strict_button, STRETCH)
        self.setLayout(column(sides, foot, self.strictness, spacing=4))
        self.setFocusProxy(self.tree)
        self._rebuild(next(self._parameters.children(()), ()))

    def reveal(self, place: Place) -> None:
        while place and place not in self._rows:
            place = place[:-1]
        if place:
            self.tree.setCurrentItem(self._rows[place])

    @property
    def _chosen(self) -> Place:
        current = self.tree.currentItem()
        return next((place for place, item in self._rows.items() if item is current), ())

    def _holder(self) -> Place | None:
        """What "Add inside" adds to: the chosen object, or the items of the chosen array."""
        place = self._chosen
        while main_type(self._parameters.at(place)) == "array" and (*place, "items") in self._rows:
            place = (*place, "items")
        return place if place and main_type(self._parameters.at(place)) == "object" else None

    def _add(self, *, inside: bool) -> None:
        beside = self._chosen
        while beside and not is_property(beside):
            beside = beside[:-1]
        self._choose(self._parameters.add((self._holder() if inside else None) or beside[:-2]))
        self.detail.name.setFocus()
        self.detail.name.selectAll()

    def _follow_in_mock(self, old: str, new: str) -> None:
        tool = owner_of(self)
        cases = value_at(mock := copy.deepcopy(tool.fields.get("mock")), ("cases",))
        for case in cases if isinstance(cases, list) else ():
            if isinstance(when := value_at(case, ("when",)), dict) and new not in when:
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

    def _convert(self, convert: Callable[[Schema], Schema]) -> None:
        self._parameters.schema = convert(self._parameters.schema)
        self.tree.setFocus()
        self._choose(self._chosen)

    def _make_strict(self) -> None:
        self._set_tool({"parameters": made_strict(self._parameters.schema), "strict": True})

    async def _paste(self) -> None:
        for fields in await ask_for_tools(self, self._around.workspace.banner, one=True):
            self._set_tool({"parameters": {"type": "object", "properties": {}}} | fields)

    def _set_tool(self, fields: dict[str, Any]) -> None:
        """This editor is replaced."""
        tool = owner_of(self)
        tool.set_fields(fields)
        if slot := tool.slot("parameters"):
            slot.setFocus()

    def _choose(self, place: Place) -> None:
        self._publish(place)
        self._show_chosen()

    def _publish(self, chosen: Place) -> None:
        self._rebuild(chosen, keeps_detail=True)
        self.commit(self._parameters.schema)

    def _rebuild(self, chosen: Place, *, keeps_detail: bool = False) -> None:
        """The rows are reused where they can be, since this follows every keystroke."""
        self.tree.blockSignals(True)
        self._rows = {}
        self._fill(self.tree.invisibleRootItem(), ())
        if chosen in self._rows:
            self.tree.setCurrentItem(self._rows[chosen])
        self.tree.blockSignals(False)
        schema = self._parameters.schema
        faults = [message for _, message, _ in strict_faults(schema)]
        is_strict = schema.get("additionalProperties") is False
        summary = f"Strict mode would reject {counted(len(faults), 'thing')}:"
        lines = [summary, *faults[:_MOST_FAULTS], *["…"] * (len(faults) > _MOST_FAULTS)]
        self.strictness.say("\n".join(lines) if faults and self._rows else "", "muted")
        self.strict_button.setVisible(
            bool(self._rows) and (not is_strict or made_strict(schema) != schema)
        )
        self.standard_button.setVisible(standardised(schema) != schema)
        self._enable()
        if not keeps_detail:
            self._show_chosen()

    def _fill(self, parent: QTreeWidgetItem, place: Place) -> None:
        children = list(self._parameters.children(place))
        while parent.childCount() > len(children):
            parent.takeChild(len(children))
        for index, child in enumerate(children):
            item = self._rows[child] = parent.child(index) or QTreeWidgetItem(parent)
            part = self._parameters.at(child)
            item.setText(0, str(child[-1]) if is_property(child) else "(each item)")
            item.setText(1, main_type(part) + (" (choice)" if "enum" in part else ""))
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
        self.inside_button.setEnabled(self._holder() is not None)
        for action in self._actions:
            action.setEnabled(is_property(self._chosen))
