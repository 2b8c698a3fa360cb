"""What every form of report is made from."""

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
    run: RunFolder
    head: RunHeader
    entries: list[AgentSummary]
    rows: list[IndexRow]

    @cached_property
    def overview(self) -> RunOverview:
        return build_run_overview(self.rows)


class Report:
    """Two runs are compared, the second against the first."""

    def __init__(
        self,
        runs: Sequence[RunFolder],
        baseline: RunFolder | None = None,
        margin: float = DEFAULT_MARGIN,
        *,
        strict: bool = False,
    ) -> None:
        """With `strict`, a check that applied in no call is shown as an error."""
        self.runs, self.baseline, self._margin, self.strict = list(runs), baseline, margin, strict
        self._pair = [baseline, runs[-1]] if baseline else self.runs if len(runs) == 2 else []

    @cached_property
    def sections(self) -> list[ReportSection]:
        digests = ((run, *digest_run(run)) for run in self.runs)
        return [
            ReportSection(run, head, entries, [row for row, _ in rows])
            for run, head, entries, rows in digests
        ]

    @cached_property
    def multi_run(self) -> MultiRunSummary:
        return MultiRunSummary([entry for part in self.sections for entry in part.entries])

    @cached_property
    def comparison(self) -> dict[str, Any] | None:
        with suppress(InputError):
            return compare_runs(self._pair[0], self._pair[1], self._margin) if self._pair else None
        return None

    @cached_property
    def changes(self) -> list[SettingChange]:
        return diff_settings(self._pair[0], self._pair[1]) if self.comparison else []
