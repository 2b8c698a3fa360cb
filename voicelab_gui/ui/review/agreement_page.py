"""The Agreement tab of Review mode, which compares a judge's scores with the user's labels."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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

_MAX_DISAGREEMENTS = 100


class _Definition(NamedTuple):
    """A metric's settings, with the file and the position in that file where they are defined."""

    path: Path
    key_path: KeyPath
    data: dict[str, Any]


class AgreementPage(ScrollPage):
    """Shows how often a judge agrees with the user's labels, and offers ways to improve it."""

    call_requested = Signal(Path, str)
    """Emitted with a run's folder and the id of the call to open."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=16, spacing=10)
        self._workspace = workspace

    def show_metric(self, review: JudgeReview) -> None:
        self.clear()
        if not (agreement := review.agreement()):
            self.add(label("No labels yet", "title"))
            self.add(label(review.advice(), "hint", wrap=True))
            return
        cards = (
            stat_card(
                f"{agreement.accuracy:.0%}",
                f"agreement on {format_count(agreement.labels, 'label')}",
            ),
            stat_card(
                f"{agreement.baseline:.0%}", "if the judge always gave your most common label"
            ),
            stat_card(agreement.kappa_text, "Cohen's κ (agreement beyond chance), 95% interval"),
        )
        self.add(frame(row(*cards, spacing=10)))
        self.add(frame(row(label(review.advice(), wrap=True), margin=10), "notice"))
        make_callback = partial(self._workspace.tasks.make_callback, self)
        disagreements = review.disagreements()
        examples_button = button(
            "Add examples to metric",
            make_callback(partial(self._add_examples, review)),
            "school-outline",
        )
        examples_button.setToolTip(
            "Add the calls that the judge rated differently from you to the metric as examples, "
            "so that the judge sees your ratings when it scores other calls"
        )
        examples_button.setEnabled(bool(disagreements))
        self.try_button = JobButton(
            "Test current metric", "play", self._workspace, partial(self._test_metric, review)
        )
        self.try_button.setToolTip(
            "Score the calls that you labelled again with your latest edits to the metric, "
            "to see whether the judge now agrees with you more often"
        )
        export_button = button(
            "Export for fine-tuning…", make_callback(partial(self._export_labels, review)), "export"
        )
        self.add(
            frame(
                column(
                    row(examples_button, self.try_button, export_button, STRETCH),
                    self.try_button.message_label,
                )
            )
        )
        self.add(label(format_count(len(disagreements), "disagreement"), "heading"))
        for judged, user_label in disagreements[:_MAX_DISAGREEMENTS]:
            call = judged.call
            judge_rating = STATUS_LABELS[judged.score.status].lower()
            header = row(
                label(
                    f"You: {user_label.rating_text}  ·  Judge: {judge_rating}",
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
            if user_label.why:
                texts.append(f"You: {user_label.why}")
            details = make_selectable(label("\n".join(texts), "hint", wrap=True))
            self.add(frame(column(header, details, margin=10, spacing=2), "card"))

    async def _add_examples(self, review: JudgeReview) -> None:
        """Add the calls that the judge rated differently from the user to the metric's examples.

        The judge is shown a metric's examples, with the user's ratings, to guide its later scores.
        The change to the metric's file is left unsaved.
        """
        workspace = self._workspace
        definitions = self._find_definitions(review)
        used_keys = {
            example.get("from_call")
            for definition in definitions
            for example in definition.data.get("examples", [])
        }
        if not (examples := await run_in_thread(partial(select_judge_examples, review, used_keys))):
            raise InputError(
                "There are no examples to add. Every call that you and the judge disagree on "
                "is already an example in this metric."
            )
        change = workspace.begin_change()
        for path, key_path, data in definitions:
            change.set_field(path, "examples", [*data.get("examples", []), *examples], key_path)
        workspace.apply_edit(f"examples for {review.metric.name}", change.texts)
        workspace.banner.show_message(
            f"Added {format_count(len(examples), 'example')} to "
            f"{', '.join(path.name for path in change.texts)}. "
            "Save to keep the change. Calls used as examples are left out when measuring "
            "how often the judge agrees with you."
        )

    async def _test_metric(self, review: JudgeReview) -> str:
        """Score the user's labelled calls again with the edited metric, to test the edits.

        Returns a message that says how often the judge agrees with the user, with and without the
        edits.
        """
        data = self._find_definitions(review)[0].data
        try:
            metric = Judge.model_validate(data)
        except ValueError:
            raise InputError(
                "The metric cannot be tested, because its settings are invalid. Fix them first."
            ) from None
        models = self._workspace.active_models()
        before, after = await self.try_button.run_in_subprocess(
            evaluate_revised_judge, review, metric, models
        )
        return (
            f"With {models.judge.model} as the judge, agreement is {after.accuracy:.0%} "
            f"and κ is {after.kappa_text} (Cohen's κ measures agreement beyond chance). "
            f"Before, agreement was {before.accuracy:.0%} and κ was {before.kappa_text}. "
            f"Tested on {format_count(after.labels, 'labelled call')}, "
            "excluding the metric's examples."
        )

    async def _export_labels(self, review: JudgeReview) -> None:
        default_path = self._workspace.folder / f"{slugify(review.metric.name)}-labels.jsonl"
        if path := await dialogs.ask_output_path(
            self, "Export your labels for fine-tuning", default_path
        ):
            count = await write_in_thread(partial(write_training_set, [review], path))
            self._workspace.banner.show_message(
                f"Wrote {format_count(count, 'example')} to {shorten_path(path)}."
            )

    def _find_definitions(self, review: JudgeReview) -> list[_Definition]:
        """Find where the project's files define the judge metric that is being reviewed.

        A definition matches if it has the same name and the same question for the judge. If only
        one judge metric has that name, it matches even with a different question, because the user
        may have edited the question. Raises InputError if nothing matches.
        """
        name = review.metric.name
        named: list[_Definition] = []
        for path, file in self._workspace.files.items():
            if file.kind in ("metric", "scenario", "suite") and (
                data := self._workspace.parsed_data(path)
            ):
                key_paths = (
                    [()]
                    if get_document_kind(data) == "metric" and data.get("name") == name
                    else find_inline_definitions("metric", name, data)
                )
                named += [
                    _Definition(path, key_path, get_value_at(data, key_path))
                    for key_path in key_paths
                ]
        judges = [definition for definition in named if definition.data.get("type") == "judge"]
        unchanged = [
            definition
            for definition in judges
            if definition.data.get("criterion") == review.metric.criterion
        ]
        if not unchanged and len(judges) != 1:
            raise InputError(
                f'The version of the metric "{name}" that judged these calls is no longer in '
                "this project. Run the suite again to review the current version."
            )
        return unchanged or judges
