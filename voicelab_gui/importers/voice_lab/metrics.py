"""Reads voice-lab's `eval_metrics.json`, alone or for the scenarios beside it."""

from typing import Any

from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.files import find_data_file
from voicelab_gui.importers.common.models import any_record_has_keys
from voicelab_gui.importers.voice_lab.models import VoiceLabMetric

DEFAULT_THRESHOLD = 6


def is_metrics_file(data: dict[str, Any]) -> bool:
    return any_record_has_keys(list(data.values()), 1, *VoiceLabMetric.model_fields)


def list_entry_names(source: ImportSource) -> list[str]:
    """The entries of a file that is keyed by name, apart from notes such as "_comment"."""
    names = []
    for name, entry in source.data.items():
        if not name.strip():
            source.fail((name,), "This has no name.", "Give it one.")
        elif isinstance(entry, dict) or not name.startswith(("_", "$", "//")):
            names.append(name)
    return names


def import_sibling_metrics(source: ImportSource) -> list[str]:
    if path := find_data_file(source.path.parent, "eval_metrics"):
        companion = source.open_related(path)
        return import_metrics(companion) if companion else []
    source.warn(
        (),
        "There is no eval_metrics.json beside this file: only success criteria are checked.",
        "Put one there to import its metrics too.",
    )
    return []


def import_metrics(source: ImportSource) -> list[str]:
    if not source.data or not isinstance(source.data, dict):
        source.warn((), "This file holds no metrics.", "Key them by name.")
        return []
    entries = {name: source.parse_as(VoiceLabMetric, (name,)) for name in list_entry_names(source)}
    return [_metric(source, name, entry) for name, entry in entries.items() if entry]


def _metric(source: ImportSource, name: str, entry: VoiceLabMetric) -> str:
    scale = None
    if entry.eval_output == "range_score":
        threshold = entry.range_score_success_threshold
        if threshold is None:
            threshold = DEFAULT_THRESHOLD
            source.warn((name,), "This range score has no threshold.", f"{threshold} is used.")
        scale = {"min": 0, "max": 10, "threshold": threshold, "strictly_above": True}
    # Some prompts make sense only beside their name, and voice-lab's judge sees both.
    criterion = f"{name.replace('_', ' ')}: {entry.eval_prompt}"
    return source.add_document(
        (name,), "metric", name, type="judge", criterion=criterion, scale=scale
    )
