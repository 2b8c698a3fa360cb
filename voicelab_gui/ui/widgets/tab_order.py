"""Makes the Tab key visit widgets in reading order, and not in the order of their creation."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget


def _compare_reading_order(first: QWidget, second: QWidget) -> int:
    """Compare two widgets for sorting: left to right within a row, otherwise top to bottom."""
    a, b = first.geometry(), second.geometry()
    side_by_side = a.top() <= b.bottom() and b.top() <= a.bottom() and not a.intersects(b)
    return a.left() - b.left() if side_by_side else a.top() - b.top()


def iter_tab_stops(widget: QWidget) -> Iterator[QWidget]:
    """Yield the widgets within `widget` that the Tab key can focus, in reading order."""
    accepts_tab = bool(widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value)
    if accepts_tab and not isinstance(widget, QScrollArea | QTabWidget):
        yield widget
        return
    children = [
        child
        for child in widget.children()
        if isinstance(child, QWidget) and child.isVisible() and child.isEnabled()
        if not child.isWindow()
    ]
    ordered = sorted(children, key=cmp_to_key(_compare_reading_order))
    child_stops = [stop for child in ordered for stop in iter_tab_stops(child)]
    if child_stops:
        yield from child_stops
    elif accepts_tab:
        yield widget


def move_focus(window: QWidget, forward: bool) -> bool:
    """Focus the next or previous widget in reading order, wrapping round at the ends.

    Returns False if the window has no widget that can take the focus.
    """
    stops = list(iter_tab_stops(window))
    current = window.focusWidget()
    if not stops:
        return False
    focused_indexes = (n for n, stop in enumerate(stops) if current and stop.isAncestorOf(current))
    index = next(focused_indexes, -1 if forward else 0) + (1 if forward else -1)
    reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
    stops[index % len(stops)].setFocus(reason)
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    return True
