"""Computes the two combined scores of EVA, a voice agent benchmark: accuracy and experience.

Each combined score is made from three metrics, which are recognised by their names in EVA.
"""

from collections.abc import Mapping

from voicelab_gui.core.outcomes import Score

_METRICS_BY_COMPOSITE = {
    "accuracy": ("task completion", "faithfulness", "speech fidelity"),
    "experience": ("conversation progression", "conciseness", "turn taking"),
}


def find_composite_name(metric: str) -> str | None:
    """Return the combined score ("accuracy" or "experience") that includes a metric, if any."""
    for composite, names in _METRICS_BY_COMPOSITE.items():
        if _normalise_name(metric) in names:
            return composite
    return None


def compute_composites(scores: Mapping[str, Score]) -> dict[str, bool | None]:
    """Return whether a call passed "accuracy" and "experience", which each combine three metrics.

    A combined score is True if none of its metrics failed. It is None (unknown) if any of its
    metrics is missing, is advisory or gave an error, and also if all three were not applicable.
    """
    by_name = {_normalise_name(name): score for name, score in scores.items()}
    composites: dict[str, bool | None] = {}
    for composite, names in _METRICS_BY_COMPOSITE.items():
        parts = [by_name[name] for name in names if name in by_name and not by_name[name].advisory]
        statuses = {part.status for part in parts} - {"not_applicable"}
        is_known = len(parts) == len(names) and statuses and "error" not in statuses
        composites[composite] = "fail" not in statuses if is_known else None
    return composites


def _normalise_name(name: str) -> str:
    return name.casefold().replace("_", " ").removeprefix("agent ")
