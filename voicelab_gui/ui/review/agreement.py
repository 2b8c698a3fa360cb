"""One judge metric against the user's labels: the figures, the disagreements and the remedies."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from voicelab_gui.config.datafile import value_at
from voicelab_gui.config.editing.mentions import defined_in
from voicelab_gui.config.header import kind_of
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import slug
from voicelab_gui.core.problems import Place, counted, short_path
from voicelab_gui.core.threads import in_thread
from voicelab_gui.evaluation.judge import Judge
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.jobs import JobButton
from voicelab_gui.ui.theme import STATUS_WORDS
from voicelab_gui.ui.widgets import (
    STRETCH,
    Page,
    button,
    column,
    figure,
    frame,
    label,
    link,
    row,
    selectable,
)
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.review.remedies import examples_from, try_rubric, write_training_set
from voicelab_gui.workflows.review.rubrics import Rubric

_MOST_SHOWN = 100


class AgreementPage(Page):
    call_wanted = Signal(Path, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=16, spacing=10)
        self._workspace = workspace

    def show_rubric(self, rubric: Rubric) -> None:
        self.clear()
        if not (found := rubric.agreement()):
            self.add(label("No labels yet", "title"))
            self.add(label(rubric.advice(), "hint", wrap=True))
            return
        figures = (
            figure(f"{found.accuracy:.0%}", f"agree, of {counted(found.labels, 'label')}"),
            figure(f"{found.baseline:.0%}", "by always guessing your commoner label"),
            figure(found.kappa_in_words, "Cohen's κ, with its 95% interval"),
        )
        self.add(frame(row(*figures, spacing=10)))
        self.add(frame(row(label(rubric.advice(), wrap=True), margin=10), "notice"))
        start, wrong = self._workspace.banner.starter, rubric.disagreements()
        teach = button(
            "Add examples to the rubric", start(partial(self._teach, rubric)), "school-outline"
        )
        teach.setEnabled(bool(wrong))
        self.trial = JobButton(
            "Try the rubric as it is now", "play", self._workspace, partial(self._try, rubric)
        )
        export = button("Export for fine-tuning…", start(partial(self._export, rubric)), "export")
        self.add(frame(column(row(teach, self.trial, export, STRETCH), self.trial.remark)))
        self.add(label(counted(len(wrong), "disagreement"), "heading"))
        for judged, given in wrong[:_MOST_SHOWN]:
            call = judged.call
            head = row(
                label(
                    f"You: {given.in_words}  ·  Judge: {STATUS_WORDS[judged.score.status].lower()}",
                    "heading",
                ),
                STRETCH,
                link("Open the call", partial(self.call_wanted.emit, judged.run.path, call.id)),
            )
            texts = [
                f"{call.scenario} · {call.agent} #{call.repeat}",
                f"Judge: {judged.score.reason}",
            ]
            texts += [f"You: {given.why}"] * bool(given.why)
            words = selectable(label("\n".join(texts), "hint", wrap=True))
            self.add(frame(column(head, words, margin=10, spacing=2), "card"))

    async def _teach(self, rubric: Rubric) -> None:
        workspace, copies = self._workspace, self._copies(rubric)
        told = {each.get("from_call") for _, _, data in copies for each in data.get("examples", [])}
        if not (examples := await in_thread(partial(examples_from, rubric, told))):
            raise InputError("Each disagreement is an example already.")
        change = workspace.begin()
        for path, place, data in copies:
            change.set_field(path, "examples", [*data.get("examples", []), *examples], place)
        workspace.apply(f"examples for {rubric.metric.name}", change.texts)
        workspace.banner.tell(
            f"Added {counted(len(examples), 'example')} to "
            f"{', '.join(path.name for path in change.texts)}. "
            "Save to keep them. Those calls no longer count towards its agreement."
        )

    async def _try(self, rubric: Rubric) -> str:
        _, _, data = self._copies(rubric)[0]
        try:
            metric = Judge.model_validate(data)
        except ValueError:
            raise InputError("Correct the metric's errors first.") from None
        models = self._workspace.models()
        was, now = await self.trial.errand(try_rubric, rubric, metric, models)
        return (
            f"On {counted(now.labels, 'call')} that are not its "
            f"examples, with {models.judge.model}: "
            f"{now.accuracy:.0%} agree and κ is {now.kappa_in_words}. "
            f"Before: {was.accuracy:.0%} and {was.kappa_in_words}."
        )

    async def _export(self, rubric: Rubric) -> None:
        suggestion = self._workspace.folder / f"{slug(rubric.metric.name)}-labels.jsonl"
        if path := await dialogs.ask_where_to_save(self, "Export for fine-tuning", suggestion):
            count = await in_thread(partial(write_training_set, [rubric], path))
            self._workspace.banner.tell(f"Wrote {counted(count, 'example')} to {short_path(path)}.")

    def _copies(self, rubric: Rubric) -> list[tuple[Path, Place, dict[str, Any]]]:
        """Where the project defines it: by its wording, or by its name if only one has that."""
        name, found = rubric.metric.name, []
        for path, file in self._workspace.files.items():
            if file.kind in ("metric", "scenario", "suite") and (
                data := self._workspace.data(path)
            ):
                places = (
                    [()]
                    if kind_of(data) == "metric" and data.get("name") == name
                    else defined_in("metric", name, data)
                )
                found += [(path, place, value_at(data, place)) for place in places]
        found = [each for each in found if each[2].get("type") == "judge"]
        same = [each for each in found if each[2].get("criterion") == rubric.metric.criterion]
        if not same and len(found) != 1:
            raise InputError(f'This project no longer has the metric "{name}" as it was judged.')
        return same or found
