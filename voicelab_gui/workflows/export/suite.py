"""Writes a suite as one file that CI can run from anywhere."""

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

_OTHERWISE = "Export into the git repository that holds it, where nothing needs copying."


@dataclass(frozen=True)
class ExportResult:
    file: Path
    companions: list[Path]
    notes: list[str]
    warnings: list[Problem]
    job: Path | None = None
    secrets: list[str] = field(default_factory=list)
    """The names of the variables that a run needs."""


def export_suite(
    suite_path: Path, out: Path, *, ci: CiService | None = None, install_from: str | None = None
) -> ExportResult:
    """The same project always gives the same bytes. A refusal comes before any writing."""
    if install_from and not ci:
        raise InputError("--install-from is for a CI job. Add --ci github or --ci gitlab.")
    loader = ConfigLoader()
    suite, warnings = load_suite(suite_path, loader)
    out = out.resolve()
    check_destination(out, suite_path, loader)
    if (
        out.is_file()
        and out.stat().st_size
        and not ((old := identify_project_file(out)) and old.is_exported)
    ):
        raise InputError(f"{out} exists and is not an export, so it is kept. Choose another name.")
    packer = _Packer(out)
    document = to_inline_json(suite, packer.name) | {"exported": True}
    register_env_secrets(find_env_folders(suite_path, Path.cwd()))
    for place, value in iter_strings(document):
        if redact(value).count(REDACTED) > value.count(REDACTED):
            raise InputError(
                f"{'/'.join(map(str, place))} in the suite holds a key from the environment or a "
                ".env file, and an export is shared. Take it out: write {{env.NAME}} in an agent's "
                'settings, and forbid a key with a "matches" pattern.'
            )
    text = add_schema_reference(format_json(document), "suite", in_subfolder=False)
    needs = _needs_of(suite)
    job = build_ci_job(ci, out, _repository(out), needs, install_from) if ci else None

    for source, target in packer.copies.items():
        with translate_write_errors(target):
            write_atomically(target, source.read_bytes())
    write_atomically(out, text)
    write_referenced_schemas({out: text})
    notes = [*packer.notes, *_notes_on_plug_ins(suite)]
    notes += filter(None, (agent.describe_ci_requirements() for agent in suite.all_agents))
    if job:
        write_atomically(job.path, job.text)
        notes += job.notes
    else:
        notes += _notes_for_own_job(needs)
    companions = list(packer.copies.values())
    return ExportResult(out, companions, notes, warnings, job.path if job else None, needs.secrets)


def check_destination(out: Path, suite_path: Path, loader: ConfigLoader) -> None:
    if out in loader.collect_dependencies(suite_path.resolve()):
        raise InputError(f"{out} is one of the suite's own files. Export to another name.")
    if is_part_of_run(out):
        raise InputError(f"{out} is part of a run. Export to another name.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")


def plan_distinct_calls(suite: Suite) -> list[CallPlan]:
    """One for each case and agent: a repeat needs nothing that the first call does not."""
    return expand(suite.model_copy(update={"repeats": 1}), seed=0)


def _needs_of(suite: Suite) -> CiRequirements:
    plans = plan_distinct_calls(suite)
    endpoints = models_used(plans)
    secrets = {name for owner in suite.all_agents for name in owner.required_key_variables()}
    secrets.update(*map(get_key_variables, endpoints))
    embedded = {endpoint.model for endpoint in endpoints if endpoint.is_embedded}
    if suite.models.tts.model in embedded:
        embedded.update(filter(None, (plan.voice(who) for plan in plans for who in SPEAKERS)))
    own_agents = [
        agent.name
        for agent in suite.agents
        if not (agent.has_prompt or isinstance(agent, PlatformAgent))
    ]
    extras = {extra.name for agent in suite.all_agents for extra in agent.required_extras()}
    return CiRequirements(sorted(secrets), sorted(embedded), own_agents, sorted(extras))


def _notes_on_plug_ins(suite: Suite) -> list[str]:
    metrics = [*suite.metrics, *(each for case in suite.scenarios for each in case.metrics)]
    callers = [case.caller for case in suite.scenarios]
    parts: list[Agent | Metric | Caller] = [*suite.all_agents, *metrics, *callers]
    added = {part.type for part in parts if not type(part).__module__.startswith("voicelab_gui.")}
    return [
        f'The type "{name}" is a plug-in\'s. Install that in CI, or name it in VOICELAB_PLUGINS.'
        for name in sorted(added)
    ]


def _notes_for_own_job(needs: CiRequirements) -> list[str]:
    notes = []
    if needs.secrets:
        notes.append(f"It reads keys from {', '.join(needs.secrets)}.")
    if needs.extras:
        notes.append(f"Install Voice Lab there with these extras: {', '.join(needs.extras)}.")
    if needs.embedded_models:
        notes.append("It uses embedded models, so install Voice Lab there with the local extra.")
    return notes


@dataclass
class _Packer:
    """Decides how the exported file names each recording and Python file."""

    out: Path
    copies: dict[Path, Path] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    _shelves: dict[Path, Path] = field(default_factory=dict)

    def name(self, path: Path) -> str:
        is_code = path.suffix == ".py"
        repository = _repository(path)
        # CI must test the agent as it is in each commit, not as it was on the day of the export.
        if is_code and repository and self.out.is_relative_to(repository):
            self.notes[
                f"It runs {shorten_path(path)} from the repository, as it is at the time."
            ] = None
            return relative_path(path, self.out.parent)
        shelf = self._shelf(path.parent)
        for file in find_script_files(path, _OTHERWISE):
            self.copies[file] = shelf / file.relative_to(path.parent)
        self.notes[f"Keep the folder {self.out.stem}.files beside it."] = None
        if is_code:
            note = (
                f"That folder holds a copy of {path.name} as it is now, but no data file that it "
                "opens. To have CI test later changes, export into the agent's git repository."
            )
            self.notes[note] = None
        return relative_path(self.copies[path], self.out.parent)

    def _shelf(self, folder: Path) -> Path:
        """Files from different folders are kept apart, since their names may clash."""
        beside = self.out.with_name(f"{self.out.stem}.files")
        return self._shelves.setdefault(folder, beside / str(len(self._shelves) + 1))


def _repository(path: Path) -> Path | None:
    return next((folder for folder in path.parents if (folder / ".git").exists()), None)
