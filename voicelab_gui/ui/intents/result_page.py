"""The Result tab of Intents mode, which shows how a classifier did on one run of a test set."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QTabWidget, QWidget

from voicelab_gui.audio import devices
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.core.errors import InputError
from voicelab_gui.evaluation.statistics.pass_rates import Tally, estimate_pass_rate
from voicelab_gui.intents.classifiers.base import AMBIGUOUS
from voicelab_gui.intents.evidence_log import EvidenceEntry, format_results_csv
from voicelab_gui.intents.reports import format_score_markdown
from voicelab_gui.intents.results import INTENT_OUTCOMES, UtteranceResult, count_outcomes
from voicelab_gui.intents.score import (
    PART_TITLES,
    PART_WEIGHTS,
    Proportion,
    RobustnessScore,
    get_letter_grade,
)
from voicelab_gui.reports.charts import Bar, BarChart, Plot, PlotPoint
from voicelab_gui.reports.run_digest import RateEstimate
from voicelab_gui.ui.plots.charts import make_chart_card, make_grid
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    ScrollPage,
    button,
    column,
    frame,
    label,
    row,
    stat_card,
)
from voicelab_gui.ui.widgets.lazy import add_lazy_tab
from voicelab_gui.ui.widgets.tables import (
    ReadOnlyTableModel,
    TableCell,
    TableColumn,
    make_table_view,
)
from voicelab_gui.ui.widgets.text_fields import search_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.threads import run_in_thread

_MAX_BARS = 12
_OUTCOME_FILTERS: list[tuple[str, Sequence[str]]] = [
    ("All outcomes", INTENT_OUTCOMES),
    ("Failed or ambiguous", ("fail", "ambiguous")),
    *((outcome, (outcome,)) for outcome in INTENT_OUTCOMES),
]
"""The title of each entry in the outcome filter, and the outcomes that the entry shows."""


class _SaveChoice(Enum):
    """The parts of an intent test result that can be saved. Each value is a default file name."""

    SCORE = "robustness-score.md"
    UTTERANCES = "utterances.csv"


class IntentResultPage(QWidget):
    """Shows one run of a test set: its score, each utterance's outcome, and advice."""

    def __init__(
        self,
        workspace: Workspace,
        log: Path,
        entry: EvidenceEntry,
        results: list[UtteranceResult],
        score: RobustnessScore,
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self._log = log
        self._entry = entry
        self.results = results
        self.visible_results = results
        self.score = score
        value = score.value
        cards = [
            stat_card(
                "No score" if value is None else f"{value:.1f}  {get_letter_grade(value)}",
                "Score and grade",
            )
        ]
        for name, part in score.parts.items():
            counts = f"{part.hits:,} of {part.count:,}" if part.count else "not counted"
            rate = "No data" if part.rate is None else f"{part.rate:.0%}"
            cards.append(
                stat_card(rate, f"{PART_TITLES[name]}\n{counts} · weight {PART_WEIGHTS[name]}")
            )
        counts = ", ".join(
            f"{count:,} {outcome}" for outcome, count in count_outcomes(results).items()
        )
        title = label(
            f"{entry.test_set_id} · {entry.classifier_label} · {counts}", "heading", wrap=True
        )
        header = row(
            title, button("Save…", workspace.tasks.make_callback(self, self._save), "export")
        )
        header.setStretch(0, 1)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._make_utterances_tab(), "Utterances")
        add_lazy_tab(self.tabs, "Advice", self._make_advice_tab)
        add_lazy_tab(self.tabs, "Confusion matrix", self._make_confusion_tab)
        if score.line_conditions:
            add_lazy_tab(self.tabs, "Line conditions", self._make_line_conditions_tab)
        top = column(header, make_grid(cards, len(cards), spacing=8), margin=10, spacing=8)
        self.setLayout(column(top, self.tabs, spacing=0))

    def _make_utterances_tab(self) -> QWidget:
        self.search = search_field("Search utterances, intents and tags")
        self.outcome = ComboBox("Outcome")
        self.outcome.addItems([title for title, _ in _OUTCOME_FILTERS])
        self.outcome.setMinimumWidth(160)
        self.search.textChanged.connect(self._apply_filter)
        self.outcome.currentIndexChanged.connect(self._apply_filter)
        is_spoken = bool(self.score.line_conditions)
        self._columns = _list_columns(is_spoken=is_spoken)
        titles = [table_column.title for table_column in self._columns]
        widths = [table_column.width for table_column in self._columns]
        self.model = ReadOnlyTableModel(titles, len(self.results), self._make_cell)
        self.table = make_table_view("Utterances", self.model, widths)
        self.table.clicked.connect(self._play_utterance)
        self.table.activated.connect(self._play_utterance)
        hint = [label("Click a misclassified utterance to hear it", "muted")] if is_spoken else []
        return frame(column(row(self.search, self.outcome, *hint, margin=8), self.table, spacing=0))

    def _apply_filter(self) -> None:
        text = self.search.text().casefold().strip()
        _, wanted = _OUTCOME_FILTERS[self.outcome.currentIndex()]
        self.visible_results = [
            result
            for result in self.results
            if result.outcome in wanted and (not text or text in _get_searchable_text(result))
        ]
        self.model.reset(len(self.visible_results))

    def _make_cell(self, row_number: int, column_number: int) -> TableCell:
        return self._columns[column_number].make_cell(self.visible_results[row_number])

    def _play_utterance(self, index: QModelIndex) -> None:
        async def play(path: Path) -> None:
            if not path.is_file():
                raise InputError(f"The audio file {path} no longer exists.")
            await run_in_thread(
                partial(devices.play, decode_audio(path), self._workspace.settings.output_device)
            )

        if name := self.visible_results[index.row()].audio:
            self._workspace.tasks.start(self, play(self._log.parent / name))

    def _make_advice_tab(self) -> QWidget:
        page = ScrollPage(spacing=8)
        for advice in self.score.advice() or [
            "This run found no particular weakness in the classifier."
        ]:
            page.add(label(f"•  {advice}", wrap=True))
        charts = (
            _make_bar_chart("Intents with the lowest pass rate", self.score.intents),
            _make_bar_chart("Tags with the lowest pass rate", self.score.tags),
        )
        page.add(make_grid([make_chart_card(chart) for chart in charts if chart.bars], 1))
        return page

    def _make_confusion_tab(self) -> QWidget:
        """Return a table of how often each expected intent was classified as each intent.

        The most frequent wrong predictions get the first columns, so they need no scrolling.
        """
        counts = self.score.confusion
        wrong_counts = Counter[str]()
        for (expected, predicted), count in counts.items():
            wrong_counts[predicted] += 0 if predicted == expected else count
        expected_intents = list(self.score.intents)
        wrong_intents = [name for name, count in wrong_counts.most_common() if count]
        predicted_intents = list(dict.fromkeys((AMBIGUOUS, *wrong_intents, *expected_intents)))

        def make_cell(row_number: int, column_number: int) -> TableCell:
            expected = expected_intents[row_number]
            if column_number == 0:
                return TableCell(expected)
            predicted = predicted_intents[column_number - 1]
            count = counts[expected, predicted]
            if not count:
                return TableCell("")
            if predicted == expected:
                return TableCell(f"{count:,}", "pass")
            return TableCell(f"{count:,}", AMBIGUOUS if predicted == AMBIGUOUS else "fail")

        titles = ("Expected ↓   Predicted →", *predicted_intents)
        model = ReadOnlyTableModel(titles, len(expected_intents), make_cell)
        return make_table_view("Confusion matrix", model, (210, 130), stretch=False)

    def _make_line_conditions_tab(self) -> QWidget:
        conditions = self.score.line_conditions
        misses = self.score.misses_by_cause
        points = []
        for (name, snr_db), passes in conditions.items():
            if snr_db is not None:
                rate = _estimate_rate(passes)
                points.append(
                    PlotPoint(snr_db, rate.value, name, 0, interval=(rate.low, rate.high))
                )
        causes = (
            f"Of the misclassified utterances, speech-to-text errors caused "
            f"{misses['recogniser']:,}, and the classifier caused {misses['classifier']:,}."
        )
        plot = Plot(
            "Pass rate by signal-to-noise ratio",
            "dB",
            "db",
            points,
            "No utterance was tested with background noise.",
        )
        bars = _make_bar_chart(
            "Pass rate by phone line condition",
            {name: passes for (name, _), passes in conditions.items()},
        )
        page = ScrollPage(spacing=8)
        page.add(label(causes, wrap=True))
        page.add(make_grid([make_chart_card(plot), make_chart_card(bars)], 2))
        return page

    async def _save(self) -> None:
        choices = {
            _SaveChoice.SCORE: "The score report, as Markdown",
            _SaveChoice.UTTERANCES: "The listed utterances, as CSV",
        }
        choice = await dialogs.ask_choice(
            self, "Which part of the result do you want to save?", choices
        )
        if choice is None:
            return
        path = await dialogs.ask_output_path(self, "Save", self._workspace.folder / choice.value)
        if path is None:
            return
        if choice is _SaveChoice.SCORE:
            write_atomically(path, format_score_markdown(self._entry, self.score))
        else:
            write_atomically(path, format_results_csv(self.visible_results))


