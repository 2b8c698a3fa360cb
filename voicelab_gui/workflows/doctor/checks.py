"""Checks that this machine has what Voice Lab needs.

The checks download nothing, and connect only to this machine.
"""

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
from voicelab_gui.util.text import format_duration
from voicelab_gui.workflows.doctor.display import find_display_error

_LIBRARIES = ("pydantic", "litellm", "soundfile", "PySide6-Essentials")
DEFAULT_KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")


@dataclass(frozen=True)
class DoctorCheck:
    """One line of the `doctor` report."""

    name: str
    status: Literal["ok", "note", "warning", "error"]
    """A warning means that one feature is unavailable. An error means that no run can work."""
    detail: str
    figures: dict[str, Any] | None = None


def check_environment(project: Path) -> Iterator[DoctorCheck]:
    """Check the libraries, display, speakers, embedded models and API keys."""
    yield DoctorCheck("Voice Lab", "ok", f"{__version__} on Python {platform.python_version()}")
    for library in _LIBRARIES:
        try:
            yield DoctorCheck(library, "ok", version(library))
        except PackageNotFoundError:
            yield DoctorCheck(library, "error", "Not installed. Install Voice Lab again.")
    yield _check_optional_feature(
        "Window", find_display_error(), "The command line works without a display."
    )
    yield _check_optional_feature(
        "Speakers", find_output_error(), "Voice calls still run and are recorded."
    )
    yield from _check_embedded_models()
    yield from _check_keys(project)


def check_timing_accuracy() -> Iterator[DoctorCheck]:
    """Report how accurately this machine measures an agent's reply latency.

    It calls a test agent whose true delays are known, and yields a result for each test call.
    """
    from voicelab_gui.workflows.doctor.timing_accuracy import DELAYS_MS, measure_timing

    try:
        measurements = measure_timing()
    except VoiceLabError as error:
        yield DoctorCheck("Timing", "error", str(error))
        return
    for measurement in measurements:
        limit_ms, errors_ms = measurement.condition.max_error_ms, measurement.errors_ms
        detail = (
            f"Measured latency is off by {_format_ms(measurement.p95_ms)} at the 95th percentile "
            f"(the limit is {_format_ms(limit_ms)}). Errors range from "
            f"{_format_ms(min(errors_ms))} to {_format_ms(max(errors_ms))}, for delays of "
            f"{_format_ms(DELAYS_MS[0])} to {_format_ms(DELAYS_MS[-1])}. "
            "During the call, Voice Lab ran behind real time by at most "
            f"{_format_ms(measurement.tester_late_ms)}."
        )
        figures = {
            "p95_ms": measurement.p95_ms,
            "errors_ms": errors_ms,
            "tester_late_ms": measurement.tester_late_ms,
        }
        yield DoctorCheck(
            f"Timing, {measurement.condition.name}",
            "ok" if measurement.p95_ms <= limit_ms else "warning",
            detail,
            figures,
        )


def _format_ms(milliseconds: float) -> str:
    return format_duration(milliseconds / 1000, exact=True)


def _check_optional_feature(name: str, error: str | None, consequence: str) -> DoctorCheck:
    if error:
        return DoctorCheck(name, "warning", f"{error} {consequence}")
    return DoctorCheck(name, "ok", "Available")


def _check_embedded_models() -> Iterator[DoctorCheck]:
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
            "Model cache",
            "warning",
            f"{folder} is read-only. Set VOICELAB_CACHE to a writable folder.",
        )
    sizes = {name: source.download_mb for name, source in MODEL_SOURCES.items()}
    for name, size in (sizes | dict.fromkeys(DEFAULT_VOICES.values(), 64)).items():
        if get_model_folder(name).is_dir():
            yield DoctorCheck(name, "ok", "Ready")
        else:
            yield DoctorCheck(name, "note", f"Will be downloaded when a run needs it ({size:,} MB)")


def find_required_key_variables(configs: Iterable[Config]) -> set[str]:
    """Return the environment variables for the API keys that these models and agents need."""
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


def _check_keys(project: Path) -> Iterator[DoctorCheck]:
    loader = ConfigLoader()
    documents = filter(None, (loader.load(file.path) for file in find_project_files(project)))
    required = find_required_key_variables(documents)
    for variable in sorted(required.union(DEFAULT_KEY_VARIABLES)):
        if source := find_key_source(variable, project):
            yield DoctorCheck(variable, "ok", f"Set ({source})")
        elif variable in required:
            yield DoctorCheck(variable, "warning", "Not set, and this project needs it.")
        else:
            yield DoctorCheck(variable, "note", "Not set")
