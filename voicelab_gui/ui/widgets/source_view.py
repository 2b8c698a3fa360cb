"""An editor for a file's raw text, with syntax highlighting and underlined problems."""

import re
from itertools import zip_longest

from PySide6.QtGui import QColor, QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.text_fields import TextArea

_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(
    rf"(?P<key>{_STRING}(?=\s*:)|^[ -]*[\w$-]+(?=:(?:\s|$)))|(?P<string>{_STRING})"
    r"|(?P<comment>(?:^|\s)(?://|#).*)"
    r"|(?P<literal>(?<=[\s\[,:])(?:true|false|null|-?\d[\d.]*)(?=[,\]}]|\s*$))"
)
_MAX_UNDERLINED = 100


class _SyntaxHighlighter(QSyntaxHighlighter):
    """Colours the keys, strings, comments and literals in JSON or YAML text."""

    def highlightBlock(self, text: str) -> None:
        theme = current_colours()
        colours = {
            "key": theme.caller,
            "string": theme.text,
            "comment": theme.muted,
            "literal": theme.agent,
        }
        for token in _TOKEN.finditer(text):
            colour = QColor(colours[str(token.lastgroup)])
            self.setFormat(token.start(), len(token[0]), colour)


class SourceView(TextArea):
    """A text editor for a project file, which can underline the lines that have problems."""

    def __init__(self, accessible_name: str, *, highlight: bool = True) -> None:
        super().__init__(accessible_name=accessible_name, monospace=True)
        self.setUndoRedoEnabled(False)  # The project's undo history records these edits.
        self._highlighter = _SyntaxHighlighter(self.document()) if highlight else None

    def load(self, text: str) -> None:
        """Show `text` without emitting signals, and move the cursor to the first changed line."""
        old, new = self.text, text.replace("\r\n", "\n")
        if old != new:
            pairs = enumerate(zip_longest(old.split("\n"), new.split("\n")), 1)
            self.set_text_silently(text)
            self.go_to_line(
                next(number for number, (old_line, new_line) in pairs if old_line != new_line)
            )

    def text_for_saving(self, original: str | None) -> str:
        """Return the editor's text, with the same line endings as the file's `original` text."""
        return self.text.replace("\n", "\r\n") if original and "\r\n" in original else self.text

    def go_to_line(self, line: int) -> None:
        self.setTextCursor(self._make_cursor_at_line(line))

    def underline_problems(self, problems: list[Problem]) -> None:
        theme = current_colours()
        marks = []
        for problem in problems[:_MAX_UNDERLINED]:
            mark = QTextEdit.ExtraSelection()
            text_format = QTextCharFormat()
            text_format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            text_format.setUnderlineColor(
                QColor(theme.bad if problem.severity == "error" else theme.caution)
            )
            cursor = self._make_cursor_at_line(problem.line)
            cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
            mark.format = text_format
            mark.cursor = cursor
            marks.append(mark)
        self.setExtraSelections(marks)

    def _make_cursor_at_line(self, line: int) -> QTextCursor:
        document = self.document()
        return QTextCursor(document.findBlockByNumber(min(line, document.blockCount()) - 1))
