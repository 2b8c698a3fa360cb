"""The command palette: a pop-up that searches menu commands, project files and runs."""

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

_MAX_SHOWN = 100
_SIZE = (680, 420)
_TOP_OFFSET = 32
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True)
class PaletteItem:
    """A command, file or run in the command palette, with the callback that opens it."""

    title: str
    detail: str
    icon: QIcon
    callback: Callable[[], object]

    @cached_property
    def search_texts(self) -> tuple[str, str]:
        """The two texts that a search is matched against: the title, and the title plus its detail.

        Both are in lower case and without accents.
        """
        return _normalise(self.title), _normalise(f"{self.title} {self.detail}")


def _normalise(text: str) -> str:
    """Return text in lower case and without accents, so that "acao" matches "Ação"."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return letters if letters.isascii() else "".join(filterfalse(unicodedata.combining, letters))


def rank_matches(query: str, items: Iterable[PaletteItem]) -> list[PaletteItem]:
    """Return the items whose title or detail contains every word of the query, best first.

    An exact title ranks first, then a title that starts with the query, then a title that contains
    every word.
    """
    words = _normalise(query).split()

    def rank(item: PaletteItem) -> tuple[bool, bool, bool]:
        title = item.search_texts[0]
        typed = " ".join(words)
        return title != typed, not title.startswith(typed), not all(word in title for word in words)

    return sorted(
        (item for item in items if all(word in item.search_texts[1] for word in words)), key=rank
    )


class CommandPalette(QDialog):
    """A pop-up with a search field and a list of the items that match it."""

    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setWindowTitle("Command palette")
        self.setObjectName("palette")
        self.matches: list[PaletteItem] = []
        self._items: list[PaletteItem] = []
        searchable = "a command, a file or a run" if window.project else "a command or a project"
        self.search = line_field(accessible_name="Search", placeholder=f"Search for {searchable}")
        self.list = with_role(QTreeWidget(columnCount=2), "bare")
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Search results")
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.note = label(role="muted")
        self.setLayout(column(self.search, self.list, self.note, margin=10))
        self.resize(QSize(*_SIZE).boundedTo(window.size()))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, _TOP_OFFSET)))
        self.search.setFocus()
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self._show_matches)
        self.search.returnPressed.connect(self._accept_selection)
        self.list.itemClicked.connect(self._accept_selection)

    @property
    def selected_item(self) -> PaletteItem | None:
        return self.matches[self.list.currentIndex().row()] if self.matches else None

    def add_items(self, items: Iterable[PaletteItem]) -> None:
        """Add searchable items to the list, without losing a selection that the user has made."""
        selected = self.selected_item if self.list.currentIndex().row() else None
        self._items += items
        self._show_matches()
        if selected in self.matches:
            self._select_row(self.matches.index(selected))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            return QApplication.sendEvent(self.list, event)
        return False

    def _accept_selection(self) -> None:
        if self.matches:
            self.accept()

    def _show_matches(self) -> None:
        found = rank_matches(self.search.text(), self._items)
        self.matches = found[:_MAX_SHOWN]
        self.list.clear()
        for item in self.matches:
            row = QTreeWidgetItem(self.list, [" ".join(item.title.split()), item.detail])
            row.setIcon(0, item.icon)
            row.setForeground(1, QColor(current_colours().muted))
            row.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._select_row(0)
        note = "↑ ↓ to select, Enter to open, Esc to close."
        if not found:
            note = "No matches."
        elif hidden_count := len(found) - len(self.matches):
            note = f"{hidden_count:,} more: keep typing to narrow the list. {note}"
        self.note.setText(note)

    def _select_row(self, row: int) -> None:
        self.list.setCurrentIndex(self.list.model().index(row, 0))


def show_palette(window: BaseWindow) -> CommandPalette:
    """Show the command palette with the window's menu commands, and return it.

    The palette opens immediately, so that no keystroke is lost while other items load.
    """
    palette = CommandPalette(window)
    palette.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    palette.add_items(_list_command_items(window))
    palette.accepted.connect(
        lambda: palette.selected_item and QTimer.singleShot(0, palette.selected_item.callback)
    )
    palette.show()
    return palette


def show_project_palette(
    window: BaseWindow, workspace: Workspace, modes: ModeStack, run_bar: RunBar
) -> None:
    """Show the command palette with the menu commands, the project's files and its past runs.

    The runs are added later, once they have been read from disk.
    """

    async def add_runs() -> None:
        palette.add_items(await _list_run_items(workspace, modes))

    palette = show_palette(window)
    palette.add_items(_list_file_items(workspace, modes, run_bar))
    window.tasks.start(palette, add_runs())


def _list_command_items(window: BaseWindow) -> Iterator[PaletteItem]:
    for (menu, *titles), action in iter_menu_actions(window.menuBar()):
        if action.isEnabled():
            action_icon = icon("chevron-right") if action.icon().isNull() else action.icon()
            detail = " · ".join(filter(None, (menu, format_shortcut(action))))
            yield PaletteItem(" › ".join(titles), detail, action_icon, action.trigger)


def _list_file_items(
    workspace: Workspace, modes: ModeStack, run_bar: RunBar
) -> Iterator[PaletteItem]:
    def show(path: Path) -> None:
        modes.build.open_and_focus(path)
        run_bar.select_suite(path)

    for path, file in workspace.files.items():
        detail = relative_path(path, workspace.folder)
        yield PaletteItem(file.name, detail, icon(KIND_ICONS[file.kind]), partial(show, path))


async def _list_run_items(workspace: Workspace, modes: ModeStack) -> list[PaletteItem]:
    def read() -> tuple[RunPreferences, list[RunFolder]]:
        preferences = RunPreferences(workspace.folder)
        folders = (workspace.folder, *preferences.extra_folders)
        return preferences, [run for folder in folders for run in find_runs(folder)]

    preferences, runs = await run_in_thread(read)
    return [
        PaletteItem(
            preferences.custom_name(run.path) or run.info.name,
            f"Run of {run.info.started.astimezone():%d %b %H:%M} · {run.info.result_text}",
            icon("chart-box-outline"),
            workspace.tasks.make_callback(modes, partial(modes.open_run, run.path)),
        )
        for run in runs
    ]
