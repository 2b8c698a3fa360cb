"""The dialog that sets up a comparison of prompts and models."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from PySide6.QtGui import QIntValidator
from PySide6.QtWidgets import QWidget

from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.models.matrix import AGENT_PROMPT_PLACEHOLDER, Matrix
from voicelab_gui.config.models.providers import EMBEDDED_PREFIX, LanguageModel
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    MessageLabel,
    column,
    frame,
    label,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.text_fields import TextArea, line_field
from voicelab_gui.ui.workspace import Workspace

_DEFAULT_REPEATS = 5
_LABEL_WIDTH = 110


def find_suite_with_prompt(workspace: Workspace) -> tuple[Path, Suite]:
    """Find a valid suite whose agent has a prompt and a language model, for comparing prompts.

    Returns the suite's path and contents. The selected suite is preferred. Raises InputError if the
    project has no such suite.
    """
    paths = (workspace.selected_suite, *(file.path for file in workspace.files_of_kind("suite")))
    for path in filter(None, paths):
        if isinstance(suite := workspace.loader.get_cached(path), Suite) and _find_prompted_agent(
            suite
        ):
            return path, suite
    raise InputError(
        "A comparison needs a suite that has no errors and has an agent with a prompt and a model. "
        "To create such a suite, choose New › Suite drafted from a prompt."
    )


def _find_prompted_agent(suite: Suite) -> Any:
    """Return the suite's first agent that has a prompt and a language model, or None."""
    agents = (
        agent for agent in suite.agents if agent.has_prompt and isinstance(agent, LanguageModel)
    )
    return next(agents, None)


class VariantsDialog(dialogs.Dialog):
    """A dialog that asks for up to two agent prompts and two language models to compare.

    After the dialog is accepted, `matrix` holds the value for a suite's `matrix` setting, which
    makes the suite try each prompt on each model.
    """

    def __init__(self, parent: QWidget, suite: Suite) -> None:
        super().__init__(parent, "Compare prompts and models", "Create suite", (900, 560))
        self._agent = agent = _find_prompted_agent(suite)
        self.matrix: dict[str, Any] = {}
        self.prompts = [TextArea(agent.prompt, f"Prompt {side}") for side in "AB"]
        self.models = [line_field(agent.model, "Model A"), line_field("", "Model B")]
        self.models[1].setPlaceholderText(
            "Optional, such as openai/NAME, ollama_chat/NAME or local/NAME"
        )
        example = "Only for a self-hosted model: its server's URL, such as http://localhost:8000/v1"
        self.server = line_field("", "Server address", agent.api_base or example)
        self.repeats = line_field(str(max(suite.repeats, _DEFAULT_REPEATS)), "Repeats")
        self.repeats.setValidator(QIntValidator(1, 999, self))
        self.repeats.setFixedWidth(70)
        self.message_label = MessageLabel()
        advice = (
            "Edit a prompt, enter a second model, or do both. This creates a copy of the suite "
            f'"{suite.name}" that tests each prompt with each model.'
        )
        repeats_hint = label(
            "Calls per scenario. With more calls, the comparison can detect smaller differences.",
            "hint",
        )
        self.set_content(
            label(advice, "hint", wrap=True),
            *(
                row(
                    *(column(label(field.accessibleName(), "heading"), field) for field in pair),
                    spacing=12,
                )
                for pair in (self.prompts, self.models)
            ),
            labelled_row("Server address", self.server, _LABEL_WIDTH),
            labelled_row("Repeats", frame(row(self.repeats, repeats_hint, STRETCH)), _LABEL_WIDTH),
            self.message_label,
        )

    def accept(self) -> None:
        try:
            self.matrix = self._make_matrix()
            Matrix.model_validate(self.matrix)
        except ValidationError as error:
            _, cause, fix = next(iter(explain_validation_error(error)))
            self.message_label.show_message(f"{cause} {fix}", "error")
        except InputError as error:
            self.message_label.show_message(str(error), "error")
        else:
            super().accept()

    def _make_matrix(self) -> dict[str, Any]:
        """Return the suite's `matrix` setting, which lists the prompts and models to compare.

        Raises InputError if the dialog is incomplete, or if both the prompts and the models are the
        same, which leaves nothing to compare.
        """
        texts = [field.text.strip() for field in self.prompts]
        names = dict.fromkeys(filter(None, (field.text().strip() for field in self.models)))
        if not (all(texts) and names and self.repeats.hasAcceptableInput()):
            raise InputError(
                "A field is empty or invalid. Enter both prompts, at least one model and the "
                "number of repeats."
            )
        if texts[0] == texts[1] and len(names) == 1:
            raise InputError("A and B are the same. Edit a prompt, or enter a second model.")
        original = self._agent.prompt.strip()
        prompts = [
            {
                "name": f"prompt {side}",
                "text": AGENT_PROMPT_PLACEHOLDER if text == original else text,
            }
            for side, text in zip("AB", dict.fromkeys(texts), strict=False)
        ]
        models = list(map(self._make_model_entry, names))
        return {"models": models, "prompts": prompts if texts != [original, original] else []}

    def _make_model_entry(self, name: str) -> str | dict[str, str]:
        """Return one language model's entry for the list of models to compare.

        The entry is a dict if the model needs its own server address or API key variable. Otherwise
        it is just the model's name, and the model uses the agent's server, if the agent has one.
        """
        agent = self._agent
        server = self.server.text().strip()
        if server and server != agent.api_base and not name.startswith(EMBEDDED_PREFIX):
            return {"model": name, "api_base": server}
        if name == agent.model and agent.api_key_env:
            return {"model": name, "api_key_env": agent.api_key_env}
        return name
