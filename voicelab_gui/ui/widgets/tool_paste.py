"""Pasting tool definitions in a provider's form."""

import json
from typing import Any

from PySide6.QtWidgets import QWidget

from voicelab_gui.config.tools.definitions import ParsedToolDefinition, parse_tool_definitions
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.banner import Banner
from voicelab_gui.ui.widgets.basic import MessageLabel, column, label
from voicelab_gui.ui.widgets.text_fields import TextArea
from voicelab_gui.util.secrets import remove_api_keys
from voicelab_gui.util.text import quote_names

_EXAMPLE = json.dumps({"name": "look_up", "description": "…", "parameters": {"type": "object"}})
_MOST_NAMED = 6


class ToolDefinitionsInput(QWidget):
    """Says, as the text changes, which tools it holds or why it holds none."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: list[ParsedToolDefinition] = []
        self.field = TextArea(accessible_name="Tool definitions", monospace=True)
        self.field.setPlaceholderText(_EXAMPLE)
        self.message_label = MessageLabel()
        self.setLayout(column(self.field, self.message_label, spacing=3))
        self.setFocusProxy(self.field)
        self.field.textChanged.connect(self._read)

    def _read(self) -> None:
        self.definitions, text = [], remove_api_keys(self.field.text)
        try:
            self.definitions = parse_tool_definitions(text) if text.strip() else []
        except InputError as error:
            self.message_label.show_message(str(error), "error")
            return
        names = [definition.fields["name"] for definition in self.definitions]
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        self.message_label.show_message(
            f"Found {quote_names(names[:_MOST_NAMED])}{more}." if names else "", "good"
        )


async def ask_for_tools(
    parent: QWidget, banner: Banner, *, single: bool = False
) -> list[dict[str, Any]]:
    """The fields of each tool that the user pasted."""
    dialog = dialogs.Dialog(parent.window(), "Paste tool definitions", "Use", (680, 460))
    paste = ToolDefinitionsInput()
    advice = f"OpenAI's, Anthropic's or MCP's form. {'One tool.' if single else 'One, or a list.'}"
    dialog.set_content(label(advice, "hint", wrap=True), paste)
    dialog.ok_button.setEnabled(False)

    def allow() -> None:
        count = len(paste.definitions)
        dialog.ok_button.setEnabled(count == 1 if single else count > 0)
        if single and count > 1:
            paste.message_label.show_message(
                f"These are {count} tools. New › Tools from definitions takes them all.", "error"
            )

    paste.field.textChanged.connect(allow)
    if not await dialogs.run_dialog(dialog):
        return []
    if left_out := {key: None for each in paste.definitions for key in each.ignored_keys}:
        banner.show_message(f"Left out, since no call uses them: {quote_names(left_out)}.")
    return [definition.fields for definition in paste.definitions]
