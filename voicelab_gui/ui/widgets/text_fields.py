"""Text fields. Files dropped on them go to the window, to be imported."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QToolButton

from voicelab_gui.ui.icons import icon

_LONGEST_LINE = 2**30


def line_field(text: str = "", accessible_name: str = "", placeholder: str = "") -> QLineEdit:
    field = QLineEdit(placeholderText=placeholder, maxLength=_LONGEST_LINE)
    field.setText(text)
    field.setCursorPosition(0)
    field.setAccessibleName(accessible_name)
    field.setAcceptDrops(False)
    return field


class SearchField(QLineEdit):
    """Ctrl+F comes here, and Esc empties it."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        else:
            super().keyPressEvent(event)


def search_field(placeholder: str) -> QLineEdit:
    field = SearchField(placeholderText=placeholder, clearButtonEnabled=True)
    field.setAcceptDrops(False)
    field.setAccessibleName("Search")
    field.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
    for inner, name in zip(field.findChildren(QToolButton), ("Clear", "Search"), strict=True):
        inner.setAccessibleName(name)
    field.setProperty("scratch", True)
    return field


def matches_query(query: str, text: str) -> bool:
    text = text.casefold()
    return all(word in text for word in query.casefold().split())


class TextArea(QPlainTextEdit):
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
        """`toPlainText` would turn every no-break space into an ordinary one."""
        return self.document().toRawText().replace("\u2029", "\n")

    def set_text_silently(self, text: str) -> None:
        """Without saying that the user changed it."""
        self.blockSignals(True)
        self.setPlainText(text)
        self.blockSignals(False)


class GrowingTextArea(TextArea):
    """As tall as its text, within reason."""

    def __init__(
        self, text: str = "", accessible_name: str = "", *, monospace: bool = False
    ) -> None:
        super().__init__(text, accessible_name, monospace=monospace)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        lines = min(16, max(2, int(self.document().size().height())))
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 14)
