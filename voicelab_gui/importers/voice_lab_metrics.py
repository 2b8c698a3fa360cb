"""Reads voice-lab's `eval_metrics.json`, alone or for the scenarios beside it."""

from typing import Any

from voicelab_gui.importers.importer import Source
from voicelab_gui.importers.reading import named_file
from voicelab_gui.importers.shapes import some_record_has
from voicelab_gui.importers.voice_lab_shapes import MetricEntry

USUAL_THRESHOLD = 6


def holds_metrics(data: dict[str, Any]) -> bool:
    return some_record_has(list(data.values()), 1, *MetricEntry.model_fields)


def names_in(source: Source) -> list[str]:
    """The entries of a file that is keyed by name, apart from notes such as "_comment"."""
    names = []
    for name, entry in source.data.items():
        if not name.strip():
            source.fail((name,), "This has no name.", "Give it one.")
        elif isinstance(entry, dict) or not name.startswith(("_", "$", "//")):
            names.append(name)
    return names


def metrics_beside(source: Source) -> list[str]:
    if path := named_file(source.path.parent, "eval_metrics"):
        companion = source.companion(path)
        return metrics_in(companion) if companion else []
    source.warn(
        (),
        "There is no eval_metrics.json beside this file: only success criteria are checked.",
        "Put one there to import its metrics too.",
    )
    return []


def metrics_in(source: Source) -> list[str]:
    if not source.data or not isinstance(source.data, dict):
        source.warn((), "This file holds no metrics.", "Key them by name.")
        return []
    entries = {name: source.read(MetricEntry, (name,)) for name in names_in(source)}
    return [_metric(source, name, entry) for name, entry in entries.items() if entry]


def _metric(source: Source, name: str, entry: MetricEntry) -> str:
    scale = None
    if entry.eval_output == "range_score":
        threshold = entry.range_score_success_threshold
        if threshold is None:
            threshold = USUAL_THRESHOLD
            source.warn((name,), "This range score has no threshold.", f"{threshold} is used.")
        scale = {"min": 0, "max": 10, "threshold": threshold, "strictly_above": True}
    # Some prompts make sense only beside their name, and voice-lab's judge sees both.
    criterion = f"{name.replace('_', ' ')}: {entry.eval_prompt}"
    return source.add((name,), "metric", name, type="judge", criterion=criterion, scale=scale)
