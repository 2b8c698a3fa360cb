"""Tab goes through the window in reading order, not in the order that widgets were made in."""

from collections.abc import Iterator
from functools import cmp_to_key

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget


def _reading_order(first: QWidget, second: QWidget) -> int:
    a, b = first.geometry(), second.geometry()
    side_by_side = a.top() <= b.bottom() and b.top() <= a.bottom() and not a.intersects(b)
    return a.left() - b.left() if side_by_side else a.top() - b.top()


def iter_tab_stops(widget: QWidget) -> Iterator[QWidget]:
    takes_tab = bool(widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value)
    if takes_tab and not isinstance(widget, QScrollArea | QTabWidget):
        yield widget
        return
    children = [
        child
        for child in widget.children()
        if isinstance(child, QWidget) and child.isVisible() and child.isEnabled()
        if not child.isWindow()
    ]
    ordered = sorted(children, key=cmp_to_key(_reading_order))
    inside = [stop for child in ordered for stop in iter_tab_stops(child)]
    yield from inside or ([widget] if takes_tab else [])


def move_focus(window: QWidget, forward: bool) -> bool:
    stops, current = list(iter_tab_stops(window)), window.focusWidget()
    if not stops:
        return False
    holders = (n for n, stop in enumerate(stops) if current and stop.isAncestorOf(current))
    index = next(holders, -1 if forward else 0) + (1 if forward else -1)
    reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
    stops[index % len(stops)].setFocus(reason)
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    return True
