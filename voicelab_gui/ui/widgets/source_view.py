"""A file's own text, coloured, with its problems underlined."""

import re
from itertools import zip_longest

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.text_fields import TextArea

_STRING = r'"(?:[^"\\]|\\.)*+"'
_PIECE = re.compile(
    rf"(?P<key>{_STRING}(?=\s*:)|^[ -]*[\w$-]+(?=:(?:\s|$)))|(?P<string>{_STRING})"
    r"|(?P<comment>(?:^|\s)(?://|#).*)"
    r"|(?P<literal>(?<=[\s\[,:])(?:true|false|null|-?\d[\d.]*)(?=[,\]}]|\s*$))"
)
_MOST_UNDERLINED = 100


class _Colouring(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        theme = current_colours()
        colours = {
            "key": theme.caller,
            "string": theme.text,
            "comment": theme.muted,
            "literal": theme.agent,
        }
        for piece in _PIECE.finditer(text):
            colour = QColor(colours[str(piece.lastgroup)])
            self.setFormat(piece.start(), len(piece[0]), colour)


class SourceView(TextArea):
    def __init__(self, accessible_name: str, *, highlight: bool = True) -> None:
        super().__init__(accessible_name=accessible_name, monospace=True)
        self.setUndoRedoEnabled(False)  # The project's history holds these edits too.
        self._colouring = _Colouring(self.document()) if highlight else None

    def load(self, text: str) -> None:
        """The cursor goes to where the text differs from what was there."""
        old, new = self.text, text.replace("\r\n", "\n")
        if old != new:
            pairs = enumerate(zip_longest(old.split("\n"), new.split("\n")), 1)
            self.set_text_silently(text)
            self.go_to_line(next(number for number, (was, now) in pairs if was != now))

    def text_for_saving(self, original: str | None) -> str:
        """With the line ends of the file that it is to replace."""
        return self.text.replace("\n", "\r\n") if original and "\r\n" in original else self.text

    def go_to_line(self, line: int) -> None:
        self.setTextCursor(self._cursor_on(line))

    def underline_problems(self, problems: list[Problem]) -> None:
        marks = []
        for problem in problems[:_MOST_UNDERLINED]:
            mark, theme = QTextEdit.ExtraSelection(), current_colours()
            look = QTextCharFormat()
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(
                QColor(theme.bad if problem.severity == "error" else theme.caution)
            )
            cursor = self._cursor_on(problem.line)
            cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
            mark.format, mark.cursor = look, cursor
            marks.append(mark)
        self.setExtraSelections(marks)

    def _cursor_on(self, line: int) -> QTextCursor:
        document = self.document()
        return QTextCursor(document.findBlockByNumber(min(line, document.blockCount()) - 1))
