"""The options and arguments that several commands share, and functions that validate them."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from typer import Argument, Option

from voicelab_gui.core.errors import InputError

Model = TypeVar("Model")

INTENTS_HELP_PANEL = "Intent test sets"

JsonOption = Annotated[
    bool, Option("--json", help="Print the result as one JSON document on standard output.")
]

# These options choose a run, and decide its exit status.

RunArgument = Annotated[
    Path,
    Argument(
        metavar="RUN",
        help="Read the run in this folder. It may also be a results folder of EVA, a separate "
        "voice agent benchmark.",
    ),
]
DatasetOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Read each call's expected result from this dataset file. This applies only to "
        "results from EVA, a separate voice agent benchmark.",
    ),
]
RunFolderOption = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="Store the run in this folder. The default is a new folder in ./runs."
    ),
]
BaselineOption = Annotated[
    Path | None,
    Option(
        metavar="RUN",
        help="Compare the results with this earlier run. The exit status then depends on whether "
        "the results got worse, and not on whether every call passed.",
    ),
]
MarginOption = Annotated[
    float,
    Option(
        min=0.001,
        max=1,
        help="Set the largest difference in pass rate at which two runs still count as the same. "
        "For example, 0.1 means 10 percentage points. If the runs have too few calls to rule "
        "out a larger difference, the comparison is inconclusive.",
    ),
]
FailOnOption = Annotated[
    Literal["worse", "inconclusive"] | None,
    Option(
        case_sensitive=False,
        help="Choose which results of a comparison fail the command. By default, both `worse` "
        "(exit status 1) and `inconclusive` (exit status 3) do. With `--fail-on worse`, an "
        "inconclusive comparison exits with 0, unless calls could not be judged, which still "
        "gives status 3.",
    ),
]
StrictOption = Annotated[
    bool,
    Option(
        "--strict",
        help="Exit with an error if a metric was never scored because it did not apply to any "
        "call.",
    ),
]

# These options ask for reports.

HtmlOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write a report as a single HTML file that works offline."),
]
JunitOption = Annotated[Path | None, Option(metavar="FILE", help="Write a JUnit XML report.")]
MarkdownOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write a Markdown summary, for example for a pull request."),
]
AudioOption = Annotated[
    bool, Option("--audio", help="Include the calls' audio in the HTML report.")
]

# These options are for intent test sets.

ClassifierOption = Annotated[
    str | None,
    Option(
        "--classifier",
        metavar="WHICH",
        help="Choose the intent classifier to test. Give a built-in type: `rule` (keyword "
        "rules, the default), `llm` (a language model), `local` (learns from --examples) "
        "or `rasa` (a Rasa server). For your own classifier, give a URL, "
        "FILE.py[:FUNCTION] or a settings file.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
ModelOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="With `--classifier llm`, classify the utterances with this language model.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
ExamplesOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="With `--classifier local`, train the classifier on the utterances in this test set.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
LogOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Use this evidence log, the file that records each run of an intent test set. "
        "The default is runs/evidence.log.jsonl.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
NoteOption = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="Save this note with the run's results, for example to say what you changed.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
MinScoreOption = Annotated[
    float | None,
    Option(
        min=0,
        max=100,
        help="Require the classifier to reach this score, from 0 to 100. If it does, "
        "misclassified utterances do not fail the command.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]


def require_folder(folder: Path) -> None:
    """Raise InputError unless `folder` is an existing folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder of a project.")


def require_baseline(fail_on: str | None, baseline: Path | None) -> None:
    """Raise InputError if `--fail-on` was given without `--baseline`."""
    if fail_on and not baseline:
        raise InputError(
            "--fail-on needs a run to compare with. Add --baseline RUN, or leave out --fail-on."
        )


def validate_options(model: type[Model], **values: Any) -> Model:
    """Validate command-line option values, and return them as an instance of a pydantic class.

    Raises InputError, which names the first invalid value as it is spelt on the command line.
    """
    from pydantic import ValidationError

    from voicelab_gui.config.loading.validation_errors import explain_validation_error

    try:
        return model(**values)
    except ValidationError as error:
        key_path, message, fix = next(explain_validation_error(error))
        name = " ".join(map(str, key_path)).replace("_", "-")
        raise InputError(f"{name}: {message} {fix}".strip(": ")) from None
