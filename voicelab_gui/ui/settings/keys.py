"""The Keys page of Settings."""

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

_MAX_WIDTH = 860
_SOURCE_LABELS = {
    "environment": "In an environment variable",
    ".env": "In .env",
    "keyring": "In the system keyring",
}


class KeysPage(ScrollPage):
    """A page that lists which API keys are set and where, and lets the user save or remove a key.

    The value of a key is never shown.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=10)
        self._workspace = workspace
        self._sources: dict[str, keys.KeySource | None] = {}
        self.setProperty("scratch", True)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Keys")
        self.list.setProperty("role", "field")
        self.list.setHeaderLabels(
            ["Environment variable", "Key location", "Needed by this project"]
        )
        self.list.setColumnWidth(0, 300)
        self.list.setColumnWidth(1, 220)
        self.list.setFixedHeight(210)
        self.list.currentItemChanged.connect(self._select_variable)
        self.variable = line_field(accessible_name="Variable", placeholder="OPENAI_API_KEY")
        self.variable.textChanged.connect(self._update_remove_button)
        self.key = line_field(accessible_name="Key", placeholder="Paste the API key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.message_label = MessageLabel()
        start = partial(workspace.tasks.make_callback, self)
        self.remove_button = button("Remove", start(partial(self._save_or_remove_key, None)))
        actions = row(
            button(
                "Save to keyring",
                start(partial(self._save_or_remove_key, "keyring")),
                role="primary",
            ),
            button("Save to .env", start(partial(self._save_or_remove_key, ".env"))),
            self.remove_button,
            STRETCH,
        )
        advice = (
            "Voice Lab looks for each API key in environment variables, then in the project's "
            ".env file, then in the system keyring (your computer's password store). Project "
            "files, runs and exports contain only the name of the variable, never the key."
        )
        fields = (("Variable", self.variable), ("Key", self.key), ("", frame(actions)))
        for part in (
            label(advice, "hint", wrap=True),
            self.list,
            *(frame(labelled_row(title, field, 70)) for title, field in fields),
            self.message_label,
        ):
            self.add(part).setMaximumWidth(_MAX_WIDTH)
        self._update_remove_button()

    def showEvent(self, event: QShowEvent) -> None:
        self._workspace.tasks.start(self, self._refresh_list())

    async def _refresh_list(self) -> None:
        workspace = self._workspace
        settings = workspace.settings
        await workspace.validate()
        documents = [
            document for path in workspace.files if (document := workspace.loader.get_cached(path))
        ]
        default_models = (
            Models.model_validate(settings.models),
            LanguageModel.model_validate(settings.agent_model),
        )
        needed = find_required_key_variables([*documents, *default_models])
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
            cells = [
                name,
                _SOURCE_LABELS.get(source or "", "Not set"),
                "Yes" if name in needed else "",
            ]
            status = "pass" if source else "error" if name in needed else "not_applicable"
            QTreeWidgetItem(self.list, cells).setIcon(0, status_icon(status))
        self.list.blockSignals(False)
        if not self.variable.text():
            self.variable.setText(names[0])
        self._update_remove_button()

    def _select_variable(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.variable.setText(item.text(0))

    def _update_remove_button(self) -> None:
        self.remove_button.setEnabled(
            self._sources.get(self.variable.text()) in (".env", "keyring")
        )

    async def _save_or_remove_key(self, destination: keys.KeySource | None) -> None:
        """Save the entered API key to `destination`, which is "keyring" or ".env".

        If `destination` is None, remove the stored key instead.
        """
        name = self.variable.text().strip()
        key = self.key.text().strip()
        project = self._workspace.folder
        try:
            if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) and name not in self._sources:
                raise InputError(
                    "A variable name can contain only capital letters, digits and underscores, "
                    "and cannot start with a digit. An example is OPENAI_API_KEY."
                )
            if destination and not key:
                raise InputError("The Key field is empty. Paste the key first.")
            if destination == "keyring":
                await write_in_thread(partial(keys.save_to_keyring, name, key))
            elif destination:
                keys.save_to_env_file(name, key, project)
            elif source := self._sources.get(name):
                await write_in_thread(partial(keys.delete_key, name, source, project))
        except InputError as error:
            self.message_label.show_message(str(error), "error")
            return
        self.key.clear()
        self._sources.setdefault(name)
        await self._refresh_list()
        if destination and (active_source := self._sources[name]) != destination:
            location = _SOURCE_LABELS.get(active_source or "", "").lower()
            self.message_label.show_message(
                f"The key was saved, but it will not be used, because another key {location} "
                "takes priority.",
                "warning",
            )
        else:
            message = f"{name} is set." if destination else f"{name} was removed."
            self.message_label.show_message(message, "good")
