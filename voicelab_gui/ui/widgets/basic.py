"""Small parts that every view uses. All of them show their text as plain text."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyleOptionComboBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from voicelab_gui.ui.icons import icon

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)

LABEL_WIDTH = 132
STRETCH = None
"""In a row or column, takes up the spare room."""


def with_role(widget: Widget, role: str) -> Widget:
    """Roles are styled in resources/theme.qss."""
    set_style_property(widget, "role", role)
    return widget


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    before = widget.property(name)
    widget.setProperty(name, value)
    if before != value and widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(1)  # One very long word must not widen the window.
    return with_role(made, role)


def make_selectable(text: QLabel) -> QLabel:
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return text


def icon_label(image: QIcon, size: int = 16) -> QLabel:
    made = QLabel()
    made.setPixmap(image.pixmap(size))
    made.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    return made


def button(
    text: str, on_click: Callable[[], object] | None, icon_name: str = "", role: str = ""
) -> QPushButton:
    made = with_role(QPushButton(text), role)
    if icon_name:
        made.setIcon(icon(icon_name, "#ffffff") if role == "primary" else icon(icon_name))
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def icon_button(icon_name: str, purpose: str, on_click: Callable[[], object] | None) -> QToolButton:
    made = QToolButton()
    made.setIcon(icon(icon_name))
    made.setToolTip(purpose)
    made.setAccessibleName(purpose)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def link_button(
    text: str, on_click: Callable[[], object] | None, icon_name: str = ""
) -> QToolButton:
    made = with_role(QToolButton(), "link")
    made.setText(escape_ampersands(text))
    if icon_name:
        made.setIcon(icon(icon_name))
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def escape_ampersands(text: str) -> str:
    """For a button or menu, where & would mark a shortcut key."""
    return text.replace("&", "&&")


def with_menu(made: QToolButton, menu: QMenu) -> QToolButton:
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def labelled_row(title: str, field: QWidget, width: int = LABEL_WIDTH) -> QHBoxLayout:
    name = label(title, wrap=True)
    name.setFixedWidth(width)
    name.setAlignment(Qt.AlignmentFlag.AlignTop)
    name.setContentsMargins(0, 5, 0, 0)
    return row(name, field)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def _fill(box: Box, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = with_role(QFrame(), role)
    made.setLayout(layout)
    return made


def stat_card(value: str, meaning: str) -> QFrame:
    texts = make_selectable(label(value, "title")), label(meaning, "hint")
    return frame(column(*texts, margin=10, spacing=2), "card")


def delete_widget(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def empty_state(title: str, advice: str, *actions: QWidget) -> QFrame:
    texts = [label(title, "title", wrap=True), label(advice, "hint", wrap=True)]
    for text in texts:
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    content = column(
        STRETCH, *texts, row(STRETCH, *actions, STRETCH), STRETCH, margin=32, spacing=12
    )
    return frame(content, "panel")


class MessageLabel(QLabel):
    """Takes up room only while it has something to say."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        make_selectable(self).setMinimumWidth(1)
        self.hide()

    def show_message(self, text: str, role: str = "") -> None:
        self.setText(text)
        with_role(self, role).setVisible(bool(text))


class CollapsibleSection(QWidget):
    """A heading that opens. What is under it is made the first time that it does."""

    def __init__(
        self,
        title: str,
        make_body: Callable[[], QWidget],
        hint: str = "",
        header_widgets: Sequence[QWidget] = (),
    ) -> None:
        super().__init__()
        self._make = make_body
        self.body: QWidget | None = None
        self.button = link_button(title, self._toggle, "chevron-right")
        self._hint = label(hint, "muted")
        self._hint.setMinimumWidth(1)
        self._column = column(row(self.button, self._hint, STRETCH, *header_widgets, spacing=2))
        self.setLayout(self._column)
        self.setFocusProxy(self.button)

    def set_title(self, title: str) -> None:
        self.button.setText(escape_ampersands(title))

    def expand(self) -> None:
        if self.body is None or self.body.isHidden():
            self._toggle()

    def _toggle(self) -> None:
        opening = self.body is None or self.body.isHidden()
        if self.body is None:
            self.body = self._make()
            self._column.addWidget(self.body)
        self.body.setVisible(opening)
        self._hint.hide()
        self.button.setIcon(icon("chevron-down" if opening else "chevron-right"))


class ScrollPage(QScrollArea):
    """A column that scrolls."""

    def __init__(self, margin: int = 14, spacing: int = 8) -> None:
        super().__init__()
        self._margin, self._spacing = margin, spacing
        self.setWidgetResizable(True)
        self.clear()

    def clear(self) -> None:
        if old := self.takeWidget():
            delete_widget(old)
        self._column = column(STRETCH, margin=self._margin, spacing=self._spacing)
        self.setWidget(frame(self._column, "panel"))

    def add(self, widget: Widget) -> Widget:
        self._column.insertWidget(self._column.count() - 1, widget)
        return widget


class ComboBox(QComboBox):
    """A combo box that leaves the wheel to the page, and is no wider than its place."""

    def __init__(self, accessible_name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setMaxVisibleItems(20)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        super().initStyleOption(option)
        room = self.width() - (36 if self.itemIcon(self.currentIndex()).isNull() else 56)
        shortened = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        option.currentText = shortened


class ElidedLabel(QLabel):
    """Ends in an ellipsis where a plain label would be cut through a letter."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setMinimumWidth(1)
        with_role(self, role)

    def paintEvent(self, event: QPaintEvent) -> None:
        room, metrics = self.contentsRect(), self.fontMetrics()
        if metrics.horizontalAdvance(self.text()) <= room.width():
            super().paintEvent(event)
            return
        shortened = metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), shortened)
