"""From a word on the command line, or a file, to a classifier."""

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


@dataclass(frozen=True)
class _Beside:
    """Finds the files that a classifier's own file names."""

    folder: Path

    def resolve_path(self, name: str) -> Path | None:
        path = (self.folder / name.replace("\\", "/")).resolve()
        return path if path.is_file() else None


def validate_classifier(
    data: Any, folder: Path
) -> tuple[Classifier | None, list[ClassifierProblem]]:
    """Runs none of the user's code."""
    kind = str(data.get("type", "")).strip().lower() if isinstance(data, dict) else ""
    if kind not in CLASSIFIER_TYPES:
        return None, [
            (
                ("type",),
                "This is not a type of classifier.",
                suggest_closest(kind, CLASSIFIER_TYPES),
            )
        ]
    try:
        made = CLASSIFIER_TYPES[kind].model_validate(data, context=_Beside(folder))
    except ValidationError as error:
        return None, list(explain_validation_error(error))
    faults = [
        ((*place, *each.place), each.message, each.fix)
        for place, part in made.iter_inline_models(data)
        for each in part.find_problems()
    ]
    return None if faults else made, faults


def load_classifier(path: Path) -> Classifier:
    """Raises FileError."""
    file = read_data_file(path)
    data = {"name": path.stem} | file.data if isinstance(file.data, dict) else file.data
    made, faults = validate_classifier(data, path.parent)
    if not made:
        raise FileError([file.make_problem(*fault) for fault in faults])
    return made


def choose_classifier(
    word: str, *, model: str | None = None, examples: Path | None = None
) -> Classifier:
    """Raises InputError."""
    data: dict[str, Any]
    if (kind := word.strip().lower()) in ("rule", "llm", "local", "rasa"):
        if kind == "local" and not examples:
            raise InputError("The local classifier learns from examples. Give --examples FILE.")
        data = {"type": kind, "name": kind}
        data |= {"model": {"model": model}} if model and kind == "llm" else {}
        data |= {"examples": str(examples)} if kind == "local" else {}
    elif re.match(r"https?://", kind):
        data = {
            "type": "rasa" if kind.rstrip("/").endswith("/model/parse") else "http",
            "url": word,
        }
        data["name"] = data["type"]
    elif code := re.fullmatch(r"(.+\.py)(?::(\w+))?", word):
        data = {"type": "python", "source": code[1], "function": code[2] or "classify"}
        data["name"] = Path(code[1]).stem
    elif Path(word).is_file():
        if model or examples:
            raise InputError(f"{word} has its own settings. Leave out --model and --examples.")
        return load_classifier(Path(word))
    else:
        raise InputError(
            f'There is no classifier "{word}". Give rule, llm, local, rasa, an address, '
            "a Python file or a classifier's file."
        )
    if model and data["type"] != "llm":
        raise InputError("--model is for --classifier llm.")
    if examples and data["type"] != "local":
        raise InputError("--examples is for --classifier local.")
    made, faults = validate_classifier(data, Path.cwd())
    if not made:
        raise InputError(f"--classifier: {faults[0][1]} {faults[0][2]}")
    return made


def find_classifiers(folder: Path) -> list[Path]:
    files = (here / name for here, names in walk_project(folder) for name in names)
    return list(filter(looks_like_classifier, files))
