"""The Help menu's pages: the keys, the log and About."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QTextCursor
from PySide6.QtWidgets import QApplication, QHeaderView, QTreeWidget, QTreeWidgetItem

from voicelab_gui.ui.icons import app_icon
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.log import describe_versions
from voicelab_gui.ui.shell.menu_actions import format_shortcut, iter_menu_actions
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    column,
    icon_label,
    label,
    make_selectable,
    row,
    with_role,
)
from voicelab_gui.ui.widgets.text_fields import TextArea, matches_query, search_field

VIEW_SHORTCUTS = {
    "In a form": {
        "Move an entry of a list up": "Alt+Up",
        "Move it down": "Alt+Down",
        "Duplicate it": "Alt+D",
        "Add a line or a fact after this one": "Return",
    },
    "In the project tree or among parameters": {"Delete": "Del"},
    "In a call": {
        "Play or pause": "Space",
        "Go to the next problem": "N",
        "Show the spectrogram": "S",
        "Zoom in": "Ctrl+=",
        "Zoom out": "Ctrl+-",
        "Zoom to the selection": "Z",
        "Show the whole call": "Ctrl+0",
    },
    "In Review": {
        "Pass": "P",
        "Fail": "F",
        "Not applicable": "N",
        "Say why": "W",
        "Go back": "Left",
        "Skip": "Right",
    },
    "In a table of utterances": {"Paste rows": "Ctrl+V", "Remove rows": "Del"},
}
"""Keys that are in no menu, since they work only while their view has the keyboard."""


def collect_shortcuts(window: BaseWindow) -> dict[str, dict[str, str]]:
    """By menu or view, then by what they do."""
    groups: dict[str, dict[str, str]] = {}
    for (menu, *titles), action in iter_menu_actions(window.menuBar()):
        if keys := format_shortcut(action):
            groups.setdefault(menu, {})[" › ".join(titles)] = keys
    native = QKeySequence.SequenceFormat.NativeText
    for view, known in VIEW_SHORTCUTS.items():
        groups[view] = {title: QKeySequence(k).toString(native) for title, k in known.items()}
    return groups


def show_help_dialog(page: Callable[[BaseWindow], dialogs.Dialog], window: BaseWindow) -> None:
    async def until_closed() -> None:
        await dialogs.run_dialog(page(window))

    window.tasks.start(window, until_closed())


class ShortcutsDialog(dialogs.Dialog):
    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, "Keyboard shortcuts", "Close", (560, 560))
        self.list = with_role(QTreeWidget(columnCount=2), "field")
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Shortcuts")
        self.list.setRootIsDecorated(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._groups = collect_shortcuts(window)
        self.search = search_field("Search")
        self.search.textChanged.connect(self._show)
        self.set_content(self.search, self.list)
        self.cancel_button.hide()
        self._show("")

    def _show(self, query: str) -> None:
        self.list.clear()
        bold = self.list.font()
        bold.setBold(True)
        for name, keys in self._groups.items():
            if found := [
                each for each in keys.items() if matches_query(query, " ".join((name, *each)))
            ]:
                group = QTreeWidgetItem(self.list, [name])
                group.setFont(0, bold)
                group.addChildren([QTreeWidgetItem(list(each)) for each in found])
        self.list.expandAll()


class LogDialog(dialogs.Dialog):
    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, "Log", "Copy", (900, 540))
        self._window = window
        self.text_area = TextArea(accessible_name="Log", monospace=True)
        self.text_area.setReadOnly(True)
        advice = (
            "Errors, and whatever the engine and your own code printed. Keys are taken out, "
            "but file names and the words of calls may remain: read it before you share it."
        )
        self.cancel_button.setText("Close")
        self.set_content(label(advice, "hint", wrap=True), self.text_area)
        self._show()
        QTimer(self, interval=1000, timeout=self._show).start()  # type: ignore[call-arg]

    def accept(self) -> None:
        QApplication.clipboard().setText(self._window.log_text())
        self.ok_button.setText("Copied")

    def _show(self) -> None:
        """It holds still while the user selects, or reads further up."""
        bar, cursor = self.text_area.verticalScrollBar(), self.text_area.textCursor()
        if cursor.hasSelection() or bar.value() < bar.maximum():
            return
        if (text := self._window.log_text()) != self.text_area.text:
            self.text_area.set_text_silently(text)
            self.text_area.moveCursor(QTextCursor.MoveOperation.End)
            self.ok_button.setText("Copy")


class AboutDialog(dialogs.Dialog):
    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, "About Voice Lab", "Close", (580, 280))
        name, *system = describe_versions()
        texts = (
            label(name, "title"),
            label("Tests voice agents. It sends no telemetry.", wrap=True),
            label(
                "Free software under the Apache License 2.0. It uses Qt and PySide under the "
                "LGPL 3.0. The embedded voice, piper-tts, is under the GPL 3.0. Other libraries "
                "and the models have licences of their own.",
                wrap=True,
            ),
            label("\n".join(system), "hint", wrap=True),
        )
        words = column(*map(make_selectable, texts), STRETCH, spacing=10)
        self.set_content(row(icon_label(app_icon(), 64), words, spacing=16))
        self.cancel_button.hide()
