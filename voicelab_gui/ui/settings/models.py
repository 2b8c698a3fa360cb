"""The model for each role: what new suites start with, and what drafts and previews use."""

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


class _Roles(Models):
    agent: LanguageModel = Field(
        default_factory=LanguageModel,
        title="Prompted agent",
        description="A new agent that is a prompt on a model starts with this one.",
        json_schema_extra={"x-order": 1},
    )


class ModelsPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.form = SchemaForm()
        settings, self._place = workspace.settings, workspace.folder / "settings"
        agent = {"agent": settings.agent_model} if settings.agent_model else {}
        self.form.load(
            _Roles.model_json_schema(),
            settings.models | agent,
            make_editor_context(workspace, self._place),
        )
        self.form.edited.connect(workspace.tasks.guard(self._save_models))
        advice = (
            "New suites and drafts start with these. Each suite names its own models, so that it "
            "runs the same here and in CI."
        )
        self.apply_button = button(
            "Use in this project's suites", workspace.tasks.guard(self._apply)
        )
        head = row(label(advice, "hint", wrap=True), self.apply_button, spacing=16)
        head.setStretch(0, 1)
        head.setContentsMargins(18, 12, 18, 0)
        self.setLayout(column(head, self.form, spacing=0))

    def _save_models(self) -> None:
        """Save the form to the user's settings if it is valid, or else mark its problems."""
        roles: dict[str, Any] = dict(self.form.value)
        try:
            _Roles.model_validate(roles)
        except ValidationError as error:
            faults = explain_validation_error(error)
            self.form.show_problems(
                [Problem(self._place, cause, fix, place=at) for at, cause, fix in faults]
            )
            self.apply_button.setEnabled(False)
            return
        self.form.show_problems([])
        self.apply_button.setEnabled(True)
        self._workspace.update_settings(agent_model=roles.pop("agent", {}), models=roles)

    def _apply(self) -> None:
        workspace = self._workspace
        change, suites = workspace.begin_change(), workspace.files_of_kind("suite")
        for suite in suites:
            change.set_field(suite.path, "models", workspace.settings.models)
        workspace.apply_edit("using the models", change.texts)
        workspace.banner.show_message(
            f"These models are now in {format_count(len(suites), 'suite')}. Save to keep that."
        )
