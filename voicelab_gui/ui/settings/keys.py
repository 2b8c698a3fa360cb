"""Which keys are set and where, and a place to set one. No key is ever shown."""

import re
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem

from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers import keys
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.icons import status_icon
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    MessageLabel,
    ScrollPage,
    button,
    frame,
    label,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.doctor.checks import DEFAULT_KEY_VARIABLES, find_required_key_variables

_WIDEST = 860
_WHERE = {"environment": "In the environment", ".env": "In .env", "keyring": "In the keyring"}


class KeysPage(ScrollPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=10)
        self._workspace = workspace
        self._sources: dict[str, keys.KeySource | None] = {}
        self.setProperty("scratch", True)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Keys")
        self.list.setProperty("role", "field")
        self.list.setHeaderLabels(["Variable", "Where", "Needed here"])
        self.list.setColumnWidth(0, 300)
        self.list.setColumnWidth(1, 220)
        self.list.setFixedHeight(210)
        self.list.currentItemChanged.connect(self._choose)
        self.variable = line_field(accessible_name="Variable", placeholder="OPENAI_API_KEY")
        self.variable.textChanged.connect(self._fit)
        self.key = line_field(accessible_name="Key", placeholder="Paste the key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.message_label = MessageLabel()
        start = partial(workspace.tasks.make_callback, self)
        self.remove_button = button("Remove", start(partial(self._change, None)))
        actions = row(
            button("Keep in the keyring", start(partial(self._change, "keyring")), role="primary"),
            button("Keep in .env", start(partial(self._change, ".env"))),
            self.remove_button,
            STRETCH,
        )
        advice = (
            "A key is looked for in the environment, then in the project's .env file, then in the "
            "system's keyring. Project files, runs and exports hold only the variable's name."
        )
        fields = (("Variable", self.variable), ("Key", self.key), ("", frame(actions)))
        for part in (
            label(advice, "hint", wrap=True),
            self.list,
            *(frame(labelled_row(title, field, 70)) for title, field in fields),
            self.message_label,
        ):
            self.add(part).setMaximumWidth(_WIDEST)
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        self._workspace.tasks.start(self, self._list())

    async def _list(self) -> None:
        workspace, settings = self._workspace, self._workspace.settings
        await workspace.validate()
        documents = [
            each for path in workspace.files if (each := workspace.loader.get_cached(path))
        ]
        own = (
            Models.model_validate(settings.models),
            LanguageModel.model_validate(settings.agent_model),
        )
        needed = find_required_key_variables([*documents, *own])
        names = sorted(
            {*needed, *DEFAULT_KEY_VARIABLES, *self._sources},
            key=lambda name: (name not in needed, name),
        )
        self._sources = await run_in_thread(
            lambda: {name: keys.find_key_source(name, workspace.folder) for name in names}
        )
        self.list.blockSignals(True)
        self.list.clear()
        for name, source in self._sources.items():
            cells = [name, _WHERE.get(source or "", "Not set"), "Yes" if name in needed else ""]
            status = "pass" if source else "error" if name in needed else "not_applicable"
            QTreeWidgetItem(self.list, cells).setIcon(0, status_icon(status))
        self.list.blockSignals(False)
        if not self.variable.text():
            self.variable.setText(names[0])
        self._fit()

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.variable.setText(item.text(0))

    def _fit(self) -> None:
        self.remove_button.setEnabled(
            self._sources.get(self.variable.text()) in (".env", "keyring")
        )

    async def _change(self, place: keys.KeySource | None) -> None:
        """With no place, the key is removed."""
        name, key, project = (
            self.variable.text().strip(),
            self.key.text().strip(),
            self._workspace.folder,
        )
        try:
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) and name not in self._sources:
                raise InputError(
                    "A variable's name is in capitals, digits and _, as in OPENAI_API_KEY."
                )
            if place and not key:
                raise InputError("Paste the key first.")
            if place == "keyring":
                await write_in_thread(partial(keys.save_to_keyring, name, key))
            elif place:
                keys.save_to_env_file(name, key, project)
            elif source := self._sources.get(name):
                await write_in_thread(partial(keys.delete_key, name, source, project))
        except InputError as error:
            self.message_label.show_message(str(error), "error")
            return
        self.key.clear()
        self._sources.setdefault(name)
        await self._list()
        if place and (first := self._sources[name]) != place:
            self.message_label.show_message(
                f"Kept, but the one {_WHERE.get(first or '', '').lower()} comes first.", "warning"
            )
        else:
            self.message_label.show_message(f"{name} is {'set' if place else 'removed'}.", "good")
