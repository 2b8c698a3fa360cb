"""How many calls a suite makes and what they might cost, before it is run."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from voicelab_gui.config.models.suite import Suite
from voicelab_gui.runner.planning.cost_estimate import ESTIMATE_METHOD, estimate_cost
from voicelab_gui.ui.forms.base import Editor, EditorContext
from voicelab_gui.ui.widgets.basic import column, frame, label
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread


class SuiteSizeLabel(QWidget):
    """Follows the suite that `suite()` gives, each time the project has been checked."""

    def __init__(
        self, workspace: Workspace, suite: Callable[[], object], *, detailed: bool = False
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._suite = suite
        self._shown: object = self
        self.total = label(role="heading" if detailed else "hint", wrap=detailed)
        self.total.setMinimumWidth(1)
        self.detail = label(role="muted", wrap=True)
        self.setLayout(column(self.total, self.detail, spacing=2))
        self.detail.setVisible(detailed)
        self._in_full = detailed
        workspace.validated.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        if (suite := self._suite()) is self._shown:
            return
        self._shown = suite
        if isinstance(suite, Suite):
            self._workspace.tasks.start(self, self._price(suite))
        else:
            self.total.setText("Calls are counted once the suite has no errors." * self._in_full)
            self.detail.clear()

    async def _price(self, suite: Suite) -> None:
        cost = await run_in_thread(lambda: estimate_cost(suite))
        if suite is self._shown:
            self.total.setText(
                f"{format_count(cost.calls, f'{suite.mode} call')} · {cost.cost_text}"
            )
            method = ESTIMATE_METHOD if cost.cost_usd else ""
            self.detail.setText(f"{_factors(suite)} {method}")
            self.setToolTip(method)


def _factors(suite: Suite) -> str:
    scenarios, matrix = suite.selected_scenarios, suite.matrix
    cases = sum(map(matrix.case_count, scenarios))
    variants = sum(map(matrix.agent_count, suite.agents))
    parts = [
        format_count(len(scenarios), "scenario")
        + f" in {cases:,} cases" * (cases != len(scenarios)),
        format_count(len(suite.agents), "agent")
        + f" in {variants:,} variants" * (variants != len(suite.agents)),
        *([format_count(len(suite.line_conditions), "line")] if suite.line_conditions[0] else []),
        format_count(suite.repeats, "repeat"),
    ]
    return " × ".join(parts) + "."


def make_suite_size_panel(owner: Editor, context: EditorContext) -> QWidget:
    workspace = context.workspace
    size = SuiteSizeLabel(
        workspace, lambda: workspace.loader.get_cached(context.path), detailed=True
    )
    return frame(column(size, margin=10), "tool")
