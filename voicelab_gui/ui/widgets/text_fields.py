"""Single-line and multi-line text fields.

The fields do not accept drops, so that a dropped file reaches the window, which imports it.
"""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QToolButton

from voicelab_gui.ui.icons import icon

_MAX_LINE_LENGTH = 2**30


def line_field(text: str = "", accessible_name: str = "", placeholder: str = "") -> QLineEdit:
    """Create a single-line text field with no practical limit on the length of its text."""
    field = QLineEdit(placeholderText=placeholder, maxLength=_MAX_LINE_LENGTH)
    field.setText(text)
    field.setCursorPosition(0)
    field.setAccessibleName(accessible_name)
    field.setAcceptDrops(False)
    return field


class SearchField(QLineEdit):
    """A search box. Ctrl+F moves the focus to it, and Esc clears it."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        else:
            super().keyPressEvent(event)


def search_field(placeholder: str) -> QLineEdit:
    """Create a search box with a magnifying-glass icon and a button that clears it."""
    field = SearchField(placeholderText=placeholder, clearButtonEnabled=True)
    field.setAcceptDrops(False)
    field.setAccessibleName("Search")
    field.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
    for tool_button, name in zip(field.findChildren(QToolButton), ("Clear", "Search"), strict=True):
        tool_button.setAccessibleName(name)
    field.setProperty("scratch", True)
    return field


def matches_query(query: str, text: str) -> bool:
    """Return whether `text` contains every word of `query`, ignoring case."""
    text = text.casefold()
    return all(word in text for word in query.casefold().split())


class TextArea(QPlainTextEdit):
    """A multi-line plain-text field in which the Tab key moves the focus to the next widget."""

    def __init__(
        self, text: str = "", accessible_name: str = "", *, monospace: bool = False
    ) -> None:
        super().__init__()
        if monospace:
            self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setPlainText(text)
        self.setAccessibleName(accessible_name)
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)

    @property
    def text(self) -> str:
        """The field's text, including no-break spaces, which `toPlainText` would replace."""
        return self.document().toRawText().replace("\u2029", "\n")

    def set_text_silently(self, text: str) -> None:
        """Replace the text without emitting `textChanged`, so it is not taken as a user's edit."""
        self.blockSignals(True)
        self.setPlainText(text)
        self.blockSignals(False)


class GrowingTextArea(TextArea):
    """A multi-line text field whose height follows its text, from 2 to 16 lines."""

    def __init__(
        self, text: str = "", accessible_name: str = "", *, monospace: bool = False
    ) -> None:
        super().__init__(text, accessible_name, monospace=monospace)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)
        self._fit_height()

    def _fit_height(self) -> None:
        lines = min(16, max(2, int(self.document().size().height())))
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 14)
