"""Shows how many calls a suite will make and what they are estimated to cost."""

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
    """A label that shows a suite's number of calls and estimated cost.

    `suite` is a function that returns the suite to describe. It is called each time the project is
    validated. If `detailed` is true, the label also shows how the figures were calculated.
    """

    def __init__(
        self, workspace: Workspace, suite: Callable[[], object], *, detailed: bool = False
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._get_suite = suite
        self._shown_suite: object = self
        self.total = label(role="heading" if detailed else "hint", wrap=detailed)
        self.total.setMinimumWidth(1)
        self.detail = label(role="muted", wrap=True)
        self.setLayout(column(self.total, self.detail, spacing=2))
        self.detail.setVisible(detailed)
        self._detailed = detailed
        workspace.validated.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        if (suite := self._get_suite()) is self._shown_suite:
            return
        self._shown_suite = suite
        if isinstance(suite, Suite):
            self._workspace.tasks.start(self, self._show_estimate(suite))
        else:
            advice = "Fix the suite's errors to see how many calls it makes."
            self.total.setText(advice if self._detailed else "")
            self.detail.clear()

    async def _show_estimate(self, suite: Suite) -> None:
        cost = await run_in_thread(lambda: estimate_cost(suite))
        if suite is self._shown_suite:
            self.total.setText(
                f"{format_count(cost.calls, f'{suite.mode} call')} · {cost.cost_text}"
            )
            method = ESTIMATE_METHOD if cost.cost_usd else ""
            self.detail.setText(f"{_describe_call_count(suite)} {method}")
            self.setToolTip(method)


def _describe_call_count(suite: Suite) -> str:
    """Explain a suite's number of calls, as in "3 scenarios × 1 agent × 2 repeats"."""
    scenarios = suite.selected_scenarios
    matrix = suite.matrix
    cases = sum(map(matrix.case_count, scenarios))
    variants = sum(map(matrix.agent_count, suite.agents))
    scenario_count = format_count(len(scenarios), "scenario")
    if cases != len(scenarios):
        scenario_count += f" in {cases:,} cases"
    agent_count = format_count(len(suite.agents), "agent")
    if variants != len(suite.agents):
        agent_count += f" in {variants:,} variants"
    parts = [scenario_count, agent_count]
    if suite.line_conditions[0]:
        parts.append(format_count(len(suite.line_conditions), "line condition"))
    parts.append(format_count(suite.repeats, "repeat"))
    return " × ".join(parts) + "."


def make_suite_size_panel(owner: Editor, context: EditorContext) -> QWidget:
    """Return the panel in a suite's form that shows its number of calls and estimated cost."""
    workspace = context.workspace
    size = SuiteSizeLabel(
        workspace, lambda: workspace.loader.get_cached(context.path), detailed=True
    )
    return frame(column(size, margin=10), "tool")
