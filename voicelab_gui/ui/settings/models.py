"""The Models page of Settings."""

from typing import Any

from pydantic import Field, ValidationError
from PySide6.QtWidgets import QWidget

from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.editors.catalogue import make_editor_context
from voicelab_gui.ui.forms.form import SchemaForm
from voicelab_gui.ui.widgets.basic import button, column, label, row
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.text import format_count


class _DefaultModels(Models):
    """The default AI model for each role, such as the simulated caller or the judge."""

    agent: LanguageModel = Field(
        default_factory=LanguageModel,
        title="Agent defined by a prompt",
        description=(
            "The default language model for a new agent that Voice Lab runs from a system prompt."
        ),
        json_schema_extra={"x-order": 1},
    )


class ModelsPage(QWidget):
    """A page for choosing the default AI models, such as the model that scores calls.

    New suites, generated scenarios and previews use these defaults.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.form = SchemaForm()
        settings = workspace.settings
        self._path = workspace.folder / "settings"
        agent = {"agent": settings.agent_model} if settings.agent_model else {}
        self.form.load(
            _DefaultModels.model_json_schema(),
            settings.models | agent,
            make_editor_context(workspace, self._path),
        )
        self.form.edited.connect(workspace.tasks.guard(self._save_models))
        advice = (
            "These are the default AI models for new and drafted suites. Each suite stores its own "
            "choice of models, so that it runs the same way on this machine and in CI."
        )
        self.apply_button = button(
            "Apply to all suites", workspace.tasks.guard(self._apply_to_suites)
        )
        head = row(label(advice, "hint", wrap=True), self.apply_button, spacing=16)
        head.setStretch(0, 1)
        head.setContentsMargins(18, 12, 18, 0)
        self.setLayout(column(head, self.form, spacing=0))

    def _save_models(self) -> None:
        """Save the form to the user's settings if it is valid, or else mark its problems."""
        roles: dict[str, Any] = dict(self.form.value)
        try:
            _DefaultModels.model_validate(roles)
        except ValidationError as error:
            explanations = explain_validation_error(error)
            self.form.show_problems(
                [Problem(self._path, cause, fix, place=place) for place, cause, fix in explanations]
            )
            self.apply_button.setEnabled(False)
            return
        self.form.show_problems([])
        self.apply_button.setEnabled(True)
        self._workspace.update_settings(agent_model=roles.pop("agent", {}), models=roles)

    def _apply_to_suites(self) -> None:
        workspace = self._workspace
        change = workspace.begin_change()
        suites = workspace.files_of_kind("suite")
        for suite in suites:
            change.set_field(suite.path, "models", workspace.settings.models)
        workspace.apply_edit("applying the default models", change.texts)
        workspace.banner.show_message(
            f"The models were applied to {format_count(len(suites), 'suite')}. "
            "Save the project to keep the change."
        )
