"""Checks files and projects, other tools' files among them. Runs nothing."""

from collections.abc import Sequence
from pathlib import Path

from voicelab_gui.config.project import recognise, validate_paths
from voicelab_gui.core.problems import Problem


def validate_any(paths: Sequence[Path]) -> tuple[int, list[Problem]]:
    """How many files were read, and their problems."""
    strangers = [path for path in paths if path.is_file() and not recognise(path)]
    if not strangers:
        return validate_paths(paths)
    from voicelab_gui.importers.direct import foreign_problems, is_foreign

    foreign = [path for path in strangers if is_foreign(path)]
    files, problems = validate_paths(path for path in paths if path not in foreign)
    return files + len(foreign), [
        *problems,
        *(p for path in foreign for p in foreign_problems(path)),
    ]
