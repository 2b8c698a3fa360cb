"""Handles the differences between the standalone desktop app and an installation with pip."""

import sys

MODULE_FLAG = "--own-module"
"""The desktop bundle's substitute for Python's -m option. `packaging/launcher.py` reads it."""


def is_bundle() -> bool:
    """Return whether this is the standalone desktop app, which cannot install more packages."""
    return bool(getattr(sys, "frozen", False))


def build_module_command(module: str) -> list[str]:
    """Return the command that runs a Voice Lab module as a program. Arguments may be appended."""
    if is_bundle():
        return [sys.executable, MODULE_FLAG, module]
    # Without -P, a file in the user's project could shadow a module that Voice Lab imports.
    return [sys.executable, "-P", "-m", module]


def format_install_hint(extra: str) -> str:
    """Return a sentence, without a full stop, that says how to install an optional extra.

    The advice uses a path and not the package name, because Voice Lab is not on PyPI.
    """
    if is_bundle():
        return f'The desktop bundle has no "{extra}" extra, so install Voice Lab with pip instead'
    return f'Install Voice Lab again from its folder or wheel: pip install "PATH[{extra}]"'
