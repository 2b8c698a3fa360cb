"""Scores a stored call with the metric as it stands in the form."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame
from shiboken6 import isValid

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.threads import in_thread
from voicelab_gui.store.calls import CallFolder
from voicelab_gui.store.runs import find_runs
from voicelab_gui.ui.forms.editor import Editor, Surroundings
from voicelab_gui.ui.jobs import JobButton
from voicelab_gui.ui.theme import STATUS_WORDS, status_icon
from voicelab_gui.ui.widgets import Choices, Remark, column, row, with_role

_MOST_RUNS = 10
_MOST_CALLS_EACH = 50
_MOST_TURNS_SHOWN = 3
_TYPING_PAUSE_MS = 200


def _stored_calls(project: Path) -> list[tuple[str, str, Path]]:
    """The newest first: each call's title, outcome and folder."""
    return [
        (
            f"{call.scenario} · {call.agent} · {run.info.started.astimezone():%d %b %H:%M}",
            run.verdict(call.id).outcome,
            run.call(call.id).path,
        )
        for run in find_runs(project)[:_MOST_RUNS]
        for call in run.info.calls[:_MOST_CALLS_EACH]
        if run.call(call.id).path.exists()
    ]


class MetricTrial(QFrame):
    """An exact check follows each edit. A judge, or the user's code, waits to be asked."""

    def __init__(self, owner: Editor, around: Surroundings) -> None:
        super().__init__()
        self._owner, self._around = owner, around
        self.calls = Choices("Stored call")
        self.calls.setPlaceholderText("No calls yet")
        self.button = JobButton("Try", "play-outline", around.workspace, self._try)
        self.button.setEnabled(False)
        self.verdict, self.evidence = Remark(), Remark()
        head = row(self.calls, self.button)
        head.setStretch(0, 1)
        parts = (head, self.button.remark, self.verdict, self.evidence)
        with_role(self, "tool").setLayout(column(*parts, margin=10))
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(lambda: around.start(self._follow()))
        owner.changed.connect(self._pause.start)
        self.calls.currentIndexChanged.connect(lambda: self._pause.start())
        around.start(self._list_calls())

    async def _list_calls(self) -> None:
        calls = await in_thread(lambda: _stored_calls(self._around.workspace.folder))
        if not isValid(self):
            return
        for title, outcome, folder in calls:
            self.calls.addItem(status_icon(outcome), title, str(folder))
        self.calls.setCurrentIndex(0)
        self.button.setEnabled(bool(calls))
        if not calls:
            self.verdict.say("Run a suite or try a scenario first. Its calls appear here.", "hint")

    async def _follow(self) -> None:
        if not isValid(self) or self.calls.currentIndex() < 0:
            return
        self.evidence.say("")
        self.button.remark.say("")
        try:
            await self._try(asks_judge=False)
        except InputError as error:
            self.verdict.say(str(error), "hint")

    async def _try(self, *, asks_judge: bool = True) -> str:
        from voicelab_gui.providers.pool import ModelPool
        from voicelab_gui.workflows.trying import score_call

        metric = self._around.resolve("metric", self._owner.value | {"name": "trial"})
        models, call = self._around.workspace.models(), Path(self.calls.currentData())
        judge = metric.language_model(models)
        if not (judge or metric.RUNS_CODE):
            self._show(await score_call(ModelPool(), metric, call, models), call)
        elif asks_judge:
            self.verdict.say("")
            self._show(await self.button.errand(score_call, metric, call, models), call)
        else:
            self.verdict.say(f"Press Try to {f'ask {judge.model}' if judge else 'run it'}.", "hint")
        return ""

    def _show(self, score: Score, call: Path) -> None:
        role = {"pass": "good", "fail": "error", "error": "warning"}.get(score.status, "hint")
        advisory = ", but only advisory" if score.advisory else ""
        self.verdict.say(f"{STATUS_WORDS[score.status]}{advisory}. {score.reason}", role)
        turns = [turn for turn in CallFolder(call).record().turns if turn.number in score.evidence]
        lines = (f"Turn {turn.number}, {turn.speaker}: {turn.text[:300]}" for turn in turns)
        self.evidence.say("\n".join(list(lines)[:_MOST_TURNS_SHOWN]), "hint")
