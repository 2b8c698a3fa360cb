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
from voicelab_gui.audio.speakers import output_problem
from voicelab_gui.config.base import Config
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.loading import Loader
from voicelab_gui.config.models import Endpoint, Models
from voicelab_gui.config.project import project_files
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.providers.keys import key_variables, source_of
from voicelab_gui.providers.local.catalogue import (
    DEFAULT_VOICES,
    SOURCES,
    model_folder,
    models_folder,
)
from voicelab_gui.providers.pool import INSTALL_LOCAL, local_extra_installed
from voicelab_gui.workflows.display import display_problem

_LIBRARIES = ("pydantic", "litellm", "soundfile", "PySide6-Essentials")
USUAL_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "note", "warning", "error"]
    """A warning costs one feature; an error stops every run."""
    detail: str
    figures: dict[str, Any] | None = None


def examine(project: Path) -> Iterator[Check]:
    yield Check("Voice Lab", "ok", f"{__version__} on Python {platform.python_version()}")
    for library in _LIBRARIES:
        try:
            yield Check(library, "ok", version(library))
        except PackageNotFoundError:
            yield Check(library, "error", "Not installed. Install Voice Lab again.")
    yield _optional("Window", display_problem(), "The command line works without one.")
    yield _optional("Speakers", output_problem(), "Calls are still spoken and recorded.")
    yield from _models()
    yield from _keys(project)


def examine_timing() -> Iterator[Check]:
    from voicelab_gui.workflows.timing_check.measure import DELAYS_MS, measure_timing

    try:
        measurements = measure_timing()
    except VoiceLabError as error:
        yield Check("Timing", "error", str(error))
        return
    for each in measurements:
        bound, errors = each.setting.bound_ms, each.errors_ms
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
        yield Check(
            f"Timing, {each.setting.name}",
            "ok" if each.p95_ms <= bound else "warning",
            detail,
            figures,
        )


def _optional(name: str, problem: str | None, comfort: str) -> Check:
    return (
        Check(name, "warning", f"{problem} {comfort}")
        if problem
        else Check(name, "ok", "Available")
    )


def _models() -> Iterator[Check]:
    if not local_extra_installed():
        yield Check("Embedded models", "warning", f"Not installed. {INSTALL_LOCAL}")
        return
    folder = models_folder().absolute()
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    if os.access(existing, os.W_OK):
        yield Check(
            "Model cache", "ok", f"{folder} ({shutil.disk_usage(existing).free / 1e9:.0f} GB free)"
        )
    else:
        yield Check("Model cache", "warning", f"{folder} is read-only. VOICELAB_CACHE moves it.")
    sizes = {name: source.download_mb for name, source in SOURCES.items()}
    for name, size in (sizes | dict.fromkeys(DEFAULT_VOICES.values(), 64)).items():
        if model_folder(name).is_dir():
            yield Check(name, "ok", "Ready")
        else:
            yield Check(name, "note", f"Fetched when a run needs it ({size:,} MB)")


def variables_needed(configs: Iterable[Config]) -> set[str]:
    """The names of the keys that these documents' models and agents need."""
    needed: set[str] = set()
    for config in configs:
        if isinstance(config, Endpoint):
            needed.update(key_variables(config))
        if isinstance(config, Agent):
            needed.update(config.key_variables())
        elif isinstance(config, Models):
            needed |= variables_needed(model for _, model in config if model)
        elif isinstance(config, Suite):
            needed |= variables_needed([config.models, *config.all_agents, *config.matrix.models])
    return needed


def _keys(project: Path) -> Iterator[Check]:
    loader = Loader()
    documents = filter(None, (loader.load(file.path) for file in project_files(project)))
    named = variables_needed(documents)
    for variable in sorted(named.union(USUAL_KEYS)):
        if source := source_of(variable, project):
            yield Check(variable, "ok", f"Set ({source})")
        elif variable in named:
            yield Check(variable, "warning", "Not set, and this project needs it.")
        else:
            yield Check(variable, "note", "Not set")
