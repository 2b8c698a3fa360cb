"""How many calls a suite makes and what they might cost, before it is run."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from voicelab_gui.config.suite import Suite
from voicelab_gui.core.problems import counted
from voicelab_gui.core.threads import in_thread
from voicelab_gui.runner.estimate import METHOD, estimate
from voicelab_gui.ui.forms.editor import Editor, Surroundings
from voicelab_gui.ui.widgets import column, frame, label
from voicelab_gui.ui.workspace import Workspace


class SizeLabel(QWidget):
    """Follows the suite that `suite()` gives, each time the project has been checked."""

    def __init__(
        self, workspace: Workspace, suite: Callable[[], object], *, in_full: bool = False
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._suite = suite
        self._shown: object = self
        self.total = label(role="heading" if in_full else "hint", wrap=in_full)
        self.total.setMinimumWidth(1)
        self.detail = label(role="muted", wrap=True)
        self.setLayout(column(self.total, self.detail, spacing=2))
        self.detail.setVisible(in_full)
        self._in_full = in_full
        workspace.checked.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        if (suite := self._suite()) is self._shown:
            return
        self._shown = suite
        if isinstance(suite, Suite):
            self._workspace.banner.start(self._price(suite), expendable=True)
        else:
            self.total.setText("Calls are counted once the suite has no errors." * self._in_full)
            self.detail.clear()

    async def _price(self, suite: Suite) -> None:
        cost = await in_thread(lambda: estimate(suite))
        if isValid(self) and suite is self._shown:
            self.total.setText(
                f"{counted(cost.calls, f'{suite.mode} call')} · {cost.cost_in_words}"
            )
            method = METHOD if cost.cost_usd else ""
            self.detail.setText(f"{_factors(suite)} {method}")
            self.setToolTip(method)


def _factors(suite: Suite) -> str:
    scenarios, matrix = suite.chosen_scenarios, suite.matrix
    cases = sum(map(matrix.case_count, scenarios))
    variants = sum(map(matrix.agent_count, suite.agents))
    parts = [
        counted(len(scenarios), "scenario") + f" in {cases:,} cases" * (cases != len(scenarios)),
        counted(len(suite.agents), "agent")
        + f" in {variants:,} variants" * (variants != len(suite.agents)),
        *([counted(len(suite.lines), "line")] if suite.lines[0] else []),
        counted(suite.repeats, "repeat"),
    ]
    return " × ".join(parts) + "."


def suite_size(owner: Editor, around: Surroundings) -> QWidget:
    workspace = around.workspace
    size = SizeLabel(workspace, lambda: workspace.loader.peek(around.path), in_full=True)
    return frame(column(size, margin=10), "tool")
