"""Checks what Voice Lab needs on this machine. Downloads nothing, and calls only loopback."""

import os
import platform
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Literal

from voicelab_gui import __version__
from voicelab_gui.audio.playback import find_output_error
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.loading.project_scanner import find_project_files
from voicelab_gui.config.models.base import Config
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import ModelEndpoint, Models
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.providers.keys import find_key_source, get_key_variables
from voicelab_gui.providers.local.catalogue import (
    DEFAULT_VOICES,
    MODEL_SOURCES,
    get_model_folder,
    get_models_cache_folder,
)
from voicelab_gui.providers.pool import LOCAL_INSTALL_HINT, is_local_extra_installed
from voicelab_gui.workflows.doctor.display import find_display_error

_LIBRARIES = ("pydantic", "litellm", "soundfile", "PySide6-Essentials")
DEFAULT_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")


@dataclass(frozen=True)
class DoctorCheck:
    name: str
    status: Literal["ok", "note", "warning", "error"]
    """A warning costs one feature; an error stops every run."""
    detail: str
    figures: dict[str, Any] | None = None


def check_environment(project: Path) -> Iterator[DoctorCheck]:
    yield DoctorCheck("Voice Lab", "ok", f"{__version__} on Python {platform.python_version()}")
    for library in _LIBRARIES:
        try:
            yield DoctorCheck(library, "ok", version(library))
        except PackageNotFoundError:
            yield DoctorCheck(library, "error", "Not installed. Install Voice Lab again.")
    yield _optional("Window", find_display_error(), "The command line works without one.")
    yield _optional("Speakers", find_output_error(), "Calls are still spoken and recorded.")
    yield from _models()
    yield from _keys(project)


def check_timing_accuracy() -> Iterator[DoctorCheck]:
    from voicelab_gui.workflows.doctor.timing_accuracy import DELAYS_MS, measure_timing

    try:
        measurements = measure_timing()
    except VoiceLabError as error:
        yield DoctorCheck("Timing", "error", str(error))
        return
    for each in measurements:
        bound, errors = each.condition.max_error_ms, each.errors_ms
        detail = (
            f"Latency is off by {each.p95_ms:.0f} ms at the 95th percentile (bound {bound}), from "
            f"{min(errors):+.0f} to {max(errors):+.0f}, over delays of {DELAYS_MS[0]} to "
            f"{DELAYS_MS[-1]:,} ms. The tester was at most {each.tester_late_ms:.0f} ms late."
        )
        figures = {
            "p95_ms": each.p95_ms,
            "errors_ms": errors,
            "tester_late_ms": each.tester_late_ms,
        }
        yield DoctorCheck(
            f"Timing, {each.condition.name}",
            "ok" if each.p95_ms <= bound else "warning",
            detail,
            figures,
        )


def _optional(name: str, problem: str | None, comfort: str) -> DoctorCheck:
    return (
        DoctorCheck(name, "warning", f"{problem} {comfort}")
        if problem
        else DoctorCheck(name, "ok", "Available")
    )


def _models() -> Iterator[DoctorCheck]:
    if not is_local_extra_installed():
        yield DoctorCheck("Embedded models", "warning", f"Not installed. {LOCAL_INSTALL_HINT}")
        return
    folder = get_models_cache_folder().absolute()
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    if os.access(existing, os.W_OK):
        yield DoctorCheck(
            "Model cache", "ok", f"{folder} ({shutil.disk_usage(existing).free / 1e9:.0f} GB free)"
        )
    else:
        yield DoctorCheck(
            "Model cache", "warning", f"{folder} is read-only. VOICELAB_CACHE moves it."
        )
    sizes = {name: source.download_mb for name, source in MODEL_SOURCES.items()}
    for name, size in (sizes | dict.fromkeys(DEFAULT_VOICES.values(), 64)).items():
        if get_model_folder(name).is_dir():
            yield DoctorCheck(name, "ok", "Ready")
        else:
            yield DoctorCheck(name, "note", f"Fetched when a run needs it ({size:,} MB)")


def find_required_key_variables(configs: Iterable[Config]) -> set[str]:
    """The names of the keys that these documents' models and agents need."""
    needed: set[str] = set()
    for config in configs:
        if isinstance(config, ModelEndpoint):
            needed.update(get_key_variables(config))
        if isinstance(config, Agent):
            needed.update(config.required_key_variables())
        elif isinstance(config, Models):
            needed |= find_required_key_variables(model for _, model in config if model)
        elif isinstance(config, Suite):
            needed |= find_required_key_variables(
                [config.models, *config.all_agents, *config.matrix.models]
            )
    return needed


def _keys(project: Path) -> Iterator[DoctorCheck]:
    loader = ConfigLoader()
    documents = filter(None, (loader.load(file.path) for file in find_project_files(project)))
    named = find_required_key_variables(documents)
    for variable in sorted(named.union(DEFAULT_KEY_VARIABLES)):
        if source := find_key_source(variable, project):
            yield DoctorCheck(variable, "ok", f"Set ({source})")
        elif variable in named:
            yield DoctorCheck(variable, "warning", "Not set, and this project needs it.")
        else:
            yield DoctorCheck(variable, "note", "Not set")
