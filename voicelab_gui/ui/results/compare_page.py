"""Two agents or runs: the verdict, what changed, and two of their calls side by side."""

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

_ROLES = {"pass": "good", "fail": "error", "warning": "warning", "": ""}
_MOST_LINES = 60
_Pair = tuple[str, PlannedCall, PlannedCall]


class ComparePage(QWidget):
    call_requested = Signal(Path, str)

    def __init__(
        self,
        entries: Sequence[AgentSummary],
        titles: Sequence[str],
        baseline: Path | None,
        get_run_folder: Callable[[Path], RunFolder],
        tasks: TaskRunner,
    ) -> None:
        """The newest entry comes first."""
        super().__init__()
        self._entries = entries
        self._folder_of = get_run_folder
        self._tasks = tasks
        self.before_picker, self.after_picker = (
            ComboBox("A, the earlier"),
            ComboBox("B, the one to judge"),
        )
        for choice in (self.before_picker, self.after_picker):
            choice.addItems(titles)
            choice.view().setMinimumWidth(560)
            choice.activated.connect(self._compare)
        # The newest that has another to be compared with.
        held = Counter(name for entry in entries for name in entry.scenarios)
        last = next((n for n, e in enumerate(entries) if any(held[s] > 1 for s in e.scenarios)), 0)
        newest = entries[last]
        self.after_picker.setCurrentIndex(last)
        self.before_picker.setCurrentIndex(
            min(
                range(last + 1, len(entries)),
                key=lambda n: (
                    entries[n].scenarios.keys().isdisjoint(newest.scenarios),
                    entries[n].run != baseline,
                    entries[n].system.agent != newest.system.agent,
                ),
            )
        )
        self._make: Callable[[], QWidget] = QWidget
        self._body = LazyWidget(lambda: self._make())
        bar = row(
            label("A", "heading"),
            self.before_picker,
            label("  B", "heading"),
            self.after_picker,
            margin=8,
        )
        for number in (1, 3):
            bar.setStretch(number, 1)
        self.setLayout(column(bar, self._body, spacing=0))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self._comparing: asyncio.Task[None] | None = None
        self._compare()

    def choose(self, a: AgentSummary, b: AgentSummary) -> None:
        for choice, entry in ((self.before_picker, a), (self.after_picker, b)):
            choice.setCurrentIndex(self._entries.index(entry))
        self._compare()

    def _compare(self) -> None:
        self._tasks.cancel(self._comparing)
        self._show(partial(empty_state, "Comparing…", ""))
        a, b = (
            self._entries[choice.currentIndex()]
            for choice in (self.before_picker, self.after_picker)
        )
        self._comparing = self._tasks.start(self, self._read(a, b))

    async def _read(self, a: AgentSummary, b: AgentSummary) -> None:
        def read() -> tuple[list[RunFolder], dict[str, Any], list[SettingChange], list[_Pair]]:
            runs, agents = (
                [self._folder_of(a.run), self._folder_of(b.run)],
                (a.system.agent, b.system.agent),
            )
            return (
                runs,
                compare_runs(runs[0], runs[1], agents=agents),
                diff_settings(runs[0], runs[1], agents),
                _pairs(runs, agents),
            )

        try:
            self._show(partial(self._findings, *await run_in_thread(read)))
        except InputError as error:
            self._show(partial(empty_state, "These cannot be compared", str(error)))

    def _show(self, make: Callable[[], QWidget]) -> None:
        self._make = make
        self._body.invalidate()

    def _findings(
        self,
        runs: list[RunFolder],
        comparison: dict[str, Any],
        changes: list[SettingChange],
        pairs: list[_Pair],
    ) -> QWidget:
        (verdict, tone), *rest = format_comparison_lines(comparison)
        details, self.tabs = ScrollPage(), QTabWidget()
        for line, its in rest[:_MOST_LINES]:
            details.add(make_selectable(label(line, _ROLES[its], wrap=True)))
        details.add(
            label(
                "What changed in the settings" if changes else "Their settings are the same.",
                "heading",
            )
        )
        if changes:
            cells = [
                [TableCell(each.place), TableCell(each.before), TableCell(each.after)]
                for each in changes
            ]
            details.add(
                make_static_table("Changes", ("Setting", "A", "B"), cells, (260, 280))
            ).setFixedHeight(34 + 26 * min(30, len(cells)))
        self.pair_picker = ComboBox("Calls to show")
        self.pair_picker.addItems([title for title, _, _ in pairs])

        def side_by_side() -> QWidget:
            calls = pairs[self.pair_picker.currentIndex()][1:]
            return frame(
                row(*(self._side(*each) for each in zip("AB", runs, calls, strict=True)), spacing=8)
            )

        both = LazyWidget(side_by_side)
        self.pair_picker.activated.connect(both.invalidate)
        self.tabs.addTab(details, "Details")
        if pairs:
            self.tabs.addTab(frame(column(self.pair_picker, both, margin=8)), "Side by side")
        head = row(
            icon_label(status_icon({"warning": "error"}.get(tone, tone)), 20),
            make_selectable(label(verdict, "heading", wrap=True)),
            margin=10,
        )
        return frame(column(head, self.tabs, spacing=0))

    def _side(self, name: str, run: RunFolder, call: PlannedCall) -> QFrame:
        result, transcript = run.load_result(call), TranscriptView()
        transcript.add_events(result.record.events, result.record)
        outcome = result.verdict.outcome
        reason = label(
            f"{name}: {STATUS_LABELS[outcome]}. {result.verdict.reason[:200]}", wrap=True
        )
        head = row(
            icon_label(status_icon(outcome)),
            reason,
            link_button("Open", partial(self.call_requested.emit, run.path, call.id)),
        )
        head.setStretch(1, 1)
        return frame(column(head, transcript, margin=6), "card")


def _pairs(runs: list[RunFolder], agents: tuple[str, str]) -> list[_Pair]:
    """The same scenario and repeat in each. Those that came out differently are first."""
    old, new = (
        {(call.scenario, call.repeat): call for call in run.info.calls if call.agent == agent}
        for run, agent in zip(runs, agents, strict=True)
    )
    found = []
    for key in (key for key in new if key in old):
        was, now = (
            runs[0].load_verdict(old[key].id).outcome,
            runs[1].load_verdict(new[key].id).outcome,
        )
        found.append((was == now, (f"{key[0]} #{key[1]}: {was}, then {now}", old[key], new[key])))
    return [pair for _, pair in sorted(found, key=lambda each: each[0])]
