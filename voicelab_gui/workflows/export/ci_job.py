"""The GitHub Actions workflow or GitLab job that runs an export.

It leaves the same files as `action.yml`, but does not use it: the action is within reach only
when Voice Lab's source is on GitHub.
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

_PYTHON = "3.12"
_RESULTS = "voicelab-results"
_REPORT = f"{_RESULTS}/junit.xml"
_SUMMARY = f"{_RESULTS}/summary.md"


@dataclass(frozen=True)
class CiRequirements:
    """What a suite asks of the machine that runs it."""

    secrets: list[str]
    embedded_models: list[str]
    """The embedded models and voices."""
    user_hosted_agents: list[str]
    """Those that are the user's own code or server."""
    extras: list[str]
    """Those that its connectors need."""

    @property
    def cache_key(self) -> str:
        return (
            "voicelab-models-"
            + hashlib.sha256(ascii(self.embedded_models).encode()).hexdigest()[:12]
        )


@dataclass(frozen=True)
class CiJob:
    path: Path
    text: str
    notes: list[str]


def build_ci_job(
    service: CiService,
    export: Path,
    repository: Path | None,
    needs: CiRequirements,
    install_from: str | None,
) -> CiJob:
    """Writes nothing. Raises InputError if the job's place holds a file that is not its own."""
    top = repository or export.parent
    # Of the user's words, only this slug and quoted shell words go into the job.
    name, file = f"voicelab-{slugify(export.stem)}", export.relative_to(top).as_posix()
    install = build_install_step(
        install_from, top, ["local"] * bool(needs.embedded_models) + needs.extras
    )
    run = f"voicelab run {quote_for_ci_shell(f'./{file}')} --out {_RESULTS}/run --junit {_REPORT}"
    run += f" --markdown {_SUMMARY}"
    if service == "github":
        path, document = top / f".github/workflows/{name}.yml", _github(name, install, run, needs)
        secrets = [_github_secret(variable) for variable in needs.secrets]
        settings = "Settings > Secrets and variables > Actions"
        notes = [f"Commit {shorten_path(path)} with it. It runs on every push."]
    else:
        path, document = top / f"{name}.gitlab-ci.yml", _gitlab(name, install, run, needs)
        secrets, settings = needs.secrets, "Settings > CI/CD > Variables"
        include = f"include: [{{local: {path.name}}}]"
        notes = [f"Commit {shorten_path(path)} with it, and add to .gitlab-ci.yml: {include}"]

    marker = f"# Written by voicelab export for {json.dumps(file)}."
    _check_is_ours(path, marker, export)
    header = [marker, "# Exporting with --ci replaces this file while the line above is there."]
    if secrets:
        notes.append(f"The job needs these secrets, under {settings}: {', '.join(secrets)}.")
        header.append(f"# {notes[-1]}")
    if not repository:
        notes.append(f"{top} is in no git repository, so the job takes it for the top of one.")
    if needs.user_hosted_agents:
        notes.append(
            f"The job installs and starts nothing for {quote_names(needs.user_hosted_agents)}. If that takes "
            "packages, keys or a server, add them to the job and delete its first line."
        )
    return CiJob(path, "\n".join([*header, _yaml(document)]), notes + install.notes)


def _check_is_ours(path: Path, marker: str, export: Path) -> None:
    with translate_write_errors(path):
        if not path.exists() or (
            path.is_file() and path.read_bytes().splitlines()[:1] == [marker.encode()]
        ):
            return
    raise InputError(
        f"{path} exists and is not marked as the job for {export}, so nothing was written. "
        "Move it, export to another name, or leave out --ci."
    )


def _github_secret(variable: str) -> str:
    """GitHub lets no secret's name begin with GITHUB_, apart from its own token."""
    is_reserved = variable.upper().startswith("GITHUB_") and variable != "GITHUB_TOKEN"
    return f"VOICELAB_{variable}" if is_reserved else variable


