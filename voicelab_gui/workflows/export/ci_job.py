"""Builds the GitHub Actions workflow or GitLab job that runs an exported suite.

The job produces the same files as `action.yml`. It does not use that action, which is available
only when Voice Lab's source is on GitHub.
"""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import slugify, translate_write_errors
from voicelab_gui.util.text import quote_names, shorten_path
from voicelab_gui.workflows.export.ci_install import (
    SOURCE_ENV_VAR,
    InstallStep,
    build_install_step,
    quote_for_ci_shell,
)

CiService = Literal["github", "gitlab"]

_PYTHON_VERSION = "3.12"
_RESULTS_FOLDER = "voicelab-results"
_JUNIT_FILE = f"{_RESULTS_FOLDER}/junit.xml"
_SUMMARY_FILE = f"{_RESULTS_FOLDER}/summary.md"


@dataclass(frozen=True)
class CiRequirements:
    """The keys, models and packages that a CI machine needs in order to run a suite."""

    secrets: list[str]
    embedded_models: list[str]
    """The names of the embedded models and voices that the suite uses."""
    user_hosted_agents: list[str]
    """The names of the agents that run on the user's own code or server."""
    extras: list[str]
    """The Voice Lab install extras that the suite's connectors need."""

    @property
    def cache_key(self) -> str:
        return (
            "voicelab-models-"
            + hashlib.sha256(ascii(self.embedded_models).encode()).hexdigest()[:12]
        )


@dataclass(frozen=True)
class CiJob:
    """The path and text of a CI job's file, with notes for the user."""

    path: Path
    text: str
    notes: list[str]


def build_ci_job(
    service: CiService,
    export: Path,
    repository: Path | None,
    requirements: CiRequirements,
    install_from: str | None,
) -> CiJob:
    """Return the CI job that runs an exported suite, without writing it.

    Raises InputError if the job's path holds a file that was not generated for this export.
    """
    job_folder = repository or export.parent
    # The user's text enters the job only as this slug and as quoted shell words.
    name = f"voicelab-{slugify(export.stem)}"
    file = export.relative_to(job_folder).as_posix()
    extras = (
        ["local", *requirements.extras] if requirements.embedded_models else requirements.extras
    )
    install = build_install_step(install_from, job_folder, extras)
    run = f"voicelab run {quote_for_ci_shell(f'./{file}')} --out {_RESULTS_FOLDER}/run"
    run += f" --junit {_JUNIT_FILE} --markdown {_SUMMARY_FILE}"
    if service == "github":
        path = job_folder / f".github/workflows/{name}.yml"
        document = _build_github_workflow(name, install, run, requirements)
        secrets = [_get_github_secret_name(variable) for variable in requirements.secrets]
        settings = "Settings > Secrets and variables > Actions"
        notes = [f"Commit {shorten_path(path)} with the export. The job runs on every push."]
    else:
        path = job_folder / f"{name}.gitlab-ci.yml"
        document = _build_gitlab_job(name, install, run, requirements)
        secrets = requirements.secrets
        settings = "Settings > CI/CD > Variables"
        include = f"include: [{{local: {path.name}}}]"
        notes = [
            f"Commit {shorten_path(path)} with the export, "
            f"and add this line to .gitlab-ci.yml: {include}"
        ]

    # This line identifies the jobs in users' repositories, so its wording must never change.
    marker = f"# Written by voicelab export for {json.dumps(file)}."
    _require_replaceable(path, marker, export)
    header = [
        marker,
        "# Exporting with --ci overwrites this file. To prevent that, delete the line above.",
    ]
    if secrets:
        notes.append(f"The job needs these secrets, under {settings}: {', '.join(secrets)}.")
        header.append(f"# {notes[-1]}")
    if not repository:
        notes.append(
            f"{job_folder} is not in a git repository. "
            "The job assumes that this folder will be the root of the repository."
        )
    if requirements.user_hosted_agents:
        notes.append(
            "The job does not install or start these agents: "
            f"{quote_names(requirements.user_hosted_agents)}. If they need packages, keys or a "
            "server, add those to the job. Then delete the job's first line, so that a later "
            "export does not overwrite it."
        )
    return CiJob(path, "\n".join([*header, _format_yaml(document)]), notes + install.notes)


def _require_replaceable(path: Path, marker: str, export: Path) -> None:
    """Raise InputError if writing a CI job to `path` would overwrite an unrelated file.

    A job that was generated earlier for the same export has `marker` as its first line.
    """
    with translate_write_errors(path):
        if not path.exists() or (
            path.is_file() and path.read_bytes().splitlines()[:1] == [marker.encode()]
        ):
            return
    raise InputError(
        f"{path} exists and is not marked as the job for {export}, so nothing was written. "
        "Move it, export to another name, or leave out --ci."
    )


