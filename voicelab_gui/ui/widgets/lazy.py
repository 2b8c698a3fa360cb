"""Widgets and tabs whose content is created when they are first shown."""

from collections.abc import Callable

from PySide6.QtWidgets import QTabWidget, QWidget

from voicelab_gui.ui.widgets.basic import column, delete_widget


class LazyWidget(QWidget):
    """A container that calls `make_body` to create its content when it is first shown."""

    def __init__(self, make_body: Callable[[], QWidget]) -> None:
        super().__init__()
        self._make_body = make_body
        self.body: QWidget | None = None
        self._column = column()
        self.setLayout(self._column)

    def invalidate(self) -> None:
        """Discard the widget's content, so that it is rebuilt as soon as the widget is visible."""
        if self.body:
            delete_widget(self.body)
        self.body = None
        if self.isVisible():
            self.showEvent(None)

    def showEvent(self, event: object) -> None:
        if self.body is None:
            self.body = self._make_body()
            self._column.addWidget(self.body)
            self.body.show()


def add_lazy_tab(tabs: QTabWidget, title: str, make_body: Callable[[], QWidget]) -> LazyWidget:
    """Add a tab whose content is created when the tab is first shown, and return its page."""
    page = LazyWidget(make_body)
    tabs.addTab(page, title)
    return page
