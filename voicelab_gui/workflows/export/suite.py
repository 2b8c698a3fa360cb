"""Exports a suite as one self-contained file that CI can run from any folder."""

from dataclasses import dataclass, field
from pathlib import Path

from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.loading.project_scanner import identify_project_file
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import Agent, Caller, Metric
from voicelab_gui.config.models.placeholders import iter_strings
from voicelab_gui.config.models.remote_agent import PlatformAgent
from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.schemas.project_copies import (
    add_schema_reference,
    write_referenced_schemas,
)
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.core.problems import Problem
from voicelab_gui.providers.keys import find_env_folders, get_key_variables, register_env_secrets
from voicelab_gui.runner.planning.expand import expand, models_used
from voicelab_gui.store.run_folder import is_part_of_run
from voicelab_gui.util.files import (
    format_json,
    relative_path,
    translate_write_errors,
    write_atomically,
)
from voicelab_gui.util.secrets import REDACTED, redact
from voicelab_gui.util.text import shorten_path
from voicelab_gui.util.user_code import find_script_files
from voicelab_gui.workflows.export.ci_job import CiRequirements, CiService, build_ci_job

_UNCOPYABLE_CODE_ADVICE = (
    "Export into the git repository that contains the code, so that nothing has to be copied."
)


@dataclass(frozen=True)
class ExportResult:
    """The files that an export wrote, with notes and warnings for the user."""

    file: Path
    companions: list[Path]
    """The other files that must be kept with the exported file."""
    notes: list[str]
    warnings: list[Problem]
    job: Path | None = None
    """The CI job's file, if one was written."""
    secrets: list[str] = field(default_factory=list)
    """The names of the environment variables that must hold API keys when the export is run."""


def export_suite(
    suite_path: Path, out: Path, *, ci: CiService | None = None, install_from: str | None = None
) -> ExportResult:
    """Export a suite to the file `out`, and also write a job for the CI service `ci`, if given.

    The same project always produces the same bytes. If the export is refused, InputError is raised
    before any file is written.
    """
    if install_from and not ci:
        raise InputError("--install-from applies only to a CI job. Add --ci github or --ci gitlab.")
    loader = ConfigLoader()
    suite, warnings = load_suite(suite_path, loader)
    out = out.resolve()
    check_destination(out, suite_path, loader)
    if (
        out.is_file()
        and out.stat().st_size
        and not ((old := identify_project_file(out)) and old.is_exported)
    ):
        raise InputError(
            f"{out} exists and is not an export, so it was not overwritten. Choose another name."
        )
    packer = _FilePacker(out)
    document = to_inline_json(suite, packer.add_file) | {"exported": True}
    register_env_secrets(find_env_folders(suite_path, Path.cwd()))
    for place, value in iter_strings(document):
        if redact(value).count(REDACTED) > value.count(REDACTED):
            raise InputError(
                f"{'/'.join(map(str, place))} in the suite holds a key from the environment or a "
                ".env file, which must not be shared in an export. Remove the key. "
                "In an agent's settings, write {{env.NAME}} instead. To check that an agent never "
                'says a key, use a "matches" metric with a pattern.'
            )
    text = add_schema_reference(format_json(document), "suite", in_subfolder=False)
    requirements = _find_ci_requirements(suite)
    job = build_ci_job(ci, out, _find_repository(out), requirements, install_from) if ci else None

    for source, target in packer.copies.items():
        with translate_write_errors(target):
            write_atomically(target, source.read_bytes())
    write_atomically(out, text)
    write_referenced_schemas({out: text})
    notes = [*packer.notes, *_build_plug_in_notes(suite)]
    notes += filter(None, (agent.describe_ci_requirements() for agent in suite.all_agents))
    if job:
        write_atomically(job.path, job.text)
        notes += job.notes
    else:
        notes += _build_requirement_notes(requirements)
    companions = list(packer.copies.values())
    return ExportResult(
        out, companions, notes, warnings, job.path if job else None, requirements.secrets
    )


def check_destination(out: Path, suite_path: Path, loader: ConfigLoader) -> None:
    """Raise InputError if `out` is a folder, one of the suite's files, or part of a run."""
    if out in loader.collect_dependencies(suite_path.resolve()):
        raise InputError(f"{out} is one of the suite's own files. Export to another name.")
    if is_part_of_run(out):
        raise InputError(f"{out} is part of a run. Export to another name.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")


