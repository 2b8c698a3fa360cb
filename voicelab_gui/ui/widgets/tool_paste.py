"""A dialog for pasting tool definitions in the OpenAI, Anthropic or MCP format."""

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
_MAX_NAMED = 6


class ToolDefinitionsInput(QWidget):
    """A text box for tool definitions. It lists the tools found, or an error, after each edit."""

    def __init__(self) -> None:
        super().__init__()
        self.definitions: list[ParsedToolDefinition] = []
        self.field = TextArea(accessible_name="Tool definitions", monospace=True)
        self.field.setPlaceholderText(_EXAMPLE)
        self.message_label = MessageLabel()
        self.setLayout(column(self.field, self.message_label, spacing=3))
        self.setFocusProxy(self.field)
        self.field.textChanged.connect(self._parse_text)

    def _parse_text(self) -> None:
        self.definitions = []
        text = remove_api_keys(self.field.text)
        try:
            self.definitions = parse_tool_definitions(text) if text.strip() else []
        except InputError as error:
            self.message_label.show_message(str(error), "error")
            return
        names = [definition.fields["name"] for definition in self.definitions]
        more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
        self.message_label.show_message(
            f"Found {quote_names(names[:_MAX_NAMED])}{more}." if names else "", "good"
        )


async def ask_for_tools(
    parent: QWidget, banner: Banner, *, single: bool = False
) -> list[dict[str, Any]]:
    """Ask the user to paste tool definitions, and return the fields of each tool.

    The list is empty if the user cancels. If `single` is set, exactly one tool must be pasted.
    """
    dialog = dialogs.Dialog(
        parent.window(), "Paste tool definitions", "Use definitions", (680, 460)
    )
    paste = ToolDefinitionsInput()
    what = "one tool definition" if single else "one or more tool definitions"
    advice = (
        f"Paste {what}, as JSON that describes a function the agent can call. "
        "The OpenAI, Anthropic and MCP (Model Context Protocol) formats are accepted."
    )
    dialog.set_content(label(advice, "hint", wrap=True), paste)
    dialog.ok_button.setEnabled(False)

    def update_ok_button() -> None:
        count = len(paste.definitions)
        dialog.ok_button.setEnabled(count == 1 if single else count > 0)
        if single and count > 1:
            paste.message_label.show_message(
                f"The text defines {count} tools, but only one can be used here. "
                "To add them all, choose New › Tools from pasted definitions.",
                "error",
            )

    paste.field.textChanged.connect(update_ok_button)
    if not await dialogs.run_dialog(dialog):
        return []
    ignored_keys = dict.fromkeys(
        key for definition in paste.definitions for key in definition.ignored_keys
    )
    if ignored_keys:
        banner.show_message(
            "These fields of the tool definitions were left out, because Voice Lab does not use "
            f"them: {quote_names(ignored_keys)}."
        )
    return [definition.fields for definition in paste.definitions]
