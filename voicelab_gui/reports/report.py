"""What every form of report is made from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from voicelab_gui.core.errors import InputError
from voicelab_gui.reports.across import Across
from voicelab_gui.reports.changes import Change, changed_settings
from voicelab_gui.reports.comparison import USUAL_MARGIN, compare_runs
from voicelab_gui.reports.digest import Entry, Head, digest
from voicelab_gui.reports.overview import Overview, overview
from voicelab_gui.store.index import Row
from voicelab_gui.store.runs import RunFolder


@dataclass(frozen=True)
class Part:
    run: RunFolder
    head: Head
    entries: list[Entry]
    rows: list[Row]

    @cached_property
    def overview(self) -> Overview:
        return overview(self.rows)


class Report:
    """Two runs are compared, the second against the first."""

    def __init__(
        self,
        runs: Sequence[RunFolder],
        baseline: RunFolder | None = None,
        margin: float = USUAL_MARGIN,
        *,
        strict: bool = False,
    ) -> None:
        """With `strict`, a check that applied in no call is shown as an error."""
        self.runs, self.baseline, self._margin, self.strict = list(runs), baseline, margin, strict
        self._pair = [baseline, runs[-1]] if baseline else self.runs if len(runs) == 2 else []

    @cached_property
    def parts(self) -> list[Part]:
        digests = ((run, *digest(run)) for run in self.runs)
        return [
            Part(run, head, entries, [row for row, _ in rows])
            for run, head, entries, rows in digests
        ]

    @cached_property
    def across(self) -> Across:
        return Across([entry for part in self.parts for entry in part.entries])

    @cached_property
    def comparison(self) -> dict[str, Any] | None:
        with suppress(InputError):
            return compare_runs(self._pair[0], self._pair[1], self._margin) if self._pair else None
        return None

    @cached_property
    def changes(self) -> list[Change]:
        return changed_settings(self._pair[0], self._pair[1]) if self.comparison else []
