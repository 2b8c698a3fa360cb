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
    Argument(metavar="RUN", help="Read the run in this folder. A run made by EVA also works."),
]
DatasetOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="For a run made by EVA, read the expected results from this EVA dataset file.",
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
        help="Compare with this earlier run. The comparison then decides the exit status, "
        "so a failed call does not by itself fail the command.",
    ),
]
MarginOption = Annotated[
    float,
    Option(
        min=0.001,
        max=1,
        help="Treat two runs as the same if their pass rates are shown to differ by no more than "
        "this. 0.1 means 10 percentage points.",
    ),
]
FailOnOption = Annotated[
    Literal["worse", "inconclusive"] | None,
    Option(
        case_sensitive=False,
        help="Choose whether an inconclusive comparison fails. By default it exits with status 3; "
        'with "worse" it exits with 0. Calls that could not be judged still give status 3.',
    ),
]
StrictOption = Annotated[
    bool, Option("--strict", help="Treat a metric that did not apply to any call as an error.")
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
        help="Choose the classifier to test: rule (the default), llm, local, rasa, a URL, "
        "FILE.py[:FUNCTION], or a classifier's settings file.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
ModelOption = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Use this language model for the llm classifier.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
ExamplesOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Give the local classifier this test set as examples to learn from.",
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
        help="Store this note with the run in the evidence log.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
MinScoreOption = Annotated[
    float | None,
    Option(
        min=0,
        max=100,
        help="Fail only if the classifier's score, from 0 to 100, is below this value.",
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
    """Build a pydantic model from the values of options.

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
