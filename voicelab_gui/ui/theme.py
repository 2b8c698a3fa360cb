"""Defines the colours of the light and dark themes, and applies a theme to the application."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from voicelab_gui.ui.icons import NEUTRAL_COLOUR
from voicelab_gui.util.files import RESOURCES_DIR

_Role = QPalette.ColorRole

THEMES = {
    "system": Qt.ColorScheme.Unknown,
    "light": Qt.ColorScheme.Light,
    "dark": Qt.ColorScheme.Dark,
}


@dataclass(frozen=True)
class ThemeColours:
    """The colours of one theme. The field names are also placeholders in resources/theme.qss."""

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
    """Return the colours of the theme that is in use."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(name: str) -> None:
    """Apply the "light" or "dark" theme. Any other name follows the system's colour scheme."""
    _get_app().setProperty("theme", name)
    # The operating system draws the title bar and native dialogs, so it needs the scheme too.
    QApplication.styleHints().setColorScheme(THEMES.get(name, Qt.ColorScheme.Unknown))
    _apply_colours(QApplication.styleHints().colorScheme())


def follow_system_theme() -> None:
    """Update the application's colours whenever the system switches between light and dark."""
    QApplication.styleHints().colorSchemeChanged.connect(_apply_colours)


def current_theme() -> str:
    """Return the name of the selected theme: "system", "light" or "dark"."""
    return str(_get_app().property("theme"))


def _get_app() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return app


def _apply_colours(system_scheme: Qt.ColorScheme) -> None:
    """Set the application's palette and style sheet for the selected theme."""
    app = _get_app()
    theme = current_theme()
    is_dark = theme == "dark" or (theme != "light" and system_scheme == Qt.ColorScheme.Dark)
    colours = DARK if is_dark else LIGHT
    palette = QPalette(QColor(colours.panel), QColor(colours.window))
    for roles, colour in (
        ((_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText), colours.text),
        ((_Role.Base, _Role.ToolTipBase), colours.field),
        ((_Role.AlternateBase,), colours.window),
        ((_Role.PlaceholderText,), colours.muted),
        ((_Role.Highlight, _Role.Link, _Role.Accent), colours.accent),
        ((_Role.HighlightedText,), "#ffffff"),
    ):
        for role in roles:
            palette.setColor(role, QColor(colour))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(NEUTRAL_COLOUR))
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((RESOURCES_DIR / "theme.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(colours), resources=RESOURCES_DIR.as_posix()))
