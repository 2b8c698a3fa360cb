"""The Settings mode, which shows each settings page in a tab."""

from PySide6.QtWidgets import QTabWidget

from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.settings.audio import AudioPage
from voicelab_gui.ui.settings.cluster import ClusterPage
from voicelab_gui.ui.settings.keys import KeysPage
from voicelab_gui.ui.settings.models import ModelsPage
from voicelab_gui.ui.settings.prompts import PromptsPage
from voicelab_gui.ui.widgets.basic import column, label, with_role
from voicelab_gui.ui.workspace import Workspace


class SettingsMode(Mode):
    """Shows the settings, with a tab each for models, keys, audio, prompts and the cluster."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.models = ModelsPage(workspace)
        self.keys = KeysPage(workspace)
        self.audio = AudioPage(workspace)
        self.prompts = PromptsPage(workspace)
        self.cluster = ClusterPage(workspace)
        self.tabs = QTabWidget()
        for title, page in (
            ("Models", self.models),
            ("Keys", self.keys),
            ("Audio", self.audio),
            ("Prompts", self.prompts),
            ("Cluster", self.cluster),
        ):
            self.tabs.addTab(page, title)
        heading = label("Settings", "title")
        heading.setContentsMargins(18, 10, 18, 0)
        with_role(self, "panel").setLayout(column(heading, self.tabs, spacing=2))

    def show_prompt(self, name: str) -> None:
        """Switch to the Prompts tab and select the prompt called `name`."""
        self.tabs.setCurrentWidget(self.prompts)
        self.prompts.select_prompt(name)
