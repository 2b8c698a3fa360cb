"""A pyqtgraph plot that follows the window's theme."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.basic import column


class ThemedPlot(QWidget):
    """A base class for pyqtgraph plots that change colour with the window's theme."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.plot = pg.PlotWidget(enableMenu=False, **options)
        self.plot.hideButtons()
        self.view = self.plot.getViewBox()
        self.view.disableAutoRange()
        self.setLayout(column(self.plot, spacing=0))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.layout():
            self.apply_theme()

    def apply_theme(self) -> None:
        """Recolour the background and axes. Subclasses extend this to recolour their items."""
        theme = current_colours()
        self.plot.setBackground(theme.panel)
        for side in ("left", "bottom"):
            self.plot.getAxis(side).setPen(theme.border)
            self.plot.getAxis(side).setTextPen(theme.muted)