def plan_distinct_calls(suite: Suite) -> list[CallPlan]:
    """Return the plan of each call that a suite would make if its `repeats` setting were 1."""
    return expand(suite.model_copy(update={"repeats": 1}), seed=0)


def _find_ci_requirements(suite: Suite) -> CiRequirements:
    plans = plan_distinct_calls(suite)
    endpoints = models_used(plans)
    secrets = {name for agent in suite.all_agents for name in agent.required_key_variables()}
    secrets.update(*map(get_key_variables, endpoints))
    embedded = {endpoint.model for endpoint in endpoints if endpoint.is_embedded}
    if suite.models.tts.model in embedded:
        embedded.update(
            filter(None, (plan.voice(speaker) for plan in plans for speaker in SPEAKERS))
        )
    user_hosted_agents = [
        agent.name
        for agent in suite.agents
        if not (agent.has_prompt or isinstance(agent, PlatformAgent))
    ]
    extras = {extra.name for agent in suite.all_agents for extra in agent.required_extras()}
    return CiRequirements(sorted(secrets), sorted(embedded), user_hosted_agents, sorted(extras))


def _build_plug_in_notes(suite: Suite) -> list[str]:
    metrics = [
        *suite.metrics,
        *(metric for scenario in suite.scenarios for metric in scenario.metrics),
    ]
    callers = [scenario.caller for scenario in suite.scenarios]
    parts: list[Agent | Metric | Caller] = [*suite.all_agents, *metrics, *callers]
    plug_in_types = {
        part.type for part in parts if not type(part).__module__.startswith("voicelab_gui.")
    }
    return [
        f'The type "{name}" comes from a plug-in. '
        "Install the plug-in in CI, or name it in VOICELAB_PLUGINS."
        for name in sorted(plug_in_types)
    ]


def _build_requirement_notes(requirements: CiRequirements) -> list[str]:
    """Return notes on what the export needs, for a user who writes their own CI job."""
    notes = []
    if requirements.secrets:
        notes.append(f"The export reads API keys from {', '.join(requirements.secrets)}.")
    if requirements.extras:
        notes.append(
            f"In CI, install Voice Lab with these extras: {', '.join(requirements.extras)}."
        )
    if requirements.embedded_models:
        notes.append(
            "The export uses embedded models, so in CI, install Voice Lab with the local extra."
        )
    return notes


@dataclass
class _FilePacker:
    """Decides which recordings and Python files an export copies, and how it refers to them."""

    out: Path
    copies: dict[Path, Path] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    _copy_folders: dict[Path, Path] = field(default_factory=dict)

    def add_file(self, path: Path) -> str:
        """Plan to copy a recording or script next to the export, and return the path to refer to.

        A script is not copied if the export is written inside the script's git repository.
        """
        is_code = path.suffix == ".py"
        repository = _find_repository(path)
        # CI must test the agent as it is in each commit, not as it was on the day of the export.
        if is_code and repository and self.out.is_relative_to(repository):
            note = (
                f"The export refers to {shorten_path(path)} instead of copying it, so CI tests the "
                "version in each commit."
            )
            self.notes[note] = None
            return relative_path(path, self.out.parent)
        copy_folder = self._choose_copy_folder(path.parent)
        for file in find_script_files(path, _UNCOPYABLE_CODE_ADVICE):
            self.copies[file] = copy_folder / file.relative_to(path.parent)
        self.notes[f"Keep the folder {self.out.stem}.files next to the exported file."] = None
        if is_code:
            note = (
                f"The export includes a copy of {path.name} as it is now, but not the data files "
                "that the code opens. To have CI test later changes, export into the agent's "
                "git repository."
            )
            self.notes[note] = None
        return relative_path(self.copies[path], self.out.parent)

    def _choose_copy_folder(self, folder: Path) -> Path:
        """Return the folder of the export into which the files from `folder` are copied.

        Each source folder gets a separate numbered folder, so that equal file names cannot clash.
        """
        root = self.out.with_name(f"{self.out.stem}.files")
        return self._copy_folders.setdefault(folder, root / str(len(self._copy_folders) + 1))


def _find_repository(path: Path) -> Path | None:
    return next((folder for folder in path.parents if (folder / ".git").exists()), None)
