"""Colours and icons, light and dark."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from voicelab_gui.util.files import RESOURCES_DIR

THEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point."""
    package = find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    [font], [names] = (folder.glob(f"materialdesignicons6-*.{end}") for end in ("ttf", "json"))
    [family] = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(font)))
    return family, json.loads(names.read_bytes())


def render_glyph(name: str, colour: str, size: int) -> QPixmap:
    family, code_points = _font()
    font, picture = QFont(family), QPixmap(size, size)
    font.setPixelSize(size)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(
            picture.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(code_points[name], 16))
        )
    return picture


@dataclass(frozen=True)
class ThemeColours:
    window: str
    panel: str
    field: str
    border: str
    text: str
    muted: str
    accent: str
    selected: str
    caller: str
    caller_tint: str
    agent: str
    agent_tint: str
    pause: str
    band: str
    good: str
    bad: str
    bad_tint: str
    caution: str


LIGHT = ThemeColours(
    window="#f3f4f6", panel="#ffffff", field="#ffffff", border="#d3d7de", text="#1c2128",
    muted="#5c6672", accent="#1f63d6", selected="#dce8fb", caller="#1f63d6", caller_tint="#e9f0fc",
    agent="#c9401a", agent_tint="#fdeee8", pause="#c3c8d0", good="#1a7f37", bad="#c62828",
    bad_tint="#fdecec", band="#e6e8ec", caution="#8f6200",
)  # fmt: skip
DARK = ThemeColours(
    window="#1a1d22", panel="#22262d", field="#171a1f", border="#3a404a", text="#e4e7eb",
    muted="#9aa4b0", accent="#2f6fe0", selected="#2a3c5c", caller="#6aa5ff", caller_tint="#233249",
    agent="#ff8660", agent_tint="#3d2b27", pause="#4d545f", good="#4cc26a", bad="#ff7b72",
    bad_tint="#43282a", band="#343a43", caution="#e0b040",
)  # fmt: skip

# Icons use middle tones that read on both themes, so a change of theme need not redraw them.
_NEUTRAL = "#7f8996"
_STATUS_ICONS = {
    "pass": ("check-circle", "#2da44e"),
    "fail": ("close-circle", "#e5484d"),
    "invalid": ("account-alert", "#a371f7"),
    "ambiguous": ("help-circle", "#a371f7"),
    "error": ("alert", "#d4950d"),
    "not_applicable": ("minus-circle-outline", _NEUTRAL),
    "flaky": ("circle-half-full", "#d4950d"),
    "advisory": ("information-outline", _NEUTRAL),
    "waiting": ("clock-outline", _NEUTRAL),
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


def current_colours() -> ThemeColours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


@cache
def icon(name: str, colour: str = _NEUTRAL) -> QIcon:
    """By its name in Material Design Icons."""
    made = QIcon()
    scales = {1, 2, *(screen.devicePixelRatio() for screen in QApplication.screens())}
    for size in {round(points * scale) for points in (16, 24) for scale in scales}:
        picture = render_glyph(name, colour, size)
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            made.addPixmap(picture, mode)
    return made


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES_DIR / "icons" / "voicelab.svg"))


def status_icon(status: str) -> QIcon:
    return icon(*_STATUS_ICONS[status])


def apply_theme(name: str) -> None:
    """Any name but light and dark goes by the system."""
    _app().setProperty("theme", name)
    # This tells the system, which draws the title bar and its own dialogs.
    QApplication.styleHints().setColorScheme(THEMES.get(name, Qt.ColorScheme.Unknown))
    _paint(QApplication.styleHints().colorScheme())


def follow_system_theme() -> None:
    QApplication.styleHints().colorSchemeChanged.connect(_paint)


def current_theme() -> str:
    return str(_app().property("theme"))


def _app() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return app


def _paint(system: Qt.ColorScheme) -> None:
    app = _app()
    is_dark = current_theme() == "dark" or (current_theme() != "light" and system == THEMES["dark"])
    chosen = DARK if is_dark else LIGHT
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.panel), QColor(chosen.window))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), chosen.text),
        ((role.Base, role.ToolTipBase), chosen.field),
        ((role.AlternateBase,), chosen.window),
        ((role.PlaceholderText,), chosen.muted),
        ((role.Highlight, role.Link, role.Accent), chosen.accent),
        ((role.HighlightedText,), "#ffffff"),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_NEUTRAL))
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((RESOURCES_DIR / "theme.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(chosen), resources=RESOURCES_DIR.as_posix()))
