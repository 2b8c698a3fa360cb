"""Builds the information that a run stores about itself, so that it can be reproduced."""

import platform
import subprocess
from contextlib import suppress
from datetime import datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from voicelab_gui import __version__
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.store.run_info import PlannedCall, RunInfo


def describe_run(suite: Suite, plans: list[CallPlan], seed: int, suite_folder: Path) -> RunInfo:
    """Return the contents of `run.json` for a new run.

    The git commit is read from `suite_folder`, which is the folder that holds the suite's file.
    """
    versions = {"voicelab": __version__, "python": platform.python_version()}
    for package in ("litellm", "xllamacpp", "faster-whisper", "piper-tts"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return RunInfo(
        name=suite.name,
        mode=suite.mode,
        started=datetime.now().astimezone(),
        seed=seed,
        versions=versions,
        git_commit=_read_git_commit(suite_folder),
        suite=to_inline_json(suite, Path.as_posix),
        calls=[
            PlannedCall(
                id=plan.id,
                scenario=plan.scenario.name,
                agent=plan.agent.name,
                repeat=plan.repeat,
                axes=dict(plan.axes),
            )
            for plan in plans
        ],
    )


def _read_git_commit(folder: Path) -> str | None:
    try:
        return subprocess.check_output(
            ["git", "rev-parse", "HEAD"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=5,
        ).strip()
    except (OSError, subprocess.SubprocessError):
        return None
