"""The Compare tab of Results mode, which shows whether one agent or run is better than another."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QTabWidget, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.reports.comparison import compare_runs
from voicelab_gui.reports.comparison_text import format_comparison_lines
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.reports.settings_diff import SettingChange, diff_settings
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.live.transcript_view import TranscriptView
from voicelab_gui.ui.tasks import TaskRunner
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    ScrollPage,
    column,
    empty_state,
    frame,
    icon_label,
    label,
    link_button,
    make_selectable,
    row,
)
from voicelab_gui.ui.widgets.lazy import LazyWidget
from voicelab_gui.ui.widgets.tables import TableCell, make_static_table
from voicelab_gui.util.threads import run_in_thread

_LABEL_ROLE_BY_TONE = {"pass": "good", "fail": "error", "warning": "warning", "": ""}
_MAX_DETAIL_LINES = 60
_CallPair = tuple[str, PlannedCall, PlannedCall]
"""A title, a call from side A, and the matching call from side B."""


class ComparePage(QWidget):
    """Compares two agents or runs: the verdict, changed settings, and calls side by side."""

    call_requested = Signal(Path, str)
    """Emitted with a run's folder and the id of the call to open."""

    def __init__(
        self,
        entries: Sequence[AgentSummary],
        titles: Sequence[str],
        baseline: Path | None,
        get_run_folder: Callable[[Path], RunFolder],
        tasks: TaskRunner,
    ) -> None:
        """Create the page. Each item of `entries` is one agent's results in one run.

        `entries` must be newest first, and `titles` must hold a display name for each entry.
        """
        super().__init__()
        self._entries = entries
        self._get_run_folder = get_run_folder
        self._tasks = tasks
        self.before_picker = ComboBox("A: the reference to compare against")
        self.after_picker = ComboBox("B: the agent or run to compare with A")
        for picker in (self.before_picker, self.after_picker):
            picker.setToolTip(picker.accessibleName())
            picker.addItems(titles)
            picker.view().setMinimumWidth(560)
            picker.activated.connect(self._compare)
        before_index, after_index = _choose_default_pair(entries, baseline)
        self.before_picker.setCurrentIndex(before_index)
        self.after_picker.setCurrentIndex(after_index)
        self._make_body: Callable[[], QWidget] = QWidget
        self._body = LazyWidget(lambda: self._make_body())
        picker_row = row(
            label("A", "heading"),
            self.before_picker,
            label("  B", "heading"),
            self.after_picker,
            margin=8,
        )
        for number in (1, 3):
            picker_row.setStretch(number, 1)
        self.setLayout(column(picker_row, self._body, spacing=0))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self._comparison_task: asyncio.Task[None] | None = None
        self._compare()

    def choose(self, a: AgentSummary, b: AgentSummary) -> None:
        """Compare `a` with `b`, each of which is one agent's results in one run."""
        for picker, entry in ((self.before_picker, a), (self.after_picker, b)):
            picker.setCurrentIndex(self._entries.index(entry))
        self._compare()

    def _compare(self) -> None:
        self._tasks.cancel(self._comparison_task)
        self._set_body(partial(empty_state, "Comparing…", ""))
        a, b = (
            self._entries[picker.currentIndex()]
            for picker in (self.before_picker, self.after_picker)
        )
        self._comparison_task = self._tasks.start(self, self._load_comparison(a, b))

    async def _load_comparison(self, a: AgentSummary, b: AgentSummary) -> None:
        def read() -> tuple[list[RunFolder], dict[str, Any], list[SettingChange], list[_CallPair]]:
            runs = [self._get_run_folder(a.run), self._get_run_folder(b.run)]
            agents = (a.system.agent, b.system.agent)
            return (
                runs,
                compare_runs(runs[0], runs[1], agents=agents),
                diff_settings(runs[0], runs[1], agents),
                _pair_calls(runs, agents),
            )

        try:
            self._set_body(partial(self._make_comparison_view, *await run_in_thread(read)))
        except InputError as error:
            self._set_body(partial(empty_state, "A and B cannot be compared", str(error)))

    def _set_body(self, make_body: Callable[[], QWidget]) -> None:
        self._make_body = make_body
        self._body.invalidate()

    def _make_comparison_view(
        self,
        runs: list[RunFolder],
        comparison: dict[str, Any],
        changes: list[SettingChange],
        pairs: list[_CallPair],
    ) -> QWidget:
        (verdict, tone), *detail_lines = format_comparison_lines(comparison)
        details = ScrollPage()
        self.tabs = QTabWidget()
        for line, line_tone in detail_lines[:_MAX_DETAIL_LINES]:
            details.add(make_selectable(label(line, _LABEL_ROLE_BY_TONE[line_tone], wrap=True)))
        details.add(
            label(
                "Settings that differ" if changes else "A and B have the same settings.",
                "heading",
            )
        )
        if changes:
            cells = [
                [TableCell(change.place), TableCell(change.before), TableCell(change.after)]
                for change in changes
            ]
            details.add(
                make_static_table(
                    "Settings that differ between A and B", ("Setting", "A", "B"), cells, (260, 280)
                )
            ).setFixedHeight(34 + 26 * min(30, len(cells)))
        self.pair_picker = ComboBox("Pair of calls to show side by side")
        self.pair_picker.addItems([title for title, _, _ in pairs])

        def make_call_cards() -> QWidget:
            calls = pairs[self.pair_picker.currentIndex()][1:]
            return frame(
                row(
                    *(self._make_call_card(*side) for side in zip("AB", runs, calls, strict=True)),
                    spacing=8,
                )
            )

        call_cards = LazyWidget(make_call_cards)
        self.pair_picker.activated.connect(call_cards.invalidate)
        self.tabs.addTab(details, "Details")
        if pairs:
            self.tabs.addTab(frame(column(self.pair_picker, call_cards, margin=8)), "Side by side")
        header = row(
            icon_label(status_icon({"warning": "error"}.get(tone, tone)), 20),
            make_selectable(label(verdict, "heading", wrap=True)),
            margin=10,
        )
        return frame(column(header, self.tabs, spacing=0))

    def _make_call_card(self, name: str, run: RunFolder, call: PlannedCall) -> QFrame:
        result = run.load_result(call)
        transcript = TranscriptView()
        transcript.add_events(result.record.events, result.record)
        outcome = result.verdict.outcome
        reason = label(
            f"{name}: {STATUS_LABELS[outcome]}. {result.verdict.reason[:200]}", wrap=True
        )
        header = row(
            icon_label(status_icon(outcome)),
            reason,
            link_button("Open call", partial(self.call_requested.emit, run.path, call.id)),
        )
        header.setStretch(1, 1)
        return frame(column(header, transcript, margin=6), "card")


