"""The dialog that drafts a suite from an agent's prompt and tools."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from voicelab_gui.config.models.providers import Models
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import ComboBox, label, labelled_row
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.ui.widgets.text_fields import TextArea, line_field
from voicelab_gui.ui.widgets.tool_paste import ToolDefinitionsInput
from voicelab_gui.ui.workspace import Workspace

if TYPE_CHECKING:
    from voicelab_gui.workflows.drafting.outline import DraftOutline
    from voicelab_gui.workflows.drafting.writer import DraftInput

_LABEL_WIDTH = 84


class DraftDialog(dialogs.Dialog):
    """A dialog that drafts test scenarios from an agent's system prompt and tools.

    The user chooses whether built-in rules or a language model write the scenarios. After the
    dialog is accepted, `draft` holds the user's input and the drafted scenarios.
    """

    def __init__(self, parent: QWidget, workspace: Workspace, name: str) -> None:
        super().__init__(parent, "Draft a test suite from an agent's prompt", "Draft", (820, 600))
        self.draft: tuple[DraftInput, DraftOutline] | None = None
        self.name = line_field(accessible_name="Name", placeholder=name)
        self.prompt = TextArea(accessible_name="Prompt")
        self.prompt.setPlaceholderText("Paste the agent's system prompt.")
        self.tools = ToolDefinitionsInput()
        self.tools.field.setPlaceholderText(
            "Optional. Paste the agent's tool definitions in OpenAI, Anthropic or MCP format."
        )
        self._model = Models.model_validate(workspace.settings.models).judge
        self.author = ComboBox("Draft with")
        self.author.addItem("Built-in rules (instant, no language model needed)", False)
        caveat = (
            " (small embedded model: slow, needs a large download)"
            if self._model.is_embedded
            else ""
        )
        self.author.addItem(f"{self._model.model}{caveat}", True)
        self.author.setCurrentIndex(0 if self._model.is_embedded else 1)
        self.ok_button.deleteLater()
        self.ok_button = self.draft_button = JobButton(
            "Draft", "auto-fix", workspace, self._draft, primary=True
        )
        self.cancel_button.setText("Close")
        advice = (
            "The draft has scenarios for ordinary, difficult and out-of-scope requests, for you "
            "to review. A stronger language model writes better scenarios. The model offered here "
            "is the judge model (the model that scores calls), which you can change in Settings."
        )
        fields = {
            "Name": self.name,
            "Prompt": self.prompt,
            "Tools": self.tools,
            "Draft with": self.author,
        }
        rows = (labelled_row(title, field, _LABEL_WIDTH) for title, field in fields.items())
        self.set_content(*rows, label(advice, "muted", wrap=True), self.draft_button.message_label)
        self.prompt.setFocus()

    async def _draft(self) -> str:
        from voicelab_gui.workflows.drafting.by_model import draft_outline_by_model
        from voicelab_gui.workflows.drafting.by_rules import draft_outline_by_rules
        from voicelab_gui.workflows.drafting.writer import DraftInput

        name = self.name.text().strip() or self.name.placeholderText()
        draft_input = DraftInput.from_text(name, self.prompt.text, self.tools.field.text)
        uses_model = self.author.currentData()
        if uses_model:
            outline = await self.draft_button.run_in_subprocess(
                draft_outline_by_model, self._model, draft_input.prompt, draft_input.tools
            )
        else:
            outline = draft_outline_by_rules(draft_input.prompt, draft_input.tools)
        self.draft = draft_input, outline
        self.accept()
        return ""


async def ask_for_draft(
    parent: QWidget, workspace: Workspace, name: str
) -> "tuple[DraftInput, DraftOutline] | None":
    """Show the dialog that drafts a suite, and return its inputs and the drafted scenarios.

    The result is None if the user closes the dialog. `name` is the default name for the agent.
    """
    dialog = DraftDialog(parent.window(), workspace, name)
    return dialog.draft if await dialogs.run_dialog(dialog) else None
