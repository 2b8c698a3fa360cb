"""The window's icons, and the icon and label of each status and each kind of file."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QApplication

from voicelab_gui.util.files import RESOURCES_DIR

# Icons use mid-tones that are visible in both themes, so they are not redrawn on a theme change.
NEUTRAL_COLOUR = "#7f8996"
_STATUS_ICONS = {
    "pass": ("check-circle", "#2da44e"),
    "fail": ("close-circle", "#e5484d"),
    "invalid": ("account-alert", "#a371f7"),
    "ambiguous": ("help-circle", "#a371f7"),
    "error": ("alert", "#d4950d"),
    "not_applicable": ("minus-circle-outline", NEUTRAL_COLOUR),
    "flaky": ("circle-half-full", "#d4950d"),
    "advisory": ("information-outline", NEUTRAL_COLOUR),
    "waiting": ("clock-outline", NEUTRAL_COLOUR),
    "calling": ("phone-in-talk", "#3b82f6"),
    "scoring": ("scale-balance", "#3b82f6"),
}
STATUS_LABELS = {
    "pass": "Passed",
    "fail": "Failed",
    "invalid": "Invalid",
    "error": "Error",
    "not_applicable": "Not applicable",
    "waiting": "Waiting",
    "calling": "Calling",
    "scoring": "Scoring",
}
KIND_ICONS = {
    "suite": "playlist-check",
    "scenario": "script-text-outline",
    "agent": "robot-outline",
    "persona": "account-outline",
    "tool": "wrench-outline",
    "metric": "checkbox-marked-circle-outline",
}


@cache
def icon(name: str, colour: str = NEUTRAL_COLOUR) -> QIcon:
    """Return the icon that has this name in Material Design Icons."""
    result = QIcon()
    scales = {1, 2, *(screen.devicePixelRatio() for screen in QApplication.screens())}
    for size in {round(points * scale) for points in (16, 24) for scale in scales}:
        pixmap = _render_glyph(name, colour, size)
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            result.addPixmap(pixmap, mode)
    return result


def app_icon() -> QIcon:
    """Return the Voice Lab application icon."""
    return QIcon(str(RESOURCES_DIR / "icons" / "voicelab.svg"))


def status_icon(status: str) -> QIcon:
    """Return the icon for the status of a call or a score, such as "pass" or "calling"."""
    return icon(*_STATUS_ICONS[status])


@cache
def _load_icon_font() -> tuple[str, dict[str, str]]:
    """Load the icon font, and return its family and each icon's code point."""
    package = find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    [font] = folder.glob("materialdesignicons6-*.ttf")
    [names] = folder.glob("materialdesignicons6-*.json")
    [family] = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(font)))
    return family, json.loads(names.read_bytes())


def _render_glyph(name: str, colour: str, size: int) -> QPixmap:
    family, code_points = _load_icon_font()
    font = QFont(family)
    pixmap = QPixmap(size, size)
    font.setPixelSize(size)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(
            pixmap.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(code_points[name], 16))
        )
    return pixmap
