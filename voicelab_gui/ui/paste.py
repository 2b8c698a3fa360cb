"""Pasting tool definitions in a provider's form."""

import json
from typing import Any

from PySide6.QtWidgets import QWidget

from voicelab_gui.config.tool_definitions import Definition, pasted_definitions
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import quoted
from voicelab_gui.core.secrets import without_keys
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.fields import TextArea
from voicelab_gui.ui.widgets import Remark, column, label

_EXAMPLE = json.dumps({"name": "look_up", "description": "…", "parameters": {"type": "object"}})
_MOST_NAMED = 6


class ToolPaste(QWidget):
    """Says, as the text changes, which tools it holds or why it holds none."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: list[Definition] = []
        self.field = TextArea(purpose="Tool definitions", code=True)
        self.field.setPlaceholderText(_EXAMPLE)
        self.remark = Remark()
        self.setLayout(column(self.field, self.remark, spacing=3))
        self.setFocusProxy(self.field)
        self.field.textChanged.connect(self._read)

    def _read(self) -> None:
        self.definitions, text = [], without_keys(self.field.text)
        try:
            self.definitions = pasted_definitions(text) if text.strip() else []
        except InputError as error:
            self.remark.say(str(error), "error")
            return
        names = [definition.fields["name"] for definition in self.definitions]
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        self.remark.say(f"Found {quoted(names[:_MOST_NAMED])}{more}." if names else "", "good")


async def ask_for_tools(
    parent: QWidget, banner: Banner, *, one: bool = False
) -> list[dict[str, Any]]:
    """The fields of each tool that the user pasted."""
    dialog = dialogs.Dialog(parent.window(), "Paste tool definitions", "Use", (680, 460))
    paste = ToolPaste()
    advice = f"OpenAI's, Anthropic's or MCP's form. {'One tool.' if one else 'One, or a list.'}"
    dialog.fill(label(advice, "hint", wrap=True), paste)
    dialog.ok.setEnabled(False)

    def allow() -> None:
        count = len(paste.definitions)
        dialog.ok.setEnabled(count == 1 if one else count > 0)
        if one and count > 1:
            paste.remark.say(
                f"These are {count} tools. New › Tools from definitions takes them all.", "error"
            )

    paste.field.textChanged.connect(allow)
    if not await dialogs.answered(dialog):
        return []
    if left_out := {key: None for each in paste.definitions for key in each.left_out}:
        banner.tell(f"Left out, since no call uses them: {quoted(left_out)}.")
    return [definition.fields for definition in paste.definitions]
