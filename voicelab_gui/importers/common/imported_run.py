"""Stores calls that were imported from another tool as a Voice Lab run."""

import hashlib
import shutil
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from voicelab_gui import __version__
from voicelab_gui.core.errors import InputError
from voicelab_gui.importers.common.base import ImportedCall
from voicelab_gui.store.run_folder import RunFolder, make_run_exists_error
from voicelab_gui.store.run_info import PlannedCall, RunInfo
from voicelab_gui.util.files import find_unused_path, slugify


class ImportedRun:
    """A run made of imported calls.

    The run's id is a hash of its calls, so importing the same calls again finds the existing run.
    """

    def __init__(self, calls: list[ImportedCall]) -> None:
        self._calls = calls
        self._name = f"{calls[0].source_tool} results"
        # The hash covers the repr of the events and scores: their class names, their fields and
        # every text in them. Changing any of these makes a repeated import duplicate the run.
        contents = sorted(
            ascii((call.scenario, call.events, call.verdict.scores)) for call in calls
        )
        self._id = hashlib.sha256("".join(contents).encode()).hexdigest()[:12]

    def is_stored_in(self, folder: Path) -> bool:
        """Return whether an earlier import stored exactly these calls in `folder`."""
        with suppress(InputError):
            info = RunFolder.open(folder).info
            return info.versions.get("imported") == self._id and info.counts is not None
        return False

    def choose_folder(self, out: Path, *, can_use_out_directly: bool) -> Path:
        """Return the folder to store the run in: `out` itself, or a folder under `out/runs`.

        `out` itself is chosen if it already holds this run, or if it is empty and
        `can_use_out_directly` is set. Raises InputError if `out` holds a different run.
        """
        if self.is_stored_in(out) or (
            can_use_out_directly and not (out.is_dir() and any(out.iterdir()))
        ):
            return out
        if (out / "run.json").exists():
            raise make_run_exists_error(out)
        name = f"{slugify(self._name)}-{self._id}"
        return find_unused_path(
            out / "runs", name, is_taken=lambda path: path.exists() and not self.is_stored_in(path)
        )

    def store(self, folder: Path, undo: ExitStack) -> None:
        """Write the imported run to `folder`.

        Callbacks that delete the run are pushed onto `undo`, so that a failed import can be rolled
        back.
        """
        repeats: Counter[str] = Counter()
        planned_calls = []
        metrics_by_scenario = {}
        for number, call in enumerate(self._calls, 1):
            repeats[call.scenario] += 1
            metrics_by_scenario[call.scenario] = [{"name": name} for name in call.verdict.scores]
            planned_calls.append(
                PlannedCall(
                    id=f"{slugify(call.scenario, 32)}-{number}",
                    scenario=call.scenario,
                    agent="assistant",
                    repeat=repeats[call.scenario],
                )
            )
        scenarios = [
            {"name": name, "metrics": metrics} for name, metrics in metrics_by_scenario.items()
        ]
        info = RunInfo(
            name=self._name,
            mode="text",
            started=min(call.started_at for call in self._calls),
            seed=0,
            versions={"voicelab": __version__, "imported": self._id},
            suite={"name": self._name, "scenarios": scenarios},
            calls=planned_calls,
        )
        run = RunFolder.create(folder, info)
        undo.callback((folder / "run.json").unlink)
        undo.callback(shutil.rmtree, folder / "calls")
        for planned, call in zip(planned_calls, self._calls, strict=True):
            with run.call_folder(planned.id).open_event_log() as append:
                for event in call.events:
                    append(event)
            run.call_folder(planned.id).save_verdict(call.verdict)
        run.finish(None)
