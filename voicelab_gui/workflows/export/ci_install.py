"""Builds the step of a CI job that installs Voice Lab.

Voice Lab is not on PyPI, where anyone could take its name, so pip is always given a URL or a path.
"""

import json
import re
import shlex
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from voicelab_gui.core.errors import InputError

SOURCE_ENV_VAR = "VOICELAB_SOURCE"
_DISTRIBUTION = "voicelab-gui"
_PIP_INSTALL = "python -m pip install"
_EXAMPLE_URL = "git+https://HOST/OWNER/REPOSITORY.git@TAG"
_REQUIRE_SOURCE_SCRIPT = f"""\
if [ -z "${{{SOURCE_ENV_VAR}:-}}" ]; then
  echo "{SOURCE_ENV_VAR} is not set, so Voice Lab cannot be installed." >&2
  echo "Set it in the CI variables to a path, or a URL such as {_EXAMPLE_URL}" >&2
  exit 2
fi
"""


@dataclass(frozen=True)
class InstallStep:
    """The shell command that installs Voice Lab in a CI job, with notes for the user."""

    command: str
    precheck_script: str = ""
    """A script that runs first and fails if the CI variable for the source is needed but unset."""
    notes: list[str] = field(default_factory=list)


def quote_for_ci_shell(text: str) -> str:
    """Quote text so that a CI job's shell passes it unchanged, as one argument.

    Empty quotes are inserted after each $, so that the CI service does not read the text that
    follows as the name of a variable.
    """
    return shlex.quote(text).replace("$", "$''")


def build_install_step(
    install_from: str | None, job_folder: Path, extras: list[str]
) -> InstallStep:
    """Return the CI step that installs Voice Lab with the given pip extras.

    It installs from the URL or path in `install_from`. Without one, it uses the git commit that
    this copy was installed from, and failing that, a CI variable. `job_folder` is the folder in
    which the job runs.
    """
    extra = f"[{','.join(extras)}]" if extras else ""
    chosen = (install_from or "").strip()
    source = _validate_source(chosen, job_folder) if chosen else _find_installed_source()
    if source is None or source == SOURCE_ENV_VAR:
        command = (
            f'case "${SOURCE_ENV_VAR}" in\n'
            f'  *://*) {_PIP_INSTALL} "{_DISTRIBUTION}{extra} @ ${{{SOURCE_ENV_VAR}}}" ;;\n'
            f'  *) {_PIP_INSTALL} "$(realpath -- "${SOURCE_ENV_VAR}"){extra}" ;;\n'
            "esac\n"
        )
        note = (
            f"Set the CI variable {SOURCE_ENV_VAR} to where pip can get Voice Lab, such as "
            f"{_EXAMPLE_URL}, or export with --install-from. Otherwise the job will fail."
        )
        return InstallStep(command, _REQUIRE_SOURCE_SCRIPT, [note])
    requirement = f"{_DISTRIBUTION}{extra} @ {source}" if "://" in source else source + extra
    notes = [f"The job installs Voice Lab from {source}, so CI must be able to access it."]
    return InstallStep(f"{_PIP_INSTALL} {quote_for_ci_shell(requirement)}", notes=notes)


def _validate_source(source: str, job_folder: Path) -> str:
    """Return the place to install Voice Lab from, as a URL or path that pip accepts.

    Raises InputError if `source` is neither a URL nor a path.
    """
    if source == SOURCE_ENV_VAR:
        return source
    # The job chooses the extras, so any package name or extras in the source are dropped.
    source = re.sub(r"^voicelab[-_]gui(\[[\w, ]*\])?\s*@\s*|\[[\w, ]*\]$", "", source)
    if "://" in source:
        return _validate_url(source)
    path = Path(source).resolve()
    if path.exists() and path.is_relative_to(job_folder):
        source = path.relative_to(job_folder).as_posix()
    elif re.match(r"[\w.-]+@[\w.-]+:", source) or not re.search(r"/|\.(whl|gz|zip)$", source):
        raise InputError(
            "--install-from is neither a URL nor a path, and Voice Lab cannot be installed by "
            f"name. Give a path such as ./vendor/voicelab, or a URL such as {_EXAMPLE_URL}."
        )
    return source if source.startswith(("/", "./", "../")) else f"./{source}"


def _validate_url(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError(
            f"--install-from is not a valid URL. Write it as {_EXAMPLE_URL}."
        ) from None
    has_login = parts.password or (parts.username and not parts.scheme.endswith("ssh"))
    if has_login or re.search(r"(key|token|secret|sig|signature)=", parts.query, re.IGNORECASE):
        raise InputError(
            "--install-from contains a login or a token, which must not be written to a file. "
            f"Write --install-from {SOURCE_ENV_VAR}, and keep the URL in a CI secret of that name."
        )
    is_bare_git = "+" not in parts.scheme and re.search(r"\.git(@|$)", parts.path)
    return ("git+" if is_bare_git else "") + url.replace(" ", "%20")


def _find_installed_source() -> str | None:
    """Return the URL of the commit that this copy was installed from, if it came from git."""
    try:
        origin = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "")
        parts, commit = urlsplit(origin["url"]), origin["vcs_info"]["commit_id"]
        if origin["vcs_info"]["vcs"] != "git" or not parts.hostname:
            return None
    except (metadata.PackageNotFoundError, ValueError, KeyError, TypeError):
        return None
    # In an SSH URL, "git" is the hosting service's account name, not a secret.
    account = "git@" if parts.scheme == "ssh" and parts.username == "git" else ""
    subdirectory = f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else ""
    host = parts.netloc.rpartition("@")[2]
    return f"git+{parts.scheme}://{account}{host}{parts.path}@{commit}{subdirectory}"
