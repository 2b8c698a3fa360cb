"""Adds up the cost of the model requests that were made for a call."""

from collections.abc import Iterable

from voicelab_gui.core.events import Usage
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord


def collect_usage(record: CallRecord, verdict: Verdict | None) -> list[Usage]:
    """Return every model request made for a call, including the requests made to score it."""
    scores = verdict.scores.values() if verdict else ()
    return [*record.usage, *(request for score in scores for request in score.usage)]


def total_cost(usage: Iterable[Usage]) -> float | None:
    """Return the total cost of model requests in US dollars, or None if any price is unknown."""
    total = 0.0
    for request in usage:
        if request.cost_usd is None:
            return None
        total += request.cost_usd
    return total
