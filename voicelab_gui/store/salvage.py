"""Reconstructs a run from the folders of its calls when its run.json is lost."""

import json
import re
from datetime import datetime
from pathlib import Path

from voicelab_gui.store.run_folder import NO_PLAN_MESSAGE, RunFolder
from voicelab_gui.store.run_info import PlannedCall, RunInfo

_CALL_ID = re.compile(r"(.+)-[0-9a-f]{10}-(\d+)")


class _SalvagedRun(RunFolder):
    """A read-only run that was reconstructed without its run.json."""

    is_read_only = True
    has_plan = False

    def problems(self) -> list[str]:
        return [
            "run.json is missing or cut off, so calls are named after their "
            f"folders, and their settings are not known. {NO_PLAN_MESSAGE}"
        ]


def salvage_run(path: Path) -> RunFolder | None:
    """Reconstruct a run whose run.json is missing or cut off.

    Returns None if the folder has no calls. Also returns None if run.json is valid JSON, because
    the file is then not damaged, and may have been written by a newer version of Voice Lab.
    """
    try:
        json.loads((path / "run.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        folders = sorted(log.parent for log in path.glob("calls/*/events.jsonl"))
    else:
        return None
    calls = [
        PlannedCall(id=folder.name, scenario=match[1], agent="unknown", repeat=int(match[2]))
        for folder in folders
        if (match := _CALL_ID.fullmatch(folder.name)) and re.fullmatch(r"[\w-]+", folder.name)
    ]
    if not calls:
        return None
    info = RunInfo(
        name=path.name,
        mode="voice" if any(path.glob("calls/*/agent.wav")) else "text",
        started=datetime.fromtimestamp(folders[0].stat().st_mtime).astimezone(),
        seed=0,
        versions={"imported": "salvage"},
        suite={
            "name": path.name,
            "scenarios": [
                {"name": name} for name in dict.fromkeys(call.scenario for call in calls)
            ],
        },
        calls=calls,
    )
    return _SalvagedRun(path.resolve(), info)
