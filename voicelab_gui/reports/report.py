"""Gathers the data that the HTML, Markdown and CSV reports are made from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from voicelab_gui.core.errors import InputError
from voicelab_gui.reports.comparison import DEFAULT_MARGIN, compare_runs
from voicelab_gui.reports.multi_run import MultiRunSummary
from voicelab_gui.reports.run_digest import AgentSummary, RunHeader, digest_run
from voicelab_gui.reports.run_overview import RunOverview, build_run_overview
from voicelab_gui.reports.settings_diff import SettingChange, diff_settings
from voicelab_gui.store.index import IndexRow
from voicelab_gui.store.run_folder import RunFolder


@dataclass(frozen=True)
class ReportSection:
    """The section of a report that covers one run."""

    run: RunFolder
    head: RunHeader
    entries: list[AgentSummary]
    rows: list[IndexRow]

    @cached_property
    def overview(self) -> RunOverview:
        return build_run_overview(self.rows)


class Report:
    """The data for a report on one or more runs, which is computed when it is first needed.

    With a baseline, the last run is compared with it. Otherwise, if there are exactly two runs, the
    second is compared with the first.
    """

    def __init__(
        self,
        runs: Sequence[RunFolder],
        baseline: RunFolder | None = None,
        margin: float = DEFAULT_MARGIN,
        *,
        strict: bool = False,
    ) -> None:
        """Prepare a report. With `strict`, a metric that applied to no call shows as an error."""
        self.runs = list(runs)
        self.baseline = baseline
        self.strict = strict
        self._margin = margin
        self._pair: list[RunFolder] = []
        if baseline:
            self._pair = [baseline, runs[-1]]
        elif len(runs) == 2:
            self._pair = self.runs

    @cached_property
    def sections(self) -> list[ReportSection]:
        digests = ((run, *digest_run(run)) for run in self.runs)
        return [
            ReportSection(run, head, entries, [row for row, _ in rows])
            for run, head, entries, rows in digests
        ]

    @cached_property
    def multi_run(self) -> MultiRunSummary:
        return MultiRunSummary([entry for section in self.sections for entry in section.entries])

    @cached_property
    def comparison(self) -> dict[str, Any] | None:
        """The result of `compare_runs`, or None if the report has no pair of comparable runs."""
        with suppress(InputError):
            return compare_runs(self._pair[0], self._pair[1], self._margin) if self._pair else None
        return None

    @cached_property
    def changes(self) -> list[SettingChange]:
        """The settings that differ between the two runs that are compared."""
        return diff_settings(self._pair[0], self._pair[1]) if self.comparison else []
