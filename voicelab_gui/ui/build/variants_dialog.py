"""Asks for a second prompt and a second model, for a suite that crosses them."""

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

_USUAL_REPEATS = 5
_LABEL_WIDTH = 110


def find_suite_with_prompt(workspace: Workspace) -> tuple[Path, Suite]:
    """The chosen suite, or else the first that has an agent with a prompt and a model."""
    paths = (workspace.selected_suite, *(file.path for file in workspace.files_of_kind("suite")))
    for path in filter(None, paths):
        if isinstance(suite := workspace.loader.get_cached(path), Suite) and _prompted(suite):
            return path, suite
    raise InputError(
        "That takes a suite with no errors, whose agent is a prompt on a model. "
        "Make one with New › Suite drafted from a prompt."
    )


def _prompted(suite: Suite) -> Any:
    agents = (each for each in suite.agents if each.has_prompt and isinstance(each, LanguageModel))
    return next(agents, None)


class VariantsDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, suite: Suite) -> None:
        super().__init__(parent, "Compare prompts and models", "Make the suite", (900, 560))
        self._agent = agent = _prompted(suite)
        self.matrix: dict[str, Any] = {}
        self.prompts = [TextArea(agent.prompt, f"Prompt {side}") for side in "AB"]
        self.models = [line_field(agent.model, "Model A"), line_field("", "Model B")]
        self.models[1].setPlaceholderText("Optional: openai/NAME, ollama_chat/NAME, local/NAME…")
        example = "Only for your own server, such as http://localhost:8000/v1"
        self.server = line_field("", "Server address", agent.api_base or example)
        self.repeats = line_field(str(max(suite.repeats, _USUAL_REPEATS)), "Repeats")
        self.repeats.setValidator(QIntValidator(1, 999, self))
        self.repeats.setFixedWidth(70)
        self.message_label = MessageLabel()
        advice = (
            f'Change a prompt, name a second model, or both. A copy of "{suite.name}" will try '
            "each prompt on each model."
        )
        why = label("Calls for each scenario. More can tell smaller differences apart.", "hint")
        self.set_content(
            label(advice, "hint", wrap=True),
            *(
                row(*(column(label(f.accessibleName(), "heading"), f) for f in pair), spacing=12)
                for pair in (self.prompts, self.models)
            ),
            labelled_row("Server address", self.server, _LABEL_WIDTH),
            labelled_row("Repeats", frame(row(self.repeats, why, STRETCH)), _LABEL_WIDTH),
            self.message_label,
        )

    def accept(self) -> None:
        try:
            self.matrix = self._matrix()
            Matrix.model_validate(self.matrix)
        except ValidationError as error:
            _, cause, fix = next(iter(explain_validation_error(error)))
            self.message_label.show_message(f"{cause} {fix}", "error")
        except InputError as error:
            self.message_label.show_message(str(error), "error")
        else:
            super().accept()

    def _matrix(self) -> dict[str, Any]:
        texts = [field.text.strip() for field in self.prompts]
        names = dict.fromkeys(filter(None, (field.text().strip() for field in self.models)))
        if not (all(texts) and names and self.repeats.hasAcceptableInput()):
            raise InputError("Both prompts, a model and the number of repeats are needed.")
        if texts[0] == texts[1] and len(names) == 1:
            raise InputError("A and B are the same. Change a prompt, or name a second model.")
        own = self._agent.prompt.strip()
        prompts = [
            {"name": f"prompt {side}", "text": AGENT_PROMPT_PLACEHOLDER if text == own else text}
            for side, text in zip("AB", dict.fromkeys(texts), strict=False)
        ]
        models = list(map(self._model, names))
        return {"models": models, "prompts": prompts if texts != [own, own] else []}

    def _model(self, name: str) -> str | dict[str, str]:
        """A bare name is looked for on the agent's own server, if it has one."""
        agent, server = self._agent, self.server.text().strip()
        if server and server != agent.api_base and not name.startswith(EMBEDDED_PREFIX):
            return {"model": name, "api_base": server}
        if name == agent.model and agent.api_key_env:
            return {"model": name, "api_key_env": agent.api_key_env}
        return name
