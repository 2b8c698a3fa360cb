"""The `voicelab measure-judge` command, which tests a judge on calls that people have rated."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_table,
    safe_text,
    stderr_console,
)
from voicelab_gui.core.errors import ExitStatus, InputError
from voicelab_gui.util.text import format_count

if TYPE_CHECKING:
    from voicelab_gui.workflows.review.judge_benchmark import JudgeMeasurement


def measure_judge(
    paths: Annotated[
        list[Path],
        Argument(
            exists=True,
            help="Use these files, or folders of files, which hold calls and people's ratings of "
            "them. The files must be in the format of EVA, a separate voice agent benchmark.",
        ),
    ],
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Measure this language model as the judge. The default is the judge of the suite "
            "in --suite. Without a suite, a model that runs on this machine is measured.",
        ),
    ] = None,
    api_base: Annotated[
        str | None,
        Option(metavar="URL", help="Send the judge's requests to the server at this address."),
    ] = None,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="Use this suite's judge and judge prompt.")
    ] = None,
    instructions: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Read the agent's prompt from this file. The judge needs it to decide whether "
            "the agent in the rated calls followed its prompt.",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        Option(min=1, help="Use a random sample of this many rated calls from each file."),
    ] = None,
    answers: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Save the judge's answers in this file, and reuse the answers already in it.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well a judge agrees with people, on calls that they have already rated."""
    import asyncio

    from pydantic import ValidationError

    from voicelab_gui.cli.model_setup import ModelSetup
    from voicelab_gui.config.models.providers import Models
    from voicelab_gui.evaluation.evaluator import EvaluatorContext
    from voicelab_gui.workflows.output_files import check_outputs, find_referenced_files
    from voicelab_gui.workflows.review import judge_benchmark

    setup = ModelSetup(suite)
    judge = setup.suite.models.judge.model_dump() if setup.suite and not model else {}
    overrides = {key: value for key, value in (("model", model), ("api_base", api_base)) if value}
    try:
        models = Models.model_validate({"judge": judge | overrides})
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None
    sets, skipped = judge_benchmark.load_labelled_sets(paths, instructions)
    check_outputs([answers], [*map(Path, sets), instructions, *find_referenced_files(suite)])
    for reason in skipped:
        stderr_console.print(safe_text(f"Skipped a file: {reason}", "dim"))
    with setup.open_pool() as pool:
        context = EvaluatorContext(models, pool)
        measurements = asyncio.run(
            judge_benchmark.measure_judge(sets, context, limit, answers, pool.on_progress)
        )
    if as_json:
        rows = list(map(asdict, measurements))
        print_json({"model": models.judge.model, "sets": rows, "skipped": skipped})
    else:
        _print_measurements(measurements)
    incomplete = [measurement for measurement in measurements if measurement.unanswered]
    for measurement in incomplete:
        questions = format_count(measurement.unanswered, "question")
        warning = (
            f"{measurement.name}: the judge gave no answer to {questions}. "
            f"A missing answer counts as wrong. {measurement.trouble}"
        )
        stderr_console.print(safe_text(warning, "warning"))
    raise Exit(ExitStatus.NOT_JUDGED if incomplete else ExitStatus.PASSED)


def _print_measurements(measurements: "list[JudgeMeasurement]") -> None:
    """Print how well the judge agrees with people on each file of rated calls.

    The first row for each file shows agreement on whether a call passed or failed. A second row
    shows agreement on the exact rating, unless its figures would be the same.
    """
    table = new_table(
        "Data set",
        "Calls used",
        "Number of human labels",
        "What is compared",
        "Accuracy",
        "Accuracy if the commonest label is always guessed",
        "Cohen's kappa",
    )
    for measurement in measurements:
        agreements = {"pass or fail": measurement.verdict}
        if measurement.rating != measurement.verdict:
            agreements["rating"] = measurement.rating
        records = f"{measurement.records} of {measurement.of_records}"
        for compared_as, agreement in agreements.items():
            table.add_row(
                *map(safe_text, (measurement.name, records, agreement.labels, compared_as)),
                f"{agreement.accuracy:.1%}",
                f"{agreement.baseline:.1%}",
                agreement.kappa_text,
            )
    print_table(table)
