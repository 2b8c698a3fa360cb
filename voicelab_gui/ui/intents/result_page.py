"""One run of a test set: its score, each utterance, and where the classifier is weakest."""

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

_MOST_BARS = 12
_OUTCOME_FILTERS: list[tuple[str, Sequence[str]]] = [
    ("All outcomes", INTENT_OUTCOMES),
    ("All misses", ("fail", "ambiguous")),
    *((outcome, (outcome,)) for outcome in INTENT_OUTCOMES),
]
"""The title of each entry in the outcome filter, and the outcomes that the entry shows."""


class _SaveChoice(Enum):
    """What to save of a result. Each value is the suggested file name."""

    SCORE = "robustness-score.md"
    UTTERANCES = "utterances.csv"


class IntentResultPage(QWidget):
    def __init__(
        self,
        workspace: Workspace,
        log: Path,
        entry: EvidenceEntry,
        results: list[UtteranceResult],
        score: RobustnessScore,
    ) -> None:
        super().__init__()
        self._workspace, self._log, self._entry = workspace, log, entry
        self.results, self.visible_results, self.score = results, results, score
        value = score.value
        cards = [
            stat_card(
                "No score" if value is None else f"{value:.1f}  {get_letter_grade(value)}",
                "Score and grade",
            )
        ]
        for name, part in score.parts.items():
            counts = f"{part.hits:,} of {part.count:,}" if part.count else "left out"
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
        head = row(
            title, button("Save…", workspace.tasks.make_callback(self, self._save), "export")
        )
        head.setStretch(0, 1)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._utterances(), "Utterances")
        add_lazy_tab(self.tabs, "What to do", self._weakest)
        add_lazy_tab(self.tabs, "Confusion", self._confusion)
        if score.line_conditions:
            add_lazy_tab(self.tabs, "Real noise", self._lines)
        top = column(head, make_grid(cards, len(cards), spacing=8), margin=10, spacing=8)
        self.setLayout(column(top, self.tabs, spacing=0))

    def _utterances(self) -> QWidget:
        self.search, self.outcome = (
            search_field("Search words, intents and tags"),
            ComboBox("Outcome"),
        )
        self.outcome.addItems([title for title, _ in _OUTCOME_FILTERS])
        self.outcome.setMinimumWidth(140)
        self.search.textChanged.connect(self._narrow)
        self.outcome.currentIndexChanged.connect(self._narrow)
        is_spoken = bool(self.score.line_conditions)
        self._columns = _list_columns(is_spoken=is_spoken)
        titles = [table_column.title for table_column in self._columns]
        widths = [table_column.width for table_column in self._columns]
        self.model = ReadOnlyTableModel(titles, len(self.results), self._cell)
        self.table = make_table_view("Utterances", self.model, widths)
        self.table.clicked.connect(self._play)
        self.table.activated.connect(self._play)
        hint = [label("Click a spoken miss to hear it", "muted")] if is_spoken else []
        return frame(column(row(self.search, self.outcome, *hint, margin=8), self.table, spacing=0))

    def _narrow(self) -> None:
        text = self.search.text().casefold().strip()
        _, wanted = _OUTCOME_FILTERS[self.outcome.currentIndex()]
        self.visible_results = [
            r for r in self.results if r.outcome in wanted and (not text or text in _words_of(r))
        ]
        self.model.reset(len(self.visible_results))

    def _cell(self, number: int, column: int) -> TableCell:
        return self._columns[column].make_cell(self.visible_results[number])

    def _play(self, index: QModelIndex) -> None:
        async def play(path: Path) -> None:
            if not path.is_file():
                raise InputError(f"{path} is no longer there.")
            await run_in_thread(
                partial(devices.play, decode_audio(path), self._workspace.settings.output_device)
            )

        if name := self.visible_results[index.row()].audio:
            self._workspace.tasks.start(self, play(self._log.parent / name))

    def _weakest(self) -> QWidget:
        page = ScrollPage(spacing=8)
        for each in self.score.advice() or ["Nothing stands out."]:
            page.add(label(f"•  {each}", wrap=True))
        charts = (
            _bars("Weakest intents", self.score.intents),
            _bars("Weakest tags", self.score.tags),
        )
        page.add(make_grid([make_chart_card(each) for each in charts if each.bars], 1))
        return page

    def _confusion(self) -> QWidget:
        """The most confused come first, so that they are in view."""
        counts, wrong = self.score.confusion, Counter[str]()
        for (expected, taken), count in counts.items():
            wrong[taken] += count * (taken != expected)
        rows = list(self.score.intents)
        given = list(
            dict.fromkeys((AMBIGUOUS, *(n for n, count in wrong.most_common() if count), *rows))
        )

        def cell(number: int, column: int) -> TableCell:
            if not column:
                return TableCell(rows[number])
            name = given[column - 1]
            status = "pass" if name == rows[number] else AMBIGUOUS if name == AMBIGUOUS else "fail"
            count = counts[rows[number], name]
            return TableCell(f"{count:,}", status) if count else TableCell("")

        model = ReadOnlyTableModel(("Expected ↓   Given →", *given), len(rows), cell)
        return make_table_view("Confusion matrix", model, (210, 130), stretch=False)

    def _lines(self) -> QWidget:
        page, lines, blames = (
            ScrollPage(spacing=8),
            self.score.line_conditions,
            self.score.misses_by_cause,
        )
        points = [
            PlotPoint(snr, found.value, name, 0, interval=(found.low, found.high))
            for (name, snr), share in lines.items()
            if snr is not None and (found := _estimate(share))
        ]
        whose = " and ".join(
            f"{blames[who]:,} were the {who}'s" for who in ("recogniser", "classifier")
        )
        page.add(label(f"Of the spoken misses, {whose}.", wrap=True))
        plot = Plot("Accuracy against signal to noise", "dB", "db", points, "No line had noise.")
        bars = _bars("By line", {name: share for (name, _), share in lines.items()})
        page.add(make_grid([make_chart_card(plot), make_chart_card(bars)], 2))
        return page

    async def _save(self) -> None:
        choices = {
            _SaveChoice.SCORE: "The score, as Markdown",
            _SaveChoice.UTTERANCES: "These utterances, as CSV",
        }
        choice = await dialogs.ask_choice(self, "What should be saved?", choices)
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
    """Return the columns of the utterance table. A run as speech has three more columns."""
    columns: list[TableColumn[UtteranceResult]] = [
        TableColumn(
            "Outcome", 110, lambda result: TableCell(result.outcome.capitalize(), result.outcome)
        ),
        _make_text_column("Said", 220 if is_spoken else 270, lambda result: result.text),
    ]
    if is_spoken:
        columns += [
            _make_text_column("Heard", 220, lambda result: result.heard),
            _make_text_column("Line", 120, lambda result: result.line or "as text"),
            _make_text_column("Whose miss", 95, lambda result: result.blame),
        ]
    return [
        *columns,
        _make_text_column("Expected", 120, lambda result: result.expected),
        _make_text_column("Given", 120, lambda result: result.predicted),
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


def _words_of(result: UtteranceResult) -> str:
    parts = (
        result.text,
        result.heard,
        result.expected,
        result.predicted,
        result.line,
        *result.tags,
    )
    return " ".join(filter(None, parts)).casefold()


def _estimate(share: Proportion) -> RateEstimate:
    value, (low, high) = estimate_pass_rate([Tally(share.hits, share.count)])
    return RateEstimate(value=value, low=low, high=high, calls=share.count)


def _bars(title: str, shares: dict[str, Proportion]) -> BarChart:
    return BarChart(
        title, [Bar(name, _estimate(each)) for name, each in list(shares.items())[:_MOST_BARS]]
    )
