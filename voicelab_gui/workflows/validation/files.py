"""Validates files and projects, including other tools' files, without running anything."""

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
    """Validate files and folders, and return the number of files read and their problems."""
    intent_files = {path: _find_intent_files(path) for path in paths}
    document_paths = [
        path
        for path in paths
        if not intent_files[path] or (path.is_dir() and find_project_files(path))
    ]
    other_tools_files = [
        path for path in document_paths if path.is_file() and not identify_project_file(path)
    ]
    problems = [
        problem
        for files in intent_files.values()
        for file in files
        for problem in _validate_intent_file(file)
    ]
    if other_tools_files:
        from voicelab_gui.importers.common.in_memory import find_import_problems, is_importable

        other_tools_files = list(filter(is_importable, other_tools_files))
        problems += [
            problem for path in other_tools_files for problem in find_import_problems(path)
        ]
    document_count, document_problems = validate_paths(
        path for path in document_paths if path not in other_tools_files
    )
    file_count = document_count + len(other_tools_files) + sum(map(len, intent_files.values()))
    return file_count, [*document_problems, *problems]


def _find_intent_files(path: Path) -> list[Path]:
    inside = (
        folder / name
        for folder, names in walk_project(path)
        if "runs" not in folder.relative_to(path).parts
        for name in names
    )
    files = inside if path.is_dir() else [path]
    return [file for file in files if looks_like_intent_set(file) or looks_like_classifier(file)]


def _validate_intent_file(path: Path) -> list[Problem]:
    try:
        if looks_like_intent_set(path):
            from voicelab_gui.intents.set_files import IntentSetFile

            return IntentSetFile(path).problems()
        from voicelab_gui.intents.classifiers.loading import load_classifier

        load_classifier(path)
    except FileError as error:
        return error.problems
    return []
