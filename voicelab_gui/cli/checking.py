"""The commands that check the judge. Each imports what it needs."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Exit, Option

from voicelab_gui.cli.output import (
    Json,
    messages,
    new_table,
    plain,
    print_json,
    print_table,
    reserve_stdout,
    results,
)
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import ExitStatus
from voicelab_gui.core.problems import counted

if TYPE_CHECKING:
    from voicelab_gui.workflows.review.rubrics import Rubric

app = typer.Typer()


@app.command()
def agreement(
    folder: Annotated[
        Path, Argument(exists=True, file_okay=False, help="A project, or a run.")
    ] = Path(),
    fine_tune: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the labels as JSONL to fine-tune a judge on."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how well each judge agrees with your labels, and simulated callers with people."""
    from voicelab_gui.store.runs import find_runs
    from voicelab_gui.workflows.output_files import check_outputs, files_behind
    from voicelab_gui.workflows.review.people import people_and_simulators
    from voicelab_gui.workflows.review.remedies import write_training_set
    from voicelab_gui.workflows.review.rubrics import gather

    runs = find_runs(folder)
    if fine_tune:
        check_outputs([fine_tune], files_behind(*runs))
    (rubrics, troubles), callers = gather(runs), people_and_simulators(runs)
    for trouble in troubles:
        messages.print(plain(trouble, "warning"))
    if fine_tune:
        count = write_training_set(rubrics, fine_tune)
        messages.print(plain(f"Wrote {counted(count, 'example')} to {fine_tune}."))
    if as_json:
        print_json(
            {"judges": list(map(_rubric_json, rubrics)), "callers": list(map(asdict, callers))}
        )
        return
    if not rubrics:
        results.print("No call here has been judged by a model.")
    for rubric in rubrics:
        results.print(plain(f"{rubric.metric.name} ({rubric.model})", "bold"))
        if found := rubric.agreement():
            results.print(f"  {found.in_words}")
        results.print(
            f"  {rubric.advice()}" + " Labels are given in the window, under Review." * (not found)
        )
        for judged, label in rubric.disagreements():
            said = f"you {rubric.verdict_of(label.rating)}, judge {judged.score.status}"
            results.print(plain(f"  {judged.key}: {said}. {judged.score.reason}"))
    if callers:
        table = new_table("Scenario", "Agent", "Mode", "Passes with a person", "Without")
        for each in callers:
            table.add_row(
                *map(plain, (each.scenario, each.agent, each.mode, each.human, each.simulated))
            )
        print_table(table)


def _rubric_json(rubric: "Rubric") -> dict[str, object]:
    found = rubric.agreement()
    return {
        "metric": rubric.metric.name,
        "model": rubric.model,
        "unlabelled": len(rubric.queue()),
        "agreement": found and asdict(found),
        "advice": rubric.advice(),
        "disagreements": [
            {
                "run": str(judged.run.path),
                "call": judged.call.id,
                "label": label.rating,
                "judge": judged.score.status,
                "reason": judged.score.reason,
            }
            for judged, label in rubric.disagreements()
        ],
    }


@app.command("measure-judge")
def measure_judge(
    paths: Annotated[
        list[Path], Argument(exists=True, help="EVA's labelled sets, or their folder.")
    ],
    model: Annotated[
        str | None, Option(metavar="NAME", help="The judge; else the embedded one.")
    ] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="The model's server.")] = None,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="Use this suite's judge and prompt.")
    ] = None,
    instructions: Annotated[
        Path | None, Option(metavar="FILE", help="The rated agent's, for judging faithfulness.")
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Only this many records of each set, at random.")
    ] = None,
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Keep each answer here, and reuse those it has.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure a judge model against calls that people have rated."""
    import asyncio

    from pydantic import ValidationError

    from voicelab_gui.cli.progress import RunProgress
    from voicelab_gui.config.loading import Loader, load_suite
    from voicelab_gui.config.models import Models
    from voicelab_gui.evaluation.evaluator import Bench
    from voicelab_gui.providers.keys import env_folders, load_env_files
    from voicelab_gui.providers.pool import ModelPool
    from voicelab_gui.runner.updates import Working
    from voicelab_gui.workflows import judge_measuring
    from voicelab_gui.workflows.output_files import check_outputs, files_of

    setting = load_suite(suite)[0] if suite else None
    judge = setting.models.judge.model_dump() if setting and not model else {}
    chosen = {key: value for key, value in (("model", model), ("api_base", api_base)) if value}
    try:
        models = Models.model_validate({"judge": judge | chosen})
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None
    sets, skipped = judge_measuring.labelled_sets(paths, instructions)
    check_outputs([answers], [*map(Path, sets), instructions, *files_of(suite)])
    for reason in skipped:
        messages.print(plain(f"Passed over: {reason}", "dim"))
    load_env_files(env_folders(suite, Path.cwd()))
    reserve_stdout()
    progress = RunProgress()

    def show(text: str, fraction: float | None) -> None:
        progress(Working(text=text, fraction=fraction))

    prompts = setting.prompts if setting else Loader().prompts(Path.cwd())
    bench = Bench(models, ModelPool(show, prompts, setting.limits if setting else ()))
    with progress.bar:
        found = asyncio.run(judge_measuring.measure_judge(sets, bench, limit, answers, show))
    if as_json:
        print_json(
            {"model": models.judge.model, "sets": list(map(asdict, found)), "skipped": skipped}
        )
    else:
        table = new_table(
            "Set", "Records", "Labels", "As", "Accuracy", "Commonest label", "Cohen's kappa"
        )
        for each in found:
            ways = {"pass or fail": each.verdict} | (
                {"rating": each.rating} if each.rating != each.verdict else {}
            )
            for way, fit in ways.items():
                sizes = (each.name, f"{each.records} of {each.of_records}", fit.labels, way)
                table.add_row(
                    *map(plain, sizes),
                    f"{fit.accuracy:.1%}",
                    f"{fit.baseline:.1%}",
                    fit.kappa_in_words,
                )
        print_table(table)
    for each in (each for each in found if each.unanswered):
        messages.print(
            plain(
                f"{each.name}: {each.unanswered} had no answer, and count as wrong. {each.trouble}",
                "warning",
            )
        )
    raise Exit(
        ExitStatus.NOT_JUDGED if any(each.unanswered for each in found) else ExitStatus.PASSED
    )
