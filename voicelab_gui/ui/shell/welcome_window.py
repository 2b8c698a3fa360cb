"""The welcome page, which is shown while no project is open."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLayout, QListWidget, QListWidgetItem, QMenu, QPushButton, QWidget

from voicelab_gui.config.loading.project_scanner import looks_like_project
from voicelab_gui.ui.icons import app_icon, icon, status_icon
from voicelab_gui.ui.shell import projects
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.log import SessionLog
from voicelab_gui.ui.shell.menus import add_welcome_menus
from voicelab_gui.ui.shell.window_request import (
    ConnectAgent,
    DraftSuite,
    OpenFiles,
    ShowMode,
    WindowRequest,
)
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ScrollPage,
    button,
    column,
    frame,
    icon_label,
    label,
    row,
    with_role,
)
from voicelab_gui.ui.window_state import load_window_state

_MAX_CONTENT_WIDTH = 940
_FOLDER_ROLE = Qt.ItemDataRole.UserRole


class WelcomeWindow(BaseWindow):
    """The welcome page: cards for starting a new project, and a list of recent projects."""

    def __init__(self, log: SessionLog | None = None) -> None:
        super().__init__(None, log)
        self.setWindowTitle("Voice Lab")
        self.recent = QListWidget()
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setAccessibleName("Recent projects")
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        self._empty_label = label("Projects that you open will be listed here.", "hint", wrap=True)
        self._empty_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._is_opening = False
        description = "Test your voice agent, listen to the calls, and run the same tests in CI."
        titles = column(
            label("Voice Lab", "name"), label(description, "hint", wrap=True), spacing=2
        )
        columns = row(self._create_start_column(), self._create_recent_column(), spacing=28)
        columns.setStretch(0, 3)
        columns.setStretch(1, 2)
        content = frame(
            column(row(icon_label(app_icon(), 56), titles, spacing=14), columns, spacing=24)
        )
        content.setMaximumWidth(_MAX_CONTENT_WIDTH)
        centred = row(STRETCH, content, STRETCH, margin=20)
        centred.setStretch(1, 100)
        page = ScrollPage()
        page.setWidget(frame(column(STRETCH, centred, STRETCH), "panel"))
        self.setCentralWidget(frame(column(self.banner, page, spacing=0)))
        add_welcome_menus(self)
        self.tasks.task_ended.connect(self._list_recent)
        self._list_recent()
        (self.recent if self.recent.count() else page.findChildren(QPushButton)[0]).setFocus()

    async def open_dropped_files(self, paths: list[Path]) -> None:
        if len(paths) == 1 and looks_like_project(paths[0]):
            await self.close_and_open(WindowRequest(paths[0].resolve()))
        else:
            await projects.new_project(self, OpenFiles(paths), paths[0].stem)

    def _create_start_column(self) -> QLayout:
        start = partial(self.tasks.make_callback, self)
        new_project = partial(projects.new_project, self)
        import_card = _create_card(
            "import",
            "Import another tool's files",
            "Choose or drop files from the test tools voice-lab, Fine Voicing or EVA.",
        )
        import_card.setMenu(menu := QMenu(import_card))
        menu.addAction("A file…", start(partial(self._import, dialogs.ask_file)))
        menu.addAction("A folder…", start(partial(self._import, dialogs.ask_folder)))
        cards = (
            _create_card(
                "play-circle-outline",
                "Try the sample",
                "Test two demo pharmacy agents, one with a bug. No API key needed.",
                start(partial(projects.open_sample, self)),
            ),
            _create_card(
                "auto-fix",
                "Paste a prompt",
                "Generate draft tests for your agent from its system prompt and tools.",
                start(partial(new_project, DraftSuite())),
            ),
            _create_card(
                "connection",
                "Connect an agent",
                "Call a running agent through Pipecat, Twilio, LiveKit, HTTP and more.",
                start(partial(new_project, ConnectAgent())),
            ),
            import_card,
            _create_card(
                "waveform",
                "Analyse recordings",
                "Find slow replies, pauses and overlapping speech in real calls.",
                start(partial(new_project, ShowMode("recordings"), "Recordings")),
            ),
            _create_card(
                "tag-text-outline",
                "Test an intent classifier",
                "Check that it understands misheard, hesitant and reworded requests.",
                start(partial(new_project, ShowMode("intents"), "Intents")),
            ),
        )
        return column(label("Start", "title"), *cards, spacing=8)

    def _create_recent_column(self) -> QLayout:
        start = partial(self.tasks.make_callback, self)
        actions = row(
            button("New project…", start(partial(projects.new_project, self)), "plus"),
            button("Open project…", start(partial(projects.open_project, self)), "folder-outline"),
        )
        with_role(self.recent, "bare")
        listing = frame(column(self.recent, self._empty_label, margin=6), "card")
        layout = column(label("Recent projects", "title"), listing, actions, spacing=8)
        layout.setStretch(1, 1)
        return layout

    def _list_recent(self) -> None:
        self._is_opening = False
        self.recent.clear()
        for project in load_window_state().recent:
            folder = project.folder
            exists = projects.folder_exists(folder)
            name = folder.name if exists else f"{folder.name} (not found)"
            text = f"{name}\n{projects.abbreviate_home(folder)}"
            folder_icon = icon("folder-outline") if exists else status_icon("error")
            QListWidgetItem(folder_icon, text, self.recent).setData(_FOLDER_ROLE, str(folder))
        self.recent.setCurrentRow(0)
        self.recent.setVisible(self.recent.count() > 0)
        self._empty_label.setVisible(self.recent.count() == 0)

    def _open_recent(self, item: QListWidgetItem) -> None:
        # On systems where a single click activates an item, that click emits both signals.
        if not self._is_opening:
            self._is_opening = True
            self.tasks.start(self, projects.open_recent(self, Path(item.data(_FOLDER_ROLE))))

    async def _import(self, ask: Callable[..., Awaitable[Path | None]]) -> None:
        if source := await ask(self, "Import", Path.cwd()):
            await self.open_dropped_files([source])


class _Card(QPushButton):
    """A button that takes its size from the widgets in its layout."""

    def sizeHint(self) -> QSize:
        return QWidget.sizeHint(self)

    def minimumSizeHint(self) -> QSize:
        return QWidget.minimumSizeHint(self)


def _create_card(
    icon_name: str, title: str, description: str, on_click: Callable[[], None] | None = None
) -> QPushButton:
    card = with_role(_Card(), "card")
    card.setAccessibleName(title)
    card.setAccessibleDescription(description)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    card.setAutoDefault(True)  # This lets the Enter key press the card.
    card_icon = icon_label(icon(icon_name, "#3b82f6"), 24)
    card_icon.setAlignment(Qt.AlignmentFlag.AlignCenter)
    texts = column(label(title, "heading"), label(description, "hint"), spacing=2)
    card.setLayout(row(card_icon, texts, margin=12, spacing=14))
    if on_click:
        card.clicked.connect(lambda: on_click())
    return card
