"""The `voicelab agreement` command, which compares judges and simulated callers with people."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_table,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.util.text import format_count

if TYPE_CHECKING:
    from voicelab_gui.workflows.review.caller_comparison import CallerComparison
    from voicelab_gui.workflows.review.judge_review import JudgeReview


def agreement(
    folder: Annotated[
        Path,
        Argument(
            exists=True, file_okay=False, help="Use the calls of the project or run in this folder."
        ),
    ] = Path(),
    fine_tune: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Save your own ratings of the calls in this JSONL file, as training examples for "
            "fine-tuning a judge model.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how often each judge agrees with the ratings that you gave calls yourself.

    It also compares the pass rates of calls with human callers and with simulated callers.
    """
    from voicelab_gui.store.run_folder import find_runs
    from voicelab_gui.workflows.output_files import check_outputs, find_run_source_files
    from voicelab_gui.workflows.review.caller_comparison import compare_human_and_simulated_callers
    from voicelab_gui.workflows.review.judge_review import collect_judge_reviews
    from voicelab_gui.workflows.review.judge_tuning import write_training_set

    runs = find_runs(folder)
    if fine_tune:
        check_outputs([fine_tune], find_run_source_files(*runs))
    reviews, errors = collect_judge_reviews(runs)
    callers = compare_human_and_simulated_callers(runs)
    for error in errors:
        stderr_console.print(safe_text(error, "warning"))
    if fine_tune:
        count = write_training_set(reviews, fine_tune)
        stderr_console.print(safe_text(f"Wrote {format_count(count, 'example')} to {fine_tune}."))
    if as_json:
        print_json(
            {"judges": list(map(_review_to_json, reviews)), "callers": list(map(asdict, callers))}
        )
        return
    if not reviews:
        stdout_console.print("No call in this folder has been scored by a judge.")
    for review in reviews:
        _print_review(review)
    if callers:
        _print_caller_table(callers)


def _print_review(review: "JudgeReview") -> None:
    stdout_console.print(safe_text(f"{review.metric.name} ({review.model})", "bold"))
    if measured := review.agreement():
        stdout_console.print(f"  {measured.description}")
        stdout_console.print(f"  {review.advice()}")
    else:
        stdout_console.print(
            f"  {review.advice()} You can label calls in the window, under Review."
        )
    for judged, label in review.disagreements():
        labelled_as = review.rating_to_status(label.rating)
        stdout_console.print(
            safe_text(
                f"  {judged.key}: you said {labelled_as}, but the judge said "
                f"{judged.score.status}. {judged.score.reason}"
            )
        )


def _print_caller_table(comparisons: "list[CallerComparison]") -> None:
    table = new_table(
        "Scenario",
        "Agent",
        "Mode",
        "Calls passed (human caller)",
        "Calls passed (automated caller)",
    )
    for row in comparisons:
        cells = (row.scenario, row.agent, row.mode, row.human, row.simulated)
        table.add_row(*map(safe_text, cells))
    print_table(table)


def _review_to_json(review: "JudgeReview") -> dict[str, object]:
    measured = review.agreement()
    return {
        "metric": review.metric.name,
        "model": review.model,
        "unlabelled": len(review.unlabelled_calls()),
        "agreement": asdict(measured) if measured else None,
        "advice": review.advice(),
        "disagreements": [
            {
                "run": str(judged.run.path),
                "call": judged.call.id,
                "label": label.rating,
                "judge": judged.score.status,
                "reason": judged.score.reason,
            }
            for judged, label in review.disagreements()
        ],
    }
