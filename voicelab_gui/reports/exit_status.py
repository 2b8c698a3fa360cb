"""The exit status that follows from a run, its gate and its baseline."""

from typing import Any, Literal

from voicelab_gui.core.errors import ExitStatus
from voicelab_gui.core.outcomes import decide_exit_status

FailOn = Literal["worse", "inconclusive"]
"""The mildest verdict of a comparison that gives a status other than 0."""


def get_comparison_exit_status(
    comparison: dict[str, Any], fail_on: FailOn = "inconclusive"
) -> ExitStatus:
    """Return the status for a comparison.

    `fail_on="worse"` excuses a lack of statistical power. It does not excuse calls that were not
    judged, failures that the earlier run has nothing to compare with, or an agent that passed no
    call at all.
    """
    if comparison["verdict"] == "worse":
        return ExitStatus.FAILED
    doubts = ("no_passes", "needs_judged_calls", "unpaired_failures")
    if any(comparison["unjudged"]) or any(comparison[name] for name in doubts):
        return ExitStatus.NOT_JUDGED
    if comparison["verdict"] == "inconclusive" and fail_on == "inconclusive":
        return ExitStatus.NOT_JUDGED
    return ExitStatus.PASSED


def get_run_exit_status(
    summary: dict[str, Any], fail_on: FailOn = "inconclusive", *, strict: bool = False
) -> ExitStatus:
    """Return the status for a run. A gate or a baseline decides in place of single failed calls."""
    gate, comparison, counts = summary["gate"], summary.get("comparison"), summary["counts"]
    statuses = {decide_exit_status(counts | {"fail": 0} if gate or comparison else counts)}
    if gate and gate["below"]:
        statuses.add(ExitStatus.FAILED)
    if comparison:
        statuses.add(get_comparison_exit_status(comparison, fail_on))
    never_applied = summary["checks"]["never_applied"] if strict else []
    if not summary["has_plan"] or not all(check["advisory"] for check in never_applied):
        statuses.add(ExitStatus.NOT_JUDGED)
    return ExitStatus.FAILED if ExitStatus.FAILED in statuses else max(statuses)