def _get_github_secret_name(variable: str) -> str:
    """Return the name of the GitHub secret that holds an environment variable's value.

    GitHub does not allow a secret's name to begin with GITHUB_, except for its own token.
    """
    is_reserved = variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN"
    return f"VOICELAB_{variable}" if is_reserved else variable


def _build_github_workflow(
    name: str, install: InstallStep, run: str, requirements: CiRequirements
) -> dict[str, Any]:
    check: dict[str, Any] = {"name": f"Check {SOURCE_ENV_VAR}", "run": install.precheck_script}
    setup: dict[str, Any] = {"name": "Install Voice Lab", "run": install.command}
    if install.precheck_script:
        secret_or_variable = f"${{{{ secrets.{SOURCE_ENV_VAR} || vars.{SOURCE_ENV_VAR} }}}}"
        check, setup = (
            step | {"env": {SOURCE_ENV_VAR: secret_or_variable}} for step in (check, setup)
        )
    # Only the step that runs the calls gets the keys, so that install scripts cannot read them.
    env = {
        variable: f"${{{{ secrets.{_get_github_secret_name(variable)} }}}}"
        for variable in requirements.secrets
    }
    restore, save = [], []
    if requirements.embedded_models:
        env["VOICELAB_CACHE"] = "${{ runner.temp }}/voicelab-cache"
        cache = {"path": env["VOICELAB_CACHE"], "key": requirements.cache_key}
        restore = [{"id": "models", "uses": "actions/cache/restore@v5", "with": cache}]
        # Saving is a separate step, because the combined action saves nothing after a failed test.
        is_new = "steps.calls.outcome != 'skipped' && steps.models.outputs.cache-hit != 'true'"
        when = f"${{{{ !cancelled() && {is_new} }}}}"
        save = [{"if": when, "uses": "actions/cache/save@v5", "with": cache}]
    steps = [
        *([check] if install.precheck_script else []),
        {"uses": "actions/checkout@v5", "with": {"persist-credentials": False}},
        {"uses": "actions/setup-python@v6", "with": {"python-version": _PYTHON_VERSION}},
        setup,
        *restore,
        {"name": "Run the calls", "id": "calls", "run": run} | ({"env": env} if env else {}),
        {
            "name": "Post the summary",
            "if": f"${{{{ !cancelled() && hashFiles('{_SUMMARY_FILE}') != '' }}}}",
            "run": f'cat {_SUMMARY_FILE} >> "$GITHUB_STEP_SUMMARY"',
        },
        *save,
        {
            "name": "Keep the run and its reports",
            "if": "${{ always() }}",
            "uses": "actions/upload-artifact@v6",
            "with": {"name": name, "path": _RESULTS_FOLDER},
        },
    ]
    return {
        "name": name,
        "on": ["push", "workflow_dispatch"],
        "permissions": {"contents": "read"},
        "jobs": {name: {"runs-on": "ubuntu-latest", "steps": steps}},
    }


def _build_gitlab_job(
    name: str, install: InstallStep, run: str, requirements: CiRequirements
) -> dict[str, Any]:
    job: dict[str, Any] = {
        "image": f"python:{_PYTHON_VERSION}",
        "before_script": [step for step in (install.precheck_script, install.command) if step],
        "script": [run],
        "artifacts": {
            "when": "always",
            "paths": [_RESULTS_FOLDER],
            "reports": {"junit": _JUNIT_FILE},
        },
        # Otherwise the artifacts of earlier jobs would be unpacked into this job's results folder.
        "dependencies": [],
    }
    if requirements.embedded_models:
        # GitLab caches only what lies inside the checkout.
        job["variables"] = {"VOICELAB_CACHE": "$CI_PROJECT_DIR/.voicelab-cache"}
        job["cache"] = {
            "key": requirements.cache_key,
            "paths": [".voicelab-cache"],
            "when": "always",
        }
    return {name: job}


def _format_yaml(document: dict[str, Any]) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.scalarstring import LiteralScalarString

    def prepare(value: Any) -> Any:
        """Return a deep copy of the job's data that will be written as easily readable YAML.

        Copying stops YAML from writing a shared value as a reference, such as *id001. Scripts are
        marked to be written as multi-line blocks.
        """
        if isinstance(value, dict):
            return {key: prepare(item) for key, item in value.items()}
        if isinstance(value, list):
            return [prepare(item) for item in value]
        is_script = isinstance(value, str) and value.endswith("\n")
        return LiteralScalarString(value) if is_script else value

    yaml, text = YAML(), io.StringIO()
    yaml.width = 1_000_000  # A folded command is hard to read and to edit.
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(prepare(document), text)
    return text.getvalue()
