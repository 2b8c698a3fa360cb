"""The panel in a metric's form that tries the metric on a stored call."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import Score
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import find_runs
from voicelab_gui.ui.forms.base import Editor, EditorContext
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.widgets.basic import ComboBox, MessageLabel, column, row, with_role
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.util.threads import run_in_thread

_MAX_RUNS = 10
_MAX_CALLS_PER_RUN = 50
_MAX_TURNS_SHOWN = 3
_TYPING_PAUSE_MS = 200


def _find_stored_calls(project: Path) -> list[tuple[str, str, Path]]:
    """Return the title, outcome and folder of the project's recent calls, newest run first."""
    return [
        (
            f"{call.scenario} · {call.agent} · {run.info.started.astimezone():%d %b %H:%M}",
            run.load_verdict(call.id).outcome,
            run.call_folder(call.id).path,
        )
        for run in find_runs(project)[:_MAX_RUNS]
        for call in run.info.calls[:_MAX_CALLS_PER_RUN]
        if run.call_folder(call.id).path.exists()
    ]


class TryMetricPanel(QFrame):
    """A panel that scores a stored call with the metric being edited.

    The score is updated after each edit. A metric that asks a judge or runs the user's code is
    scored only when the user presses "Try metric".
    """

    def __init__(self, owner: Editor, context: EditorContext) -> None:
        super().__init__()
        self._owner = owner
        self._context = context
        self.calls = ComboBox("Stored call")
        self.calls.setPlaceholderText("No calls yet")
        self.button = JobButton(
            "Try metric", "play-outline", context.workspace, self._score_selected_call
        )
        self.button.setEnabled(False)
        self.score_label = MessageLabel()
        self.evidence_label = MessageLabel()
        header = row(self.calls, self.button)
        header.setStretch(0, 1)
        parts = (header, self.button.message_label, self.score_label, self.evidence_label)
        with_role(self, "tool").setLayout(column(*parts, margin=10))
        self._rescore_timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._rescore_timer.timeout.connect(
            lambda: context.workspace.tasks.start(self, self._rescore())
        )
        owner.changed.connect(self._rescore_timer.start)
        self.calls.currentIndexChanged.connect(lambda: self._rescore_timer.start())
        context.workspace.tasks.start(self, self._list_calls())

    async def _list_calls(self) -> None:
        calls = await run_in_thread(lambda: _find_stored_calls(self._context.workspace.folder))
        for title, outcome, folder in calls:
            self.calls.addItem(status_icon(outcome), title, str(folder))
        self.calls.setCurrentIndex(0)
        self.button.setEnabled(bool(calls))
        if not calls:
            self.score_label.show_message(
                "There are no stored calls yet. Run a suite or try a scenario first.", "hint"
            )

    async def _rescore(self) -> None:
        if self.calls.currentIndex() < 0:
            return
        self.evidence_label.show_message("")
        self.button.message_label.show_message("")
        try:
            await self._score_selected_call(is_requested=False)
        except InputError as error:
            self.score_label.show_message(str(error), "hint")

    async def _score_selected_call(self, *, is_requested: bool = True) -> str:
        """Score the selected stored call with the metric being edited, and show the score.

        A metric that needs a language model or the user's code is scored only if `is_requested` is
        true, which means that the user pressed the panel's button.
        """
        from voicelab_gui.providers.pool import ModelPool
        from voicelab_gui.workflows.component_trials import score_call

        metric = self._context.resolve("metric", self._owner.value | {"name": "trial"})
        models = self._context.workspace.active_models()
        call = Path(self.calls.currentData())
        judge = metric.language_model(models)
        if not (judge or metric.RUNS_CODE):
            self._show_score(await score_call(ModelPool(), metric, call, models), call)
        elif is_requested:
            self.score_label.show_message("")
            self._show_score(
                await self.button.run_in_subprocess(score_call, metric, call, models), call
            )
        else:
            action = f"ask {judge.model}" if judge else "run this metric's code"
            self.score_label.show_message(f'Press "Try metric" to {action}.', "hint")
        return ""

    def _show_score(self, score: Score, call: Path) -> None:
        role = {"pass": "good", "fail": "error", "error": "warning"}.get(score.status, "hint")
        advisory = " (advisory only)" if score.advisory else ""
        self.score_label.show_message(
            f"{STATUS_LABELS[score.status]}{advisory}. {score.reason}", role
        )
        turns = [
            turn for turn in CallFolder(call).load_record().turns if turn.number in score.evidence
        ]
        lines = (f"Turn {turn.number}, {turn.speaker}: {turn.text[:300]}" for turn in turns)
        self.evidence_label.show_message("\n".join(list(lines)[:_MAX_TURNS_SHOWN]), "hint")
