"""The window while no project is open."""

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

_WIDEST = 940
_FOLDER = Qt.ItemDataRole.UserRole


class WelcomeWindow(BaseWindow):
    def __init__(self, log: SessionLog | None = None) -> None:
        super().__init__(None, log)
        self.setWindowTitle("Voice Lab")
        self.recent = QListWidget()
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setAccessibleName("Recent projects")
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        self._none = label("Projects that you open will be listed here.", "hint", wrap=True)
        self._none.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._is_opening = False
        about = "Call your voice agent, hear what happens, and get a verdict that CI can repeat."
        titles = column(label("Voice Lab", "name"), label(about, "hint", wrap=True), spacing=2)
        halves = row(self._beginnings(), self._projects(), spacing=28)
        halves.setStretch(0, 3)
        halves.setStretch(1, 2)
        middle = frame(
            column(row(icon_label(app_icon(), 56), titles, spacing=14), halves, spacing=24)
        )
        middle.setMaximumWidth(_WIDEST)
        centred = row(STRETCH, middle, STRETCH, margin=20)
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

    def _beginnings(self) -> QLayout:
        start = partial(self.tasks.make_callback, self)
        new = partial(projects.new_project, self)
        importing = _card(
            "import",
            "Import another tool's files",
            "From voice-lab, Fine Voicing or EVA. You can also drop them here.",
        )
        importing.setMenu(menu := QMenu(importing))
        menu.addAction("A file…", start(partial(self._import, dialogs.ask_file)))
        menu.addAction("A folder…", start(partial(self._import, dialogs.ask_folder)))
        cards = (
            _card(
                "play-circle-outline",
                "Try the sample",
                "Two pharmacy agents, one with a flaw. Needs no key.",
                start(partial(projects.open_sample, self)),
            ),
            _card(
                "auto-fix",
                "Paste a prompt",
                "Get a draft suite for your own agent, from its prompt and tools.",
                start(partial(new, DraftSuite())),
            ),
            _card(
                "connection",
                "Connect an agent",
                "Call one where it runs: Pipecat, Twilio, LiveKit, HTTP and others.",
                start(partial(new, ConnectAgent())),
            ),
            importing,
            _card(
                "waveform",
                "Analyse recordings",
                "Find slow replies, pauses and overlaps in real calls.",
                start(partial(new, ShowMode("recordings"), "Recordings")),
            ),
            _card(
                "tag-text-outline",
                "Test an intent classifier",
                "Score it on noisy, hesitant and reworded utterances.",
                start(partial(new, ShowMode("intents"), "Intents")),
            ),
        )
        return column(label("Start", "title"), *cards, spacing=8)

    def _projects(self) -> QLayout:
        start = partial(self.tasks.make_callback, self)
        actions = row(
            button("New project…", start(partial(projects.new_project, self)), "plus"),
            button("Open project…", start(partial(projects.open_project, self)), "folder-outline"),
        )
        with_role(self.recent, "bare")
        listing = frame(column(self.recent, self._none, margin=6), "card")
        half = column(label("Recent projects", "title"), listing, actions, spacing=8)
        half.setStretch(1, 1)
        return half

    def _list_recent(self) -> None:
        self._is_opening = False
        self.recent.clear()
        for visit in load_window_state().recent:
            folder, is_there = visit.folder, projects.folder_exists(visit.folder)
            name = folder.name if is_there else f"{folder.name} (not found)"
            text = f"{name}\n{projects.abbreviate_home(folder)}"
            look = icon("folder-outline") if is_there else status_icon("error")
            QListWidgetItem(look, text, self.recent).setData(_FOLDER, str(folder))
        self.recent.setCurrentRow(0)
        self.recent.setVisible(self.recent.count() > 0)
        self._none.setVisible(self.recent.count() == 0)

    def _open_recent(self, item: QListWidgetItem) -> None:
        if not self._is_opening:  # Where one click activates, both signals come.
            self._is_opening = True
            self.tasks.start(self, projects.open_recent(self, Path(item.data(_FOLDER))))

    async def _import(self, ask: Callable[..., Awaitable[Path | None]]) -> None:
        if source := await ask(self, "Import", Path.cwd()):
            await self.open_dropped_files([source])


class _Card(QPushButton):
    """A button that is as large as what is laid out in it."""

    def sizeHint(self) -> QSize:
        return QWidget.sizeHint(self)

    def minimumSizeHint(self) -> QSize:
        return QWidget.minimumSizeHint(self)


def _card(
    icon_name: str, title: str, about: str, on_click: Callable[[], None] | None = None
) -> QPushButton:
    card = with_role(_Card(), "card")
    card.setAccessibleName(title)
    card.setAccessibleDescription(about)
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    card.setAutoDefault(True)  # So that Enter presses it.
    mark = icon_label(icon(icon_name, "#3b82f6"), 24)
    mark.setAlignment(Qt.AlignmentFlag.AlignCenter)
    texts = column(label(title, "heading"), label(about, "hint"), spacing=2)
    card.setLayout(row(mark, texts, margin=12, spacing=14))
    if on_click:
        card.clicked.connect(lambda: on_click())
    return card
