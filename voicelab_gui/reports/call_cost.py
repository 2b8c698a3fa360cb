"""Works out what a stored call cost."""

from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.store.run_folder import CallResult, RunFolder


def is_usage_recorded(run: RunFolder, result: CallResult) -> bool:
    """Return whether a call's requests to AI models were recorded, so its cost can be known.

    Voice Lab records every request, so one of its calls that has no requests was free. An imported
    call that has no requests has an unknown cost.
    """
    has_usage = bool(collect_usage(result.record, result.verdict))
    return has_usage or (result.record.start_event.timed and not run.is_read_only)


def compute_call_cost(run: RunFolder, result: CallResult) -> float | None:
    """Return the cost in US dollars of making and scoring a call, or None if it is unknown."""
    if not is_usage_recorded(run, result):
        return None
    return total_cost(collect_usage(result.record, result.verdict))