def _list_columns(*, is_spoken: bool) -> list[TableColumn[UtteranceResult]]:
    """Return the columns of the table that shows each utterance's classification result.

    If the utterances were tested as speech, there are also columns for the transcript, the line
    condition and the cause of a wrong result.
    """
    columns: list[TableColumn[UtteranceResult]] = [
        TableColumn(
            "Outcome", 110, lambda result: TableCell(result.outcome.capitalize(), result.outcome)
        ),
        _make_text_column("Utterance", 220 if is_spoken else 270, lambda result: result.text),
    ]
    if is_spoken:
        columns += [
            _make_text_column("Transcript", 220, lambda result: result.heard),
            _make_text_column("Line condition", 120, lambda result: result.line or "none (text)"),
            _make_text_column("Failure cause", 110, lambda result: result.blame),
        ]
    return [
        *columns,
        _make_text_column("Expected intent", 120, lambda result: result.expected),
        _make_text_column("Predicted intent", 120, lambda result: result.predicted),
        _make_text_column("Confidence", 88, _format_confidence),
        _make_text_column("Tags", 110, _format_tags),
        _make_text_column("Details", 110, lambda result: result.details),
    ]


def _make_text_column(
    title: str, width: int, get_text: Callable[[UtteranceResult], str | None]
) -> TableColumn[UtteranceResult]:
    return TableColumn(title, width, lambda result: TableCell(get_text(result) or ""))


def _format_confidence(result: UtteranceResult) -> str:
    return "" if result.confidence is None else f"{result.confidence:.2f}"


def _format_tags(result: UtteranceResult) -> str:
    return ", ".join(filter(None, (*result.tags, result.voice)))


def _get_searchable_text(result: UtteranceResult) -> str:
    parts = (
        result.text,
        result.heard,
        result.expected,
        result.predicted,
        result.line,
        *result.tags,
    )
    return " ".join(filter(None, parts)).casefold()


def _estimate_rate(passes: Proportion) -> RateEstimate:
    value, (low, high) = estimate_pass_rate([Tally(passes.hits, passes.count)])
    return RateEstimate(value=value, low=low, high=high, calls=passes.count)


def _make_bar_chart(title: str, pass_rates: dict[str, Proportion]) -> BarChart:
    shown = list(pass_rates.items())[:_MAX_BARS]
    return BarChart(title, [Bar(name, _estimate_rate(passes)) for name, passes in shown])
