"""One judge metric against the user's labels: the figures, the disagreements and the remedies."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from voicelab_gui.config.editing.reference_search import find_inline_definitions
from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.config.parsing.header import get_document_kind
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.evaluation.metrics.judge import Judge
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.icons import STATUS_LABELS
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ScrollPage,
    button,
    column,
    frame,
    label,
    link_button,
    make_selectable,
    row,
    stat_card,
)
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import slugify
from voicelab_gui.util.text import format_count, shorten_path
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.review.judge_review import JudgeReview
from voicelab_gui.workflows.review.judge_tuning import (
    evaluate_revised_judge,
    select_judge_examples,
    write_training_set,
)

_MOST_SHOWN = 100


class AgreementPage(ScrollPage):
    call_requested = Signal(Path, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=16, spacing=10)
        self._workspace = workspace

    def show_metric(self, rubric: JudgeReview) -> None:
        self.clear()
        if not (found := rubric.agreement()):
            self.add(label("No labels yet", "title"))
            self.add(label(rubric.advice(), "hint", wrap=True))
            return
        figures = (
            stat_card(f"{found.accuracy:.0%}", f"agree, of {format_count(found.labels, 'label')}"),
            stat_card(f"{found.baseline:.0%}", "by always guessing your commoner label"),
            stat_card(found.kappa_text, "Cohen's κ, with its 95% interval"),
        )
        self.add(frame(row(*figures, spacing=10)))
        self.add(frame(row(label(rubric.advice(), wrap=True), margin=10), "notice"))
        start = partial(self._workspace.tasks.make_callback, self)
        wrong = rubric.disagreements()
        teach = button(
            "Add examples to the rubric", start(partial(self._teach, rubric)), "school-outline"
        )
        teach.setEnabled(bool(wrong))
        self.try_button = JobButton(
            "Try the rubric as it is now", "play", self._workspace, partial(self._try, rubric)
        )
        export = button("Export for fine-tuning…", start(partial(self._export, rubric)), "export")
        self.add(
            frame(
                column(row(teach, self.try_button, export, STRETCH), self.try_button.message_label)
            )
        )
        self.add(label(format_count(len(wrong), "disagreement"), "heading"))
        for judged, given in wrong[:_MOST_SHOWN]:
            call = judged.call
            judge_rating = STATUS_LABELS[judged.score.status].lower()
            head = row(
                label(
                    f"You: {given.rating_text}  ·  Judge: {judge_rating}",
                    "heading",
                ),
                STRETCH,
                link_button(
                    "Open the call", partial(self.call_requested.emit, judged.run.path, call.id)
                ),
            )
            texts = [
                f"{call.scenario} · {call.agent} #{call.repeat}",
                f"Judge: {judged.score.reason}",
            ]
            texts += [f"You: {given.why}"] * bool(given.why)
            words = make_selectable(label("\n".join(texts), "hint", wrap=True))
            self.add(frame(column(head, words, margin=10, spacing=2), "card"))

    async def _teach(self, rubric: JudgeReview) -> None:
        workspace, copies = self._workspace, self._copies(rubric)
        told = {each.get("from_call") for _, _, data in copies for each in data.get("examples", [])}
        if not (examples := await run_in_thread(partial(select_judge_examples, rubric, told))):
            raise InputError("Each disagreement is an example already.")
        change = workspace.begin_change()
        for path, place, data in copies:
            change.set_field(path, "examples", [*data.get("examples", []), *examples], place)
        workspace.apply_edit(f"examples for {rubric.metric.name}", change.texts)
        workspace.banner.show_message(
            f"Added {format_count(len(examples), 'example')} to "
            f"{', '.join(path.name for path in change.texts)}. "
            "Save to keep them. Those calls no longer count towards its agreement."
        )

    async def _try(self, rubric: JudgeReview) -> str:
        _, _, data = self._copies(rubric)[0]
        try:
            metric = Judge.model_validate(data)
        except ValueError:
            raise InputError("Correct the metric's errors first.") from None
        models = self._workspace.active_models()
        was, now = await self.try_button.run_in_subprocess(
            evaluate_revised_judge, rubric, metric, models
        )
        return (
            f"On {format_count(now.labels, 'call')} that are not its "
            f"examples, with {models.judge.model}: "
            f"{now.accuracy:.0%} agree and κ is {now.kappa_text}. "
            f"Before: {was.accuracy:.0%} and {was.kappa_text}."
        )

    async def _export(self, rubric: JudgeReview) -> None:
        suggestion = self._workspace.folder / f"{slugify(rubric.metric.name)}-labels.jsonl"
        if path := await dialogs.ask_output_path(self, "Export for fine-tuning", suggestion):
            count = await write_in_thread(partial(write_training_set, [rubric], path))
            self._workspace.banner.show_message(
                f"Wrote {format_count(count, 'example')} to {shorten_path(path)}."
            )

    def _copies(self, rubric: JudgeReview) -> list[tuple[Path, KeyPath, dict[str, Any]]]:
        """Where the project defines it: by its wording, or by its name if only one has that."""
        name, found = rubric.metric.name, []
        for path, file in self._workspace.files.items():
            if file.kind in ("metric", "scenario", "suite") and (
                data := self._workspace.parsed_data(path)
            ):
                places = (
                    [()]
                    if get_document_kind(data) == "metric" and data.get("name") == name
                    else find_inline_definitions("metric", name, data)
                )
                found += [(path, place, get_value_at(data, place)) for place in places]
        found = [each for each in found if each[2].get("type") == "judge"]
        same = [each for each in found if each[2].get("criterion") == rubric.metric.criterion]
        if not same and len(found) != 1:
            raise InputError(f'This project no longer has the metric "{name}" as it was judged.')
        return same or found
