"""Installs packages with uv, which is several times faster than pip, from pip's package indexes.

uv reads none of pip's settings, so they are translated. Like bootstrap.py, this module uses only
the standard library.
"""

from __future__ import annotations

import ast
import os
import subprocess
import sys
from pathlib import Path

_UV = "uv>=0.13"
# This maps each pip setting to uv's environment variable, and the separator between its values.
_UV_VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", None),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "cert": ("SSL_CERT_FILE", None),
    "client-cert": ("SSL_CLIENT_CERT", None),
}
# These pip settings do not affect which packages are installed, so uv does not need them.
_IGNORED_SETTINGS = {
    *("timeout", "default-timeout", "retries", "cache-dir", "no-cache-dir", "progress-bar"),
    *("disable-pip-version-check", "root-user-action", "break-system-packages", "quiet"),
    *("require-virtualenv", "no-input", "no-color", "config-file"),
}


def pip_settings(python: Path) -> dict[str, str]:
    """Return the settings of `pip install`, from pip's configuration files and the environment."""
    listing = subprocess.check_output([python, "-m", "pip", "config", "list"], text=True)
    pairs = [line.partition("=") for line in listing.splitlines()]
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # Later sections take priority.
        for key, _, value in pairs
        if key.startswith(section) and value != "''"
    }


def uv_environment(settings: dict[str, str]) -> dict[str, str] | None:
    """Return the environment variables that make uv follow pip's settings.

    Returns None if a setting cannot be translated, in which case pip must be used instead.
    """
    if settings.keys() - _UV_VARIABLES.keys() - _IGNORED_SETTINGS:
        return None
    # Like pip, uv should trust the system's certificates, and pick the best version in any index.
    variables = {"UV_SYSTEM_CERTS": "1", "UV_INDEX_STRATEGY": "unsafe-best-match"}
    for name in settings.keys() & _UV_VARIABLES.keys():
        variable, separator = _UV_VARIABLES[name]
        value = settings[name]
        variables[variable] = separator.join(value.split()) if separator else value
    return {**os.environ, "UV_NO_CONFIG": "1", **variables}


def install_into(venv: Path, *requirements: str, compiled: bool) -> None:
    """Install requirements into a virtual environment with uv, or with pip if uv cannot be used.

    `compiled` makes uv compile the bytecode too, which takes several times as long as installing.
    Raises CalledProcessError if pip fails.
    """
    python = _get_python(venv)
    if environment := uv_environment(pip_settings(python)):
        uv = [python, "-m", "uv", "pip", "install", "--python", python]
        if compiled:
            uv.append("--compile-bytecode")
        # uv would reuse its last build of the checkout unless pyproject.toml had changed.
        uv += ["--reinstall-package", "voicelab-gui"]
        try:
            install_with_pip(venv, "--quiet", _UV)
            subprocess.run([*uv, *requirements], env=environment, check=True)
            return
        except subprocess.CalledProcessError:
            print("uv could not install the packages. Trying pip.", file=sys.stderr)
    install_with_pip(venv, *requirements)


def install_with_pip(venv: Path, *arguments: str) -> None:
    """Run `pip install` in a virtual environment. Raises CalledProcessError if it fails."""
    subprocess.run([_get_python(venv), "-m", "pip", "install", *arguments], check=True)


def _get_python(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
