"""EVA's accuracy and experience, from the scores that have its metrics' names."""

from collections.abc import Mapping

from voicelab_gui.core.outcomes import Score

_PARTS = {
    "accuracy": ("task completion", "faithfulness", "speech fidelity"),
    "experience": ("conversation progression", "conciseness", "turn taking"),
}


def _plain(name: str) -> str:
    return name.casefold().replace("_", " ").removeprefix("agent ")


def find_composite_name(metric: str) -> str | None:
    return next((side for side, names in _PARTS.items() if _plain(metric) in names), None)


def compute_composites(scores: Mapping[str, Score]) -> dict[str, bool | None]:
    """None where a part is missing, erred or is advisory. One that did not apply is left out."""
    named = {_plain(name): score for name, score in scores.items()}
    found: dict[str, bool | None] = {}
    for composite, names in _PARTS.items():
        parts = [named[name] for name in names if name in named and not named[name].advisory]
        statuses = {part.status for part in parts} - {"not_applicable"}
        is_known = len(parts) == len(names) and statuses and "error" not in statuses
        found[composite] = "fail" not in statuses if is_known else None
    return found
