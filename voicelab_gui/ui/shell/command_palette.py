"""One search over every command, file and run."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import filterfalse
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem

from voicelab_gui.store.run_folder import RunFolder, find_runs
from voicelab_gui.store.run_preferences import RunPreferences
from voicelab_gui.ui.icons import KIND_ICONS, icon
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.menu_actions import format_shortcut, iter_menu_actions
from voicelab_gui.ui.shell.mode_stack import ModeStack
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.basic import column, label, with_role
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import relative_path
from voicelab_gui.util.threads import run_in_thread

_MOST_SHOWN = 100
_SIZE = (680, 420)
_DROP = 32
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True)
class PaletteItem:
    title: str
    detail: str
    icon: QIcon
    callback: Callable[[], object]

    @cached_property
    def search_texts(self) -> tuple[str, str]:
        return _folded(self.title), _folded(f"{self.title} {self.detail}")


def _folded(text: str) -> str:
    """So that "acao" finds "Ação"."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return letters if letters.isascii() else "".join(filterfalse(unicodedata.combining, letters))


def rank_matches(query: str, finds: Iterable[PaletteItem]) -> list[PaletteItem]:
    """Those that have every word: first by how the title begins, then by the rest of it."""
    words = _folded(query).split()

    def rank(find: PaletteItem) -> tuple[bool, bool, bool]:
        title, typed = find.search_texts[0], " ".join(words)
        return title != typed, not title.startswith(typed), not all(map(title.__contains__, words))

    return sorted(
        (each for each in finds if all(w in each.search_texts[1] for w in words)), key=rank
    )


class CommandPalette(QDialog):
    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setWindowTitle("Command palette")
        self.setObjectName("palette")
        self.matches: list[PaletteItem] = []
        self._finds: list[PaletteItem] = []
        wanted = "a command, a file or a run" if window.project else "a command or a project"
        self.search = line_field(accessible_name="Search", placeholder=f"Type {wanted}")
        self.list = with_role(QTreeWidget(columnCount=2), "bare")
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Matches")
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.note = label(role="muted")
        self.setLayout(column(self.search, self.list, self.note, margin=10))
        self.resize(QSize(*_SIZE).boundedTo(window.size()))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, _DROP)))
        self.search.setFocus()
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._show)
        self.search.returnPressed.connect(self._take)
        self.list.itemClicked.connect(self._take)

    @property
    def selected_item(self) -> PaletteItem | None:
        return self.matches[self.list.currentIndex().row()] if self.matches else None

    def add_items(self, finds: Iterable[PaletteItem]) -> None:
        """What the user has moved to stays chosen."""
        chosen = self.selected_item if self.list.currentIndex().row() else None
        self._finds += finds
        self._show()
        if chosen in self.matches:
            self._go_to(self.matches.index(chosen))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        return False

    def _take(self) -> None:
        if self.matches:
            self.accept()

    def _show(self) -> None:
        found = rank_matches(self.search.text(), self._finds)
        self.matches = found[:_MOST_SHOWN]
        self.list.clear()
        for find in self.matches:
            item = QTreeWidgetItem(self.list, [" ".join(find.title.split()), find.detail])
            item.setIcon(0, find.icon)
            item.setForeground(1, QColor(current_colours().muted))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._go_to(0)
        more = f"{len(found) - len(self.matches):,} more: keep typing. " * (found != self.matches)
        self.note.setText(
            f"{more}↑ ↓ to choose, Enter to go, Esc to close."
            if found
            else "Nothing has that name."
        )

    def _go_to(self, row: int) -> None:
        self.list.setCurrentIndex(self.list.model().index(row, 0))


def show_palette(window: BaseWindow) -> CommandPalette:
    """It opens at once, so that no keystroke is lost."""
    palette = CommandPalette(window)
    palette.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    palette.add_items(_commands(window))
    palette.accepted.connect(
        lambda: palette.selected_item and QTimer.singleShot(0, palette.selected_item.callback)
    )
    palette.show()
    return palette


def show_project_palette(
    window: BaseWindow, workspace: Workspace, modes: ModeStack, run_bar: RunBar
) -> None:
    """Show the command palette with the project's files, and add its runs once they are read."""

    async def add_runs() -> None:
        palette.add_items(await _list_run_items(workspace, modes))

    palette = show_palette(window)
    palette.add_items(_list_file_items(workspace, modes, run_bar))
    window.tasks.start(palette, add_runs())


def _commands(window: BaseWindow) -> Iterator[PaletteItem]:
    for (menu, *titles), action in iter_menu_actions(window.menuBar()):
        if action.isEnabled():
            look = icon("chevron-right") if action.icon().isNull() else action.icon()
            about = " · ".join(filter(None, (menu, format_shortcut(action))))
            yield PaletteItem(" › ".join(titles), about, look, action.trigger)


def _list_file_items(
    workspace: Workspace, modes: ModeStack, run_bar: RunBar
) -> Iterator[PaletteItem]:
    def show(path: Path) -> None:
        modes.build.open_and_focus(path)
        run_bar.select_suite(path)

    for path, file in workspace.files.items():
        about = relative_path(path, workspace.folder)
        yield PaletteItem(file.name, about, icon(KIND_ICONS[file.kind]), partial(show, path))


async def _list_run_items(workspace: Workspace, modes: ModeStack) -> list[PaletteItem]:
    def read() -> tuple[RunPreferences, list[RunFolder]]:
        shelf = RunPreferences(workspace.folder)
        folders = (workspace.folder, *shelf.extra_folders)
        return shelf, [run for folder in folders for run in find_runs(folder)]

    shelf, runs = await run_in_thread(read)
    return [
        PaletteItem(
            shelf.custom_name(run.path) or run.info.name,
            f"Run of {run.info.started.astimezone():%d %b %H:%M} · {run.info.result_text}",
            icon("chart-box-outline"),
            workspace.tasks.make_callback(modes, partial(modes.open_run, run.path)),
        )
        for run in runs
    ]
