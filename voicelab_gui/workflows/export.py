"""Writes a suite as one file that CI can run from anywhere."""

from dataclasses import dataclass, field
from pathlib import Path

from voicelab_gui.config.dumping import inline_json
from voicelab_gui.config.kinds import Agent, Caller, Metric
from voicelab_gui.config.loading import Loader, load_suite
from voicelab_gui.config.placeholders import texts_in
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.config.project import recognise
from voicelab_gui.config.remote import PlatformAgent
from voicelab_gui.config.schema_files import naming_schema, write_named_schemas
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.core.files import json_text, relative_path, write_atomically, writing
from voicelab_gui.core.neighbours import with_its_imports
from voicelab_gui.core.problems import Problem, short_path
from voicelab_gui.core.secrets import HIDDEN, scrub
from voicelab_gui.providers.keys import env_folders, key_variables, learn_keys_in
from voicelab_gui.runner.expand import expand, models_used
from voicelab_gui.store.runs import is_part_of_run
from voicelab_gui.workflows.ci_job import CiService, Needs, ci_job

_OTHERWISE = "Export into the git repository that holds it, where nothing needs copying."


@dataclass(frozen=True)
class Exported:
    file: Path
    companions: list[Path]
    notes: list[str]
    warnings: list[Problem]
    job: Path | None = None
    secrets: list[str] = field(default_factory=list)
    """The names of the variables that a run needs."""


def export_suite(
    suite_path: Path, out: Path, *, ci: CiService | None = None, install_from: str | None = None
) -> Exported:
    """The same project always gives the same bytes. A refusal comes before any writing."""
    if install_from and not ci:
        raise InputError("--install-from is for a CI job. Add --ci github or --ci gitlab.")
    loader = Loader()
    suite, warnings = load_suite(suite_path, loader)
    out = out.resolve()
    check_destination(out, suite_path, loader)
    if out.is_file() and out.stat().st_size and not ((old := recognise(out)) and old.exported):
        raise InputError(f"{out} exists and is not an export, so it is kept. Choose another name.")
    packer = _Packer(out)
    document = inline_json(suite, packer.name) | {"exported": True}
    learn_keys_in(env_folders(suite_path, Path.cwd()))
    for place, value in texts_in(document):
        if scrub(value).count(HIDDEN) > value.count(HIDDEN):
            raise InputError(
                f"{'/'.join(map(str, place))} in the suite holds a key from the environment or a "
                ".env file, and an export is shared. Take it out: write {{env.NAME}} in an agent's "
                'settings, and forbid a key with a "matches" pattern.'
            )
    text = naming_schema(json_text(document), "suite", in_subfolder=False)
    needs = _needs_of(suite)
    job = ci_job(ci, out, _repository(out), needs, install_from) if ci else None

    for source, target in packer.copies.items():
        with writing(target):
            write_atomically(target, source.read_bytes())
    write_atomically(out, text)
    write_named_schemas({out: text})
    notes = [*packer.notes, *_notes_on_plug_ins(suite)]
    notes += filter(None, (agent.needs_in_ci() for agent in suite.all_agents))
    if job:
        write_atomically(job.path, job.text)
        notes += job.notes
    else:
        notes += _notes_for_own_job(needs)
    companions = list(packer.copies.values())
    return Exported(out, companions, notes, warnings, job.path if job else None, needs.secrets)


def check_destination(out: Path, suite_path: Path, loader: Loader) -> None:
    if out in loader.files_under(suite_path.resolve()):
        raise InputError(f"{out} is one of the suite's own files. Export to another name.")
    if is_part_of_run(out):
        raise InputError(f"{out} is part of a run. Export to another name.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")


def distinct_calls(suite: Suite) -> list[CallPlan]:
    """One for each case and agent: a repeat needs nothing that the first call does not."""
    return expand(suite.model_copy(update={"repeats": 1}), seed=0)


def _needs_of(suite: Suite) -> Needs:
    plans = distinct_calls(suite)
    endpoints = models_used(plans)
    secrets = {name for owner in suite.all_agents for name in owner.key_variables()}
    secrets.update(*map(key_variables, endpoints))
    embedded = {endpoint.model for endpoint in endpoints if endpoint.embedded}
    if suite.models.tts.model in embedded:
        embedded.update(filter(None, (plan.voice(who) for plan in plans for who in SPEAKERS)))
    own_agents = [
        agent.name
        for agent in suite.agents
        if not (agent.has_prompt or isinstance(agent, PlatformAgent))
    ]
    extras = {extra.name for agent in suite.all_agents for extra in agent.extras()}
    return Needs(sorted(secrets), sorted(embedded), own_agents, sorted(extras))


def _notes_on_plug_ins(suite: Suite) -> list[str]:
    metrics = [*suite.metrics, *(each for case in suite.scenarios for each in case.metrics)]
    callers = [case.caller for case in suite.scenarios]
    parts: list[Agent | Metric | Caller] = [*suite.all_agents, *metrics, *callers]
    added = {part.type for part in parts if not type(part).__module__.startswith("voicelab_gui.")}
    return [
        f'The type "{name}" is a plug-in\'s. Install that in CI, or name it in VOICELAB_PLUGINS.'
        for name in sorted(added)
    ]


def _notes_for_own_job(needs: Needs) -> list[str]:
    notes = []
    if needs.secrets:
        notes.append(f"It reads keys from {', '.join(needs.secrets)}.")
    if needs.extras:
        notes.append(f"Install Voice Lab there with these extras: {', '.join(needs.extras)}.")
    if needs.embedded:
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
            self.notes[f"It runs {short_path(path)} from the repository, as it is at the time."] = (
                None
            )
            return relative_path(path, self.out.parent)
        shelf = self._shelf(path.parent)
        for file in with_its_imports(path, _OTHERWISE):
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
