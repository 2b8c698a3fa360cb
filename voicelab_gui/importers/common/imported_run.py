"""Stores the calls that another tool held as a run."""

import hashlib
import shutil
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from voicelab_gui import __version__
from voicelab_gui.core.errors import InputError
from voicelab_gui.importers.common.base import ImportedCall
from voicelab_gui.store.run_folder import PlannedCall, RunFolder, RunInfo, make_run_exists_error
from voicelab_gui.util.files import find_unused_path, slugify


class ImportedRun:
    def __init__(self, calls: list[ImportedCall]) -> None:
        self._calls = calls
        self._name = f"{calls[0].source_tool} results"
        contents = sorted(
            ascii((call.scenario, call.events, call.verdict.scores)) for call in calls
        )
        self._mark = hashlib.sha256("".join(contents).encode()).hexdigest()[:12]

    def is_stored_in(self, folder: Path) -> bool:
        """Whether an earlier import has stored these very calls there."""
        with suppress(InputError):
            info = RunFolder.open(folder).info
            return info.versions.get("imported") == self._mark and info.counts is not None
        return False

    def choose_folder(self, out: Path, *, can_use_out_directly: bool) -> Path:
        """Raises InputError."""
        if self.is_stored_in(out) or (
            can_use_out_directly and not (out.is_dir() and any(out.iterdir()))
        ):
            return out
        if (out / "run.json").exists():
            raise make_run_exists_error(out)
        name = f"{slugify(self._name)}-{self._mark}"
        return find_unused_path(
            out / "runs", name, is_taken=lambda p: p.exists() and not self.is_stored_in(p)
        )

    def store(self, folder: Path, undo: ExitStack) -> None:
        """`undo` is told how to take it away again."""
        repeats: Counter[str] = Counter()
        planned, metrics = [], {}
        for number, call in enumerate(self._calls, 1):
            repeats[call.scenario] += 1
            metrics[call.scenario] = [{"name": name} for name in call.verdict.scores]
            planned.append(
                PlannedCall(
                    id=f"{slugify(call.scenario, 32)}-{number}",
                    scenario=call.scenario,
                    agent="assistant",
                    repeat=repeats[call.scenario],
                )
            )
        scenarios = [{"name": name, "metrics": names} for name, names in metrics.items()]
        info = RunInfo(
            name=self._name,
            mode="text",
            started=min(call.started_at for call in self._calls),
            seed=0,
            versions={"voicelab": __version__, "imported": self._mark},
            suite={"name": self._name, "scenarios": scenarios},
            calls=planned,
        )
        run = RunFolder.create(folder, info)
        undo.callback((folder / "run.json").unlink)
        undo.callback(shutil.rmtree, folder / "calls")
        for plan, call in zip(planned, self._calls, strict=True):
            with run.call_folder(plan.id).open_event_log() as append:
                for event in call.events:
                    append(event)
            run.call_folder(plan.id).save_verdict(call.verdict)
        run.finish(None)