def _github(name: str, install: InstallStep, run: str, needs: CiRequirements) -> dict[str, Any]:
    check: dict[str, Any] = {"name": f"Check {SOURCE_ENV_VAR}", "run": install.precheck_script}
    setup: dict[str, Any] = {"name": "Install Voice Lab", "run": install.command}
    if install.precheck_script:
        either = f"${{{{ secrets.{SOURCE_ENV_VAR} || vars.{SOURCE_ENV_VAR} }}}}"
        check, setup = (step | {"env": {SOURCE_ENV_VAR: either}} for step in (check, setup))
    # The keys go to this one step, so that nothing which is being installed can read them.
    env = {variable: f"${{{{ secrets.{_github_secret(variable)} }}}}" for variable in needs.secrets}
    restore, save = [], []
    if needs.embedded_models:
        env["VOICELAB_CACHE"] = "${{ runner.temp }}/voicelab-cache"
        cache = {"path": env["VOICELAB_CACHE"], "key": needs.cache_key}
        restore = [{"id": "models", "uses": "actions/cache/restore@v5", "with": cache}]
        # Saved apart, since the combined action saves nothing after a failed test.
        is_new = "steps.calls.outcome != 'skipped' && steps.models.outputs.cache-hit != 'true'"
        when = f"${{{{ !cancelled() && {is_new} }}}}"
        save = [{"if": when, "uses": "actions/cache/save@v5", "with": cache}]
    steps = [
        *([check] if install.precheck_script else []),
        {"uses": "actions/checkout@v5", "with": {"persist-credentials": False}},
        {"uses": "actions/setup-python@v6", "with": {"python-version": _PYTHON}},
        setup,
        *restore,
        {"name": "Run the calls", "id": "calls", "run": run} | ({"env": env} if env else {}),
        {
            "name": "Post the summary",
            "if": f"${{{{ !cancelled() && hashFiles('{_SUMMARY}') != '' }}}}",
            "run": f'cat {_SUMMARY} >> "$GITHUB_STEP_SUMMARY"',
        },
        *save,
        {
            "name": "Keep the run and its reports",
            "if": "${{ always() }}",
            "uses": "actions/upload-artifact@v6",
            "with": {"name": name, "path": _RESULTS},
        },
    ]
    return {
        "name": name,
        "on": ["push", "workflow_dispatch"],
        "permissions": {"contents": "read"},
        "jobs": {name: {"runs-on": "ubuntu-latest", "steps": steps}},
    }


def _gitlab(name: str, install: InstallStep, run: str, needs: CiRequirements) -> dict[str, Any]:
    job: dict[str, Any] = {
        "image": f"python:{_PYTHON}",
        "before_script": [step for step in (install.precheck_script, install.command) if step],
        "script": [run],
        "artifacts": {"when": "always", "paths": [_RESULTS], "reports": {"junit": _REPORT}},
        # The run folders of earlier jobs would be unpacked where this one must write its own.
        "dependencies": [],
    }
    if needs.embedded_models:
        # GitLab caches only what lies inside the checkout.
        job["variables"] = {"VOICELAB_CACHE": "$CI_PROJECT_DIR/.voicelab-cache"}
        job["cache"] = {"key": needs.cache_key, "paths": [".voicelab-cache"], "when": "always"}
    return {name: job}


def _yaml(document: dict[str, Any]) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.scalarstring import LiteralScalarString

    def readable(value: Any) -> Any:
        """A fresh copy, which needs no anchors, with scripts as blocks."""
        if isinstance(value, dict):
            return {key: readable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [readable(item) for item in value]
        is_script = isinstance(value, str) and value.endswith("\n")
        return LiteralScalarString(value) if is_script else value

    yaml, text = YAML(), io.StringIO()
    yaml.width = 1_000_000  # A folded command is hard to read and to edit.
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(readable(document), text)
    return text.getvalue()
