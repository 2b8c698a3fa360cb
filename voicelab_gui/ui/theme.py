"""The light and dark themes: their colours, and applying one to the application."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from voicelab_gui.ui.icons import NEUTRAL_COLOUR
from voicelab_gui.util.files import RESOURCES_DIR

THEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}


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


def current_colours() -> ThemeColours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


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
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(NEUTRAL_COLOUR))
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((RESOURCES_DIR / "theme.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(chosen), resources=RESOURCES_DIR.as_posix()))
