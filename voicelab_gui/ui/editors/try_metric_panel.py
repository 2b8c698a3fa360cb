"""Scores a stored call with the metric as it stands in the form."""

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

_MOST_RUNS = 10
_MOST_CALLS_EACH = 50
_MOST_TURNS_SHOWN = 3
_TYPING_PAUSE_MS = 200


def _stored_calls(project: Path) -> list[tuple[str, str, Path]]:
    """The newest first: each call's title, outcome and folder."""
    return [
        (
            f"{call.scenario} · {call.agent} · {run.info.started.astimezone():%d %b %H:%M}",
            run.load_verdict(call.id).outcome,
            run.call_folder(call.id).path,
        )
        for run in find_runs(project)[:_MOST_RUNS]
        for call in run.info.calls[:_MOST_CALLS_EACH]
        if run.call_folder(call.id).path.exists()
    ]


class TryMetricPanel(QFrame):
    """An exact check follows each edit. A judge, or the user's code, waits to be asked."""

    def __init__(self, owner: Editor, context: EditorContext) -> None:
        super().__init__()
        self._owner, self._around = owner, context
        self.calls = ComboBox("Stored call")
        self.calls.setPlaceholderText("No calls yet")
        self.button = JobButton("Try", "play-outline", context.workspace, self._try)
        self.button.setEnabled(False)
        self.score_label, self.evidence_label = MessageLabel(), MessageLabel()
        head = row(self.calls, self.button)
        head.setStretch(0, 1)
        parts = (head, self.button.message_label, self.score_label, self.evidence_label)
        with_role(self, "tool").setLayout(column(*parts, margin=10))
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(lambda: context.workspace.tasks.start(self, self._follow()))
        owner.changed.connect(self._pause.start)
        self.calls.currentIndexChanged.connect(lambda: self._pause.start())
        context.workspace.tasks.start(self, self._list_calls())

    async def _list_calls(self) -> None:
        calls = await run_in_thread(lambda: _stored_calls(self._around.workspace.folder))
        for title, outcome, folder in calls:
            self.calls.addItem(status_icon(outcome), title, str(folder))
        self.calls.setCurrentIndex(0)
        self.button.setEnabled(bool(calls))
        if not calls:
            self.score_label.show_message(
                "Run a suite or try a scenario first. Its calls appear here.", "hint"
            )

    async def _follow(self) -> None:
        if self.calls.currentIndex() < 0:
            return
        self.evidence_label.show_message("")
        self.button.message_label.show_message("")
        try:
            await self._try(asks_judge=False)
        except InputError as error:
            self.score_label.show_message(str(error), "hint")

    async def _try(self, *, asks_judge: bool = True) -> str:
        from voicelab_gui.providers.pool import ModelPool
        from voicelab_gui.workflows.component_trials import score_call

        metric = self._around.resolve("metric", self._owner.value | {"name": "trial"})
        models, call = self._around.workspace.active_models(), Path(self.calls.currentData())
        judge = metric.language_model(models)
        if not (judge or metric.RUNS_CODE):
            self._show(await score_call(ModelPool(), metric, call, models), call)
        elif asks_judge:
            self.score_label.show_message("")
            self._show(await self.button.run_in_subprocess(score_call, metric, call, models), call)
        else:
            self.score_label.show_message(
                f"Press Try to {f'ask {judge.model}' if judge else 'run it'}.", "hint"
            )
        return ""

    def _show(self, score: Score, call: Path) -> None:
        role = {"pass": "good", "fail": "error", "error": "warning"}.get(score.status, "hint")
        advisory = ", but only advisory" if score.advisory else ""
        self.score_label.show_message(
            f"{STATUS_LABELS[score.status]}{advisory}. {score.reason}", role
        )
        turns = [
            turn for turn in CallFolder(call).load_record().turns if turn.number in score.evidence
        ]
        lines = (f"Turn {turn.number}, {turn.speaker}: {turn.text[:300]}" for turn in turns)
        self.evidence_label.show_message("\n".join(list(lines)[:_MOST_TURNS_SHOWN]), "hint")
