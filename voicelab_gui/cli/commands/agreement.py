"""The commands that check the judge. Each imports what it needs."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Exit, Option

from voicelab_gui.cli.printing.console import (
    JsonOption,
    new_table,
    print_json,
    print_table,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus, InputError
from voicelab_gui.util.text import format_count

if TYPE_CHECKING:
    from voicelab_gui.workflows.review.judge_review import JudgeReview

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
    as_json: JsonOption = False,
) -> None:
    """Show how well each judge agrees with your labels, and simulated callers with people."""
    from voicelab_gui.store.run_folder import find_runs
    from voicelab_gui.workflows.output_files import check_outputs, find_run_source_files
    from voicelab_gui.workflows.review.caller_comparison import compare_human_and_simulated_callers
    from voicelab_gui.workflows.review.judge_review import collect_judge_reviews
    from voicelab_gui.workflows.review.judge_tuning import write_training_set

    runs = find_runs(folder)
    if fine_tune:
        check_outputs([fine_tune], find_run_source_files(*runs))
    (rubrics, troubles), callers = (
        collect_judge_reviews(runs),
        compare_human_and_simulated_callers(runs),
    )
    for trouble in troubles:
        stderr_console.print(safe_text(trouble, "warning"))
    if fine_tune:
        count = write_training_set(rubrics, fine_tune)
        stderr_console.print(safe_text(f"Wrote {format_count(count, 'example')} to {fine_tune}."))
    if as_json:
        print_json(
            {"judges": list(map(_rubric_json, rubrics)), "callers": list(map(asdict, callers))}
        )
        return
    if not rubrics:
        stdout_console.print("No call here has been judged by a model.")
    for rubric in rubrics:
        stdout_console.print(safe_text(f"{rubric.metric.name} ({rubric.model})", "bold"))
        if found := rubric.agreement():
            stdout_console.print(f"  {found.description}")
        stdout_console.print(
            f"  {rubric.advice()}" + " Labels are given in the window, under Review." * (not found)
        )
        for judged, label in rubric.disagreements():
            said = f"you {rubric.rating_to_status(label.rating)}, judge {judged.score.status}"
            stdout_console.print(safe_text(f"  {judged.key}: {said}. {judged.score.reason}"))
    if callers:
        table = new_table("Scenario", "Agent", "Mode", "Passes with a person", "Without")
        for each in callers:
            table.add_row(
                *map(safe_text, (each.scenario, each.agent, each.mode, each.human, each.simulated))
            )
        print_table(table)


def _rubric_json(rubric: "JudgeReview") -> dict[str, object]:
    found = rubric.agreement()
    return {
        "metric": rubric.metric.name,
        "model": rubric.model,
        "unlabelled": len(rubric.unlabelled_calls()),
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
    as_json: JsonOption = False,
) -> None:
    """Measure a judge model against calls that people have rated."""
    import asyncio

    from pydantic import ValidationError

    from voicelab_gui.cli.printing.progress import ProgressPrinter
    from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
    from voicelab_gui.config.models.providers import Models
    from voicelab_gui.evaluation.evaluator import EvaluatorContext
    from voicelab_gui.providers.keys import find_env_folders, load_env_files
    from voicelab_gui.providers.pool import ModelPool
    from voicelab_gui.runner.updates import ProgressUpdate
    from voicelab_gui.workflows.output_files import check_outputs, find_referenced_files
    from voicelab_gui.workflows.review import judge_benchmark

    setting = load_suite(suite)[0] if suite else None
    judge = setting.models.judge.model_dump() if setting and not model else {}
    chosen = {key: value for key, value in (("model", model), ("api_base", api_base)) if value}
    try:
        models = Models.model_validate({"judge": judge | chosen})
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None
    sets, skipped = judge_benchmark.load_labelled_sets(paths, instructions)
    check_outputs([answers], [*map(Path, sets), instructions, *find_referenced_files(suite)])
    for reason in skipped:
        stderr_console.print(safe_text(f"Passed over: {reason}", "dim"))
    load_env_files(find_env_folders(suite, Path.cwd()))
    reserve_stdout()
    progress = ProgressPrinter()

    def show(text: str, fraction: float | None) -> None:
        progress(ProgressUpdate(text=text, fraction=fraction))

    prompts = setting.prompts if setting else ConfigLoader().load_prompts(Path.cwd())
    bench = EvaluatorContext(models, ModelPool(show, prompts, setting.limits if setting else ()))
    with progress.bar:
        found = asyncio.run(judge_benchmark.measure_judge(sets, bench, limit, answers, show))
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
                    *map(safe_text, sizes),
                    f"{fit.accuracy:.1%}",
                    f"{fit.baseline:.1%}",
                    fit.kappa_text,
                )
        print_table(table)
    for each in (each for each in found if each.unanswered):
        stderr_console.print(
            safe_text(
                f"{each.name}: {each.unanswered} had no answer, and count as wrong. {each.trouble}",
                "warning",
            )
        )
    raise Exit(
        ExitStatus.NOT_JUDGED if any(each.unanswered for each in found) else ExitStatus.PASSED
    )
