"""Imports `eval_metrics.json`, the metrics file of voice-lab, another testing tool.

The file is imported alone, or together with a scenario file in the same folder.
"""

from typing import Any

from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.files import find_data_file
from voicelab_gui.importers.common.models import any_record_has_keys
from voicelab_gui.importers.voice_lab.models import VoiceLabMetric

DEFAULT_THRESHOLD = 6


def is_metrics_file(data: dict[str, Any]) -> bool:
    """Return whether a parsed file defines metrics for voice-lab, another testing tool."""
    return any_record_has_keys(list(data.values()), 1, *VoiceLabMetric.model_fields)


def list_entry_names(source: ImportSource) -> list[str]:
    """Return the names of the scenarios or metrics in a file, without notes such as "_comment"."""
    names = []
    for name, entry in source.data.items():
        if not name.strip():
            source.fail((name,), "This entry has no name.", "Use its name as the key.")
        elif isinstance(entry, dict) or not name.startswith(("_", "$", "//")):
            names.append(name)
    return names


def import_sibling_metrics(source: ImportSource) -> list[str]:
    """Import the `eval_metrics.json` in a scenario file's folder, and return the metrics' paths."""
    if path := find_data_file(source.path.parent, "eval_metrics"):
        metrics_file = source.open_related(path)
        return import_metrics(metrics_file) if metrics_file else []
    source.warn(
        (),
        "There is no eval_metrics.json in this folder, so only the success criteria are checked.",
        "To import its metrics too, put eval_metrics.json in the same folder as this file.",
    )
    return []


def import_metrics(source: ImportSource) -> list[str]:
    """Import each entry of a metrics file as a judge metric, and return the metrics' paths."""
    if not source.data or not isinstance(source.data, dict):
        source.warn((), "This file contains no metrics.", 'Write them as {"NAME": {...}}.')
        return []
    entries = {name: source.parse_as(VoiceLabMetric, (name,)) for name in list_entry_names(source)}
    return [_add_metric(source, name, entry) for name, entry in entries.items() if entry]


def _add_metric(source: ImportSource, name: str, entry: VoiceLabMetric) -> str:
    scale = None
    if entry.eval_output == "range_score":
        threshold = entry.range_score_success_threshold
        if threshold is None:
            threshold = DEFAULT_THRESHOLD
            source.warn(
                (name,),
                "This metric scores from 0 to 10 but has no pass threshold, so the default of "
                f"{threshold} is used.",
                'To choose another threshold, set "range_score_success_threshold".',
            )
        scale = {"min": 0, "max": 10, "threshold": threshold, "strictly_above": True}
    # voice-lab's judge also sees the metric's name, and some prompts make no sense without it.
    criterion = f"{name.replace('_', ' ')}: {entry.eval_prompt}"
    return source.add_document(
        (name,), "metric", name, type="judge", criterion=criterion, scale=scale
    )
