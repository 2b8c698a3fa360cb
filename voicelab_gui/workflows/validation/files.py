"""Checks files and projects, other tools' files among them. Runs nothing."""

from collections.abc import Sequence
from pathlib import Path

from voicelab_gui.config.loading.project_scanner import (
    find_project_files,
    identify_project_file,
    validate_paths,
    walk_project,
)
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.intents.file_detection import looks_like_classifier, looks_like_intent_set
from voicelab_gui.util.garbage_collection import pause_garbage_collection


@pause_garbage_collection()
def validate_files(paths: Sequence[Path]) -> tuple[int, list[Problem]]:
    """How many files were read, and their problems."""
    intents = {path: _intent_files(path) for path in paths}
    own = [
        path for path in paths if not intents[path] or (path.is_dir() and find_project_files(path))
    ]
    foreign = [path for path in own if path.is_file() and not identify_project_file(path)]
    problems = [
        each for files in intents.values() for file in files for each in _intent_problems(file)
    ]
    if foreign:
        from voicelab_gui.importers.common.in_memory import find_import_problems, is_importable

        foreign = list(filter(is_importable, foreign))
        problems += [each for path in foreign for each in find_import_problems(path)]
    files, ours = validate_paths(path for path in own if path not in foreign)
    return files + len(foreign) + sum(map(len, intents.values())), [*ours, *problems]


def _intent_files(path: Path) -> list[Path]:
    inside = (
        here / name
        for here, names in walk_project(path)
        if "runs" not in here.relative_to(path).parts
        for name in names
    )
    files = inside if path.is_dir() else [path]
    return [file for file in files if looks_like_intent_set(file) or looks_like_classifier(file)]


def _intent_problems(path: Path) -> list[Problem]:
    try:
        if looks_like_intent_set(path):
            from voicelab_gui.intents.set_files import IntentSetFile

            return IntentSetFile(path).problems()
        from voicelab_gui.intents.classifiers.loading import load_classifier

        load_classifier(path)
    except FileError as error:
        return error.problems
    return []