def _choose_default_pair(entries: Sequence[AgentSummary], baseline: Path | None) -> tuple[int, int]:
    """Choose the two entries to compare when the tab opens, and return their indexes (A, B).

    Each entry is one agent's results in one run. B is the newest entry that has a scenario in
    common with any other entry. A is chosen from the older entries by these preferences, in order:
    it has a scenario in common with B, it is from the baseline run, and it is for B's agent.
    """
    entries_per_scenario = Counter(name for entry in entries for name in entry.scenarios)
    comparable_indexes = (
        index
        for index, entry in enumerate(entries)
        if any(entries_per_scenario[name] > 1 for name in entry.scenarios)
    )
    after_index = next(comparable_indexes, 0)
    after = entries[after_index]
    before_index = min(
        range(after_index + 1, len(entries)),
        key=lambda index: (
            entries[index].scenarios.keys().isdisjoint(after.scenarios),
            entries[index].run != baseline,
            entries[index].system.agent != after.system.agent,
        ),
    )
    return before_index, after_index


def _pair_calls(runs: list[RunFolder], agents: tuple[str, str]) -> list[_CallPair]:
    """Pair the calls of two runs by scenario and repeat. Pairs whose outcomes differ come first."""
    calls_a, calls_b = (
        {(call.scenario, call.repeat): call for call in run.info.calls if call.agent == agent}
        for run, agent in zip(runs, agents, strict=True)
    )
    changed: list[_CallPair] = []
    unchanged: list[_CallPair] = []
    for key, call_b in calls_b.items():
        if (call_a := calls_a.get(key)) is None:
            continue
        outcome_a = runs[0].load_verdict(call_a.id).outcome
        outcome_b = runs[1].load_verdict(call_b.id).outcome
        title = f"{call_b.scenario} #{call_b.repeat}: {outcome_a} in A, {outcome_b} in B"
        pairs = unchanged if outcome_a == outcome_b else changed
        pairs.append((title, call_a, call_b))
    return changed + unchanged
