"""Material Design Icons, drawn from the font that qtawesome ships.

Importing qtawesome itself, with all its fonts, would add a quarter to the time that the window
takes to open.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter, QPixmap


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's code point."""
    package = find_spec("qtawesome")
    assert package and package.origin
    folder = Path(package.origin).with_name("fonts")
    [font], [names] = (folder.glob(f"materialdesignicons6-*.{end}") for end in ("ttf", "json"))
    [family] = QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFont(str(font)))
    return family, json.loads(names.read_bytes())


def glyph(name: str, colour: str, size: int) -> QPixmap:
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
