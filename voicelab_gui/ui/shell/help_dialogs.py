"""The Help menu's dialogs: Keyboard shortcuts, Log and About."""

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
        "Move a list item up": "Alt+Up",
        "Move a list item down": "Alt+Down",
        "Duplicate a list item": "Alt+D",
        "Add another line to a caller's script or list of facts": "Return",
    },
    "In the list of project files or of a tool's parameters": {"Delete the selected item": "Del"},
    "When viewing a call": {
        "Play or pause": "Space",
        "Go to the next finding, such as a pause": "N",
        "Show the spectrogram": "S",
        "Zoom in": "Ctrl+=",
        "Zoom out": "Ctrl+-",
        "Zoom to the selection": "Z",
        "Show the whole call": "Ctrl+0",
        "Zoom in vertically": "Ctrl+Up",
        "Zoom out vertically": "Ctrl+Down",
        "Fit each waveform to its peak": "V",
        "Reset the vertical zoom": "Shift+V",
        "Export the selection as a WAV clip": "E",
    },
    "When labelling calls in Review": {
        "Label as pass": "P",
        "Label as fail": "F",
        "Label as not applicable": "N",
        "Add a reason for your label": "W",
        "Go back to the previous item": "Left",
        "Skip without labelling": "Right",
    },
    "In a table of intent test utterances": {"Paste rows": "Ctrl+V", "Remove rows": "Del"},
}
"""Shortcuts that appear in no menu, because they work only while their view has the focus."""


def collect_shortcuts(window: BaseWindow) -> dict[str, dict[str, str]]:
    """Return every keyboard shortcut, as {menu or view: {command title: keys}}."""
    groups: dict[str, dict[str, str]] = {}
    for (menu, *titles), action in iter_menu_actions(window.menuBar()):
        if keys := format_shortcut(action):
            groups.setdefault(menu, {})[" › ".join(titles)] = keys
    native = QKeySequence.SequenceFormat.NativeText
    for view, shortcuts in VIEW_SHORTCUTS.items():
        groups[view] = {
            title: QKeySequence(key).toString(native) for title, key in shortcuts.items()
        }
    return groups


def show_help_dialog(
    create_dialog: Callable[[BaseWindow], dialogs.Dialog], window: BaseWindow
) -> None:
    """Create a dialog for the window and show it, without waiting for it to close."""

    async def show_until_closed() -> None:
        await dialogs.run_dialog(create_dialog(window))

    window.tasks.start(window, show_until_closed())


class ShortcutsDialog(dialogs.Dialog):
    """A searchable list of every keyboard shortcut."""

    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, "Keyboard shortcuts", "Close", (560, 560))
        self.list = with_role(QTreeWidget(columnCount=2), "field")
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Shortcuts")
        self.list.setRootIsDecorated(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._groups = collect_shortcuts(window)
        self.search = search_field("Search")
        self.search.textChanged.connect(self._refresh)
        self.set_content(self.search, self.list)
        self.cancel_button.hide()
        self._refresh("")

    def _refresh(self, query: str) -> None:
        self.list.clear()
        bold = self.list.font()
        bold.setBold(True)
        for name, keys in self._groups.items():
            if found := [
                shortcut
                for shortcut in keys.items()
                if matches_query(query, " ".join((name, *shortcut)))
            ]:
                group = QTreeWidgetItem(self.list, [name])
                group.setFont(0, bold)
                group.addChildren([QTreeWidgetItem(list(shortcut)) for shortcut in found])
        self.list.expandAll()


class LogDialog(dialogs.Dialog):
    """Shows the session log as it grows, with a button that copies it."""

    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, "Log", "Copy", (900, 540))
        self._window = window
        self.text_area = TextArea(accessible_name="Log", monospace=True)
        self.text_area.setReadOnly(True)
        advice = (
            "This log holds errors and output from Voice Lab and your code. API keys are hidden, "
            "but file names and call transcripts may appear, so read the log before you share it."
        )
        self.cancel_button.setText("Close")
        self.set_content(label(advice, "hint", wrap=True), self.text_area)
        self._refresh()
        QTimer(self, interval=1000, timeout=self._refresh).start()  # type: ignore[call-arg]

    def accept(self) -> None:
        """Copy the log to the clipboard, and leave the dialog open."""
        QApplication.clipboard().setText(self._window.log_text())
        self.ok_button.setText("Copied")

    def _refresh(self) -> None:
        """Show the latest log text, unless the user has selected text or scrolled up."""
        scroll_bar = self.text_area.verticalScrollBar()
        cursor = self.text_area.textCursor()
        if cursor.hasSelection() or scroll_bar.value() < scroll_bar.maximum():
            return
        if (text := self._window.log_text()) != self.text_area.text:
            self.text_area.set_text_silently(text)
            self.text_area.moveCursor(QTextCursor.MoveOperation.End)
            self.ok_button.setText("Copy")


class AboutDialog(dialogs.Dialog):
    """Shows Voice Lab's version, its licences and details of the system."""

    def __init__(self, window: BaseWindow) -> None:
        super().__init__(window, "About Voice Lab", "Close", (580, 280))
        name, *system = describe_versions()
        texts = (
            label(name, "title"),
            label("Voice Lab tests voice agents. It sends no telemetry.", wrap=True),
            label(
                "Free software under the Apache License 2.0. It uses Qt and PySide under the "
                "LGPL 3.0. The embedded voice, piper-tts, is under the GPL 3.0. Other libraries "
                "and the models have their own licences.",
                wrap=True,
            ),
            label("\n".join(system), "hint", wrap=True),
        )
        text_column = column(*map(make_selectable, texts), STRETCH, spacing=10)
        self.set_content(row(icon_label(app_icon(), 64), text_column, spacing=16))
        self.cancel_button.hide()
