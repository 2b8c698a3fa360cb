"""How a CI job installs Voice Lab.

It is not on PyPI, where anyone could take its name, so pip is always given a URL or a path.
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
_PIP = "python -m pip install"
_EXAMPLE = "git+https://HOST/OWNER/REPOSITORY.git@TAG"
_CHECK = f"""\
if [ -z "${{{SOURCE_ENV_VAR}:-}}" ]; then
  echo "{SOURCE_ENV_VAR} is not set, so Voice Lab cannot be installed." >&2
  echo "Set it in the CI variables to a path, or a URL such as {_EXAMPLE}" >&2
  exit 2
fi
"""


@dataclass(frozen=True)
class InstallStep:
    command: str
    precheck_script: str = ""
    """Comes first, when the source is left to a CI variable."""
    notes: list[str] = field(default_factory=list)


def quote_for_ci_shell(text: str) -> str:
    """One word to the shell. Each $ is parted from what follows, which a CI service may expand."""
    return shlex.quote(text).replace("$", "$''")


def build_install_step(install_from: str | None, top: Path, extras: list[str]) -> InstallStep:
    """`top` is the folder that the job runs in."""
    extra = f"[{','.join(extras)}]" if extras else ""
    chosen = (install_from or "").strip()
    source = _checked(chosen, top) if chosen else _own_source()
    if source is None or source == SOURCE_ENV_VAR:
        command = (
            f'case "${SOURCE_ENV_VAR}" in\n'
            f'  *://*) {_PIP} "{_DISTRIBUTION}{extra} @ ${{{SOURCE_ENV_VAR}}}" ;;\n'
            f'  *) {_PIP} "$(realpath -- "${SOURCE_ENV_VAR}"){extra}" ;;\n'
            "esac\n"
        )
        note = (
            f"Set the CI variable {SOURCE_ENV_VAR} to where pip can get Voice Lab, such as "
            f"{_EXAMPLE}, or export with --install-from. The job fails until then."
        )
        return InstallStep(command, _CHECK, [note])
    requirement = f"{_DISTRIBUTION}{extra} @ {source}" if "://" in source else source + extra
    notes = [f"The job installs Voice Lab from {source}, which must be within its reach."]
    return InstallStep(f"{_PIP} {quote_for_ci_shell(requirement)}", notes=notes)


def _checked(source: str, top: Path) -> str:
    if source == SOURCE_ENV_VAR:
        return source
    # The job chooses the extra, so a name or an extra that comes with the source is dropped.
    source = re.sub(r"^voicelab[-_]gui(\[[\w, ]*\])?\s*@\s*|\[[\w, ]*\]$", "", source)
    if "://" in source:
        return _checked_url(source)
    here = Path(source).resolve()
    if here.exists() and here.is_relative_to(top):
        source = here.relative_to(top).as_posix()
    elif re.match(r"[\w.-]+@[\w.-]+:", source) or not re.search(r"/|\.(whl|gz|zip)$", source):
        raise InputError(
            "--install-from is neither a URL nor a path, and Voice Lab cannot be installed by "
            f"name. Give a path such as ./vendor/voicelab, or a URL such as {_EXAMPLE}."
        )
    return source if source.startswith(("/", "./", "../")) else f"./{source}"


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError(f"--install-from is not a valid URL. Write it as {_EXAMPLE}.") from None
    has_login = parts.password or (parts.username and not parts.scheme.endswith("ssh"))
    if has_login or re.search(r"(key|token|secret|sig|signature)=", parts.query, re.IGNORECASE):
        raise InputError(
            "--install-from holds a login or a token, which must not be written to a file. "
            f"Write --install-from {SOURCE_ENV_VAR}, and keep the URL in a CI secret of that name."
        )
    is_bare_git = "+" not in parts.scheme and re.search(r"\.git(@|$)", parts.path)
    return ("git+" if is_bare_git else "") + url.replace(" ", "%20")


def _own_source() -> str | None:
    """The commit that this copy was installed from, if pip fetched it from a git server."""
    try:
        origin = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "")
        parts, commit = urlsplit(origin["url"]), origin["vcs_info"]["commit_id"]
        if origin["vcs_info"]["vcs"] != "git" or not parts.hostname:
            return None
    except (metadata.PackageNotFoundError, ValueError, KeyError, TypeError):
        return None
    # Over SSH, "git" is the service's account and no secret.
    account = "git@" if parts.scheme == "ssh" and parts.username == "git" else ""
    inside = f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else ""
    host = parts.netloc.rpartition("@")[2]
    return f"git+{parts.scheme}://{account}{host}{parts.path}@{commit}{inside}"
