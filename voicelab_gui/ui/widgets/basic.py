"""Helpers for labels, buttons and layouts, and other small widgets that every view uses.

All of these widgets show their text as plain text, never as HTML.
"""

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
"""A placeholder to pass to `row` or `column` for an empty gap that fills the spare space."""


def with_role(widget: Widget, role: str) -> Widget:
    """Set a widget's style role, such as "hint" or "card", and return the widget.

    The look of each role is defined in resources/theme.qss.
    """
    set_style_property(widget, "role", role)
    return widget


def set_style_property(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet depends on, and restyle the widget if it changed."""
    old_value = widget.property(name)
    widget.setProperty(name, value)
    if old_value != value and widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Create a plain-text label. `role` names its style in the theme, such as "hint"."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    if wrap:
        widget.setWordWrap(True)
        widget.setMinimumWidth(1)  # A very long word must not widen the window.
    return with_role(widget, role)


def make_selectable(text: QLabel) -> QLabel:
    """Let the user select a label's text with the mouse, and return the label."""
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return text


def icon_label(image: QIcon, size: int = 16) -> QLabel:
    """Create a label that shows only an icon, aligned to the top."""
    widget = QLabel()
    widget.setPixmap(image.pixmap(size))
    widget.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
    widget.setAlignment(Qt.AlignmentFlag.AlignTop)
    return widget


def button(
    text: str, on_click: Callable[[], object] | None, icon_name: str = "", role: str = ""
) -> QPushButton:
    """Create a push button that calls `on_click`, with no arguments, when it is clicked."""
    widget = with_role(QPushButton(text), role)
    if icon_name:
        widget.setIcon(icon(icon_name, "#ffffff") if role == "primary" else icon(icon_name))
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def icon_button(icon_name: str, purpose: str, on_click: Callable[[], object] | None) -> QToolButton:
    """Create a button that shows only an icon. `purpose` is its tooltip and accessible name."""
    widget = QToolButton()
    widget.setIcon(icon(icon_name))
    widget.setToolTip(purpose)
    widget.setAccessibleName(purpose)
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def link_button(
    text: str, on_click: Callable[[], object] | None, icon_name: str = ""
) -> QToolButton:
    """Create a button that looks like a link."""
    widget = with_role(QToolButton(), "link")
    widget.setText(escape_ampersands(text))
    if icon_name:
        widget.setIcon(icon(icon_name))
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def escape_ampersands(text: str) -> str:
    """Escape each & in the text of a button or menu, so that Qt does not treat it as a shortcut."""
    return text.replace("&", "&&")


def with_menu(tool_button: QToolButton, menu: QMenu) -> QToolButton:
    """Make a button open `menu` when it is clicked, and return the button."""
    tool_button.setMenu(menu)
    tool_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return tool_button


def labelled_row(title: str, field: QWidget, width: int = LABEL_WIDTH) -> QHBoxLayout:
    """Create a row with a fixed-width label on the left and `field` on the right."""
    name = label(title, wrap=True)
    name.setFixedWidth(width)
    name.setAlignment(Qt.AlignmentFlag.AlignTop)
    name.setContentsMargins(0, 5, 0, 0)
    return row(name, field)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    """Lay out widgets and layouts from top to bottom. Pass `STRETCH` for a gap that expands."""
    return _fill(QVBoxLayout(), parts, margin, spacing)


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """Lay out widgets and layouts from left to right. Pass `STRETCH` for a gap that expands."""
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
    """Wrap a layout in a frame widget. `role` names its style in the theme, such as "card"."""
    widget = with_role(QFrame(), role)
    widget.setLayout(layout)
    return widget


def stat_card(value: str, caption: str) -> QFrame:
    """Create a card that shows one statistic in large text, with a caption under it."""
    texts = make_selectable(label(value, "title")), label(caption, "hint")
    return frame(column(*texts, margin=10, spacing=2), "card")


def delete_widget(widget: QWidget) -> None:
    """Hide a widget at once, and delete it when control returns to the event loop."""
    widget.hide()
    widget.deleteLater()


def empty_state(title: str, advice: str, *actions: QWidget) -> QFrame:
    """Create the panel for a view that has no content yet, with a title, advice and buttons."""
    texts = [label(title, "title", wrap=True), label(advice, "hint", wrap=True)]
    for text in texts:
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    content = column(
        STRETCH, *texts, row(STRETCH, *actions, STRETCH), STRETCH, margin=32, spacing=12
    )
    return frame(content, "panel")


class MessageLabel(QLabel):
    """A label for a status or error message. It is hidden while its text is empty."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        make_selectable(self).setMinimumWidth(1)
        self.hide()

    def show_message(self, text: str, role: str = "") -> None:
        self.setText(text)
        with_role(self, role).setVisible(bool(text))


class CollapsibleSection(QWidget):
    """A section that expands and collapses when its heading is clicked.

    The content is created only when the section is first expanded, by calling `make_body`. Until
    then, the text `hint` is shown next to the heading.
    """

    def __init__(
        self,
        title: str,
        make_body: Callable[[], QWidget],
        hint: str = "",
        header_widgets: Sequence[QWidget] = (),
    ) -> None:
        super().__init__()
        self._make_body = make_body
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
            self.body = self._make_body()
            self._column.addWidget(self.body)
        self.body.setVisible(opening)
        self._hint.hide()
        self.button.setIcon(icon("chevron-down" if opening else "chevron-right"))


class ScrollPage(QScrollArea):
    """A scrolling page that holds a column of widgets."""

    def __init__(self, margin: int = 14, spacing: int = 8) -> None:
        super().__init__()
        self._margin = margin
        self._spacing = spacing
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
    """A drop-down list that shortens long text to fit its width.

    It ignores the mouse wheel, so that scrolling the page cannot change the selection.
    """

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
        text_width = self.width() - (36 if self.itemIcon(self.currentIndex()).isNull() else 56)
        shortened = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, text_width
        )
        option.currentText = shortened


class ElidedLabel(QLabel):
    """A label that shortens its text with an ellipsis when the text does not fit."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setMinimumWidth(1)
        with_role(self, role)

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = self.contentsRect()
        metrics = self.fontMetrics()
        if metrics.horizontalAdvance(self.text()) <= rect.width():
            super().paintEvent(event)
            return
        shortened = metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, rect.width())
        with QPainter(self) as painter:
            painter.drawText(rect, self.alignment(), shortened)
