"""Creates a classifier from a classifier file or from the value of `--classifier`."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.intents.classifiers.base import Classifier
from voicelab_gui.intents.classifiers.http import HttpClassifier, RasaClassifier
from voicelab_gui.intents.classifiers.llm import ModelClassifier
from voicelab_gui.intents.classifiers.local import LocalClassifier
from voicelab_gui.intents.classifiers.python import PythonClassifier
from voicelab_gui.intents.classifiers.rule import RuleClassifier
from voicelab_gui.intents.file_detection import looks_like_classifier
from voicelab_gui.util.text import suggest_closest

CLASSIFIER_TYPES: dict[str, type[Classifier]] = {
    "rule": RuleClassifier,
    "local": LocalClassifier,
    "llm": ModelClassifier,
    "rasa": RasaClassifier,
    "http": HttpClassifier,
    "python": PythonClassifier,
}
ClassifierProblem = tuple[KeyPath, str, str]
"""The place, the message and the fix of a problem in a classifier's settings."""


@dataclass(frozen=True)
class _PathResolver:
    """Resolves the file paths in a classifier's settings, relative to a folder."""

    folder: Path

    def resolve_path(self, name: str) -> Path | None:
        path = (self.folder / name.replace("\\", "/")).resolve()
        return path if path.is_file() else None


def validate_classifier(
    data: Any, folder: Path
) -> tuple[Classifier | None, list[ClassifierProblem]]:
    """Validate a classifier's settings, and return the classifier and any problems.

    The classifier is None if there are problems. Paths in the settings are relative to `folder`.
    None of the user's code is run.
    """
    kind = str(data.get("type", "")).strip().lower() if isinstance(data, dict) else ""
    if kind not in CLASSIFIER_TYPES:
        fix = suggest_closest(kind, CLASSIFIER_TYPES)
        return None, [(("type",), "This is not a type of classifier.", fix)]
    try:
        classifier = CLASSIFIER_TYPES[kind].model_validate(data, context=_PathResolver(folder))
    except ValidationError as error:
        return None, list(explain_validation_error(error))
    problems = [
        ((*place, *problem.place), problem.message, problem.fix)
        for place, model in classifier.iter_inline_models(data)
        for problem in model.find_problems()
    ]
    return None if problems else classifier, problems


def load_classifier(path: Path) -> Classifier:
    """Load a classifier from its JSON or YAML file. Raises FileError if the file has problems."""
    file = read_data_file(path)
    data = {"name": path.stem} | file.data if isinstance(file.data, dict) else file.data
    classifier, problems = validate_classifier(data, path.parent)
    if not classifier:
        raise FileError([file.make_problem(*problem) for problem in problems])
    return classifier


def choose_classifier(
    choice: str, *, model: str | None = None, examples: Path | None = None
) -> Classifier:
    """Return the classifier that the options `--classifier`, `--model` and `--examples` describe.

    `choice` is a type name, a URL, `FILE.py[:FUNCTION]` or the path of a classifier file. Raises
    InputError if the choice is unknown, or if an option does not apply to it.
    """
    data: dict[str, Any]
    normalised = choice.strip().lower()
    if normalised in ("rule", "llm", "local", "rasa"):
        data = {"type": normalised, "name": normalised}
        if normalised == "llm" and model:
            data["model"] = {"model": model}
        if normalised == "local":
            if not examples:
                raise InputError(
                    "No example utterances were given for the local classifier to learn from. "
                    "Pass a file of utterances and their intents with --examples FILE."
                )
            data["examples"] = str(examples)
    elif re.match(r"https?://", normalised):
        kind = "rasa" if normalised.rstrip("/").endswith("/model/parse") else "http"
        data = {"type": kind, "url": choice, "name": kind}
    elif match := re.fullmatch(r"(.+\.py)(?::(\w+))?", choice):
        data = {"type": "python", "source": match[1], "function": match[2] or "classify"}
        data["name"] = Path(match[1]).stem
    elif Path(choice).is_file():
        if model or examples:
            raise InputError(
                f"{choice} already contains the classifier's settings. "
                "Leave out --model and --examples."
            )
        return load_classifier(Path(choice))
    else:
        raise InputError(
            f'There is no classifier "{choice}". Use rule, llm, local, rasa, a URL, '
            "a Python file or a classifier file."
        )
    if model and data["type"] != "llm":
        raise InputError("--model can only be used with --classifier llm.")
    if examples and data["type"] != "local":
        raise InputError("--examples can only be used with --classifier local.")
    classifier, problems = validate_classifier(data, Path.cwd())
    if not classifier:
        _, message, fix = problems[0]
        raise InputError(f"--classifier: {message} {fix}")
    return classifier


def find_classifiers(folder: Path) -> list[Path]:
    """Return the classifier files in a project folder and its subfolders."""
    files = (directory / name for directory, names in walk_project(folder) for name in names)
    return list(filter(looks_like_classifier, files))
