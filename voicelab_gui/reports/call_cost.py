"""Works out what a stored call cost."""

from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.store.run_folder import CallResult, RunFolder


def is_usage_recorded(run: RunFolder, result: CallResult) -> bool:
    """Return whether a call's requests to AI models were recorded, so its cost can be known.

    If Voice Lab made the call and no requests are listed, the call was free, because Voice Lab
    records every request. If the call was imported and no requests are listed, its cost is unknown.
    """
    has_usage = bool(collect_usage(result.record, result.verdict))
    return has_usage or (result.record.start_event.timed and not run.is_read_only)


def compute_call_cost(run: RunFolder, result: CallResult) -> float | None:
    """Return the cost in US dollars of making and scoring a call, or None if it is unknown."""
    if not is_usage_recorded(run, result):
        return None
    return total_cost(collect_usage(result.record, result.verdict))
