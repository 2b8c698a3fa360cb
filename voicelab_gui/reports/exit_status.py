"""Decides the command line's exit status from a run, its minimum pass rate and its baseline."""

from typing import Any, Literal

from voicelab_gui.core.errors import ExitStatus
from voicelab_gui.core.outcomes import decide_exit_status

FailOn = Literal["worse", "inconclusive"]
"""The least severe comparison verdict that causes a non-zero exit status."""


def get_comparison_exit_status(
    comparison: dict[str, Any], fail_on: FailOn = "inconclusive"
) -> ExitStatus:
    """Return the exit status for a comparison of two runs.

    An inconclusive verdict normally gives a non-zero status. With `fail_on="worse"`, it gives 0.
    Whatever the verdict, the status is non-zero if a call ended as error or invalid, if a failed
    call has no counterpart in the earlier run, or if an agent passed no call at all.
    """
    if comparison["verdict"] == "worse":
        return ExitStatus.FAILED
    blockers = ("no_passes", "needs_judged_calls", "unpaired_failures")
    if any(comparison["unjudged"]) or any(comparison[name] for name in blockers):
        return ExitStatus.NOT_JUDGED
    if comparison["verdict"] == "inconclusive" and fail_on == "inconclusive":
        return ExitStatus.NOT_JUDGED
    return ExitStatus.PASSED


def get_run_exit_status(
    summary: dict[str, Any], fail_on: FailOn = "inconclusive", *, strict: bool = False
) -> ExitStatus:
    """Return the command line's exit status for a run, given the run's JSON summary.

    Normally one failed call fails the run. If the run has a minimum pass rate or a baseline (an
    earlier run to compare with), it is judged against those instead. With `strict`, the status is
    also non-zero if a metric was "not applicable" in every call.
    """
    gate, comparison, counts = summary["gate"], summary.get("comparison"), summary["counts"]
    statuses = {decide_exit_status(counts | {"fail": 0} if gate or comparison else counts)}
    if gate and gate["below"]:
        statuses.add(ExitStatus.FAILED)
    if comparison:
        statuses.add(get_comparison_exit_status(comparison, fail_on))
    never_applied = summary["checks"]["never_applied"] if strict else []
    if not summary["has_plan"] or not all(metric["advisory"] for metric in never_applied):
        statuses.add(ExitStatus.NOT_JUDGED)
    return ExitStatus.FAILED if ExitStatus.FAILED in statuses else max(statuses)
