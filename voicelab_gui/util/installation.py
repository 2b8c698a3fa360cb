"""Starting one of Voice Lab's own modules as a child process."""

import sys

MODULE_FLAG = "--own-module"
"""Read by `packaging/launcher.py`, since a bundle's program is no interpreter and has no -m."""


def is_bundle() -> bool:
    """Whether this is the desktop bundle, which has no pip and takes no further packages."""
    return bool(getattr(sys, "frozen", False))


def build_module_command(module: str) -> list[str]:
    """The command that runs `module` as a main program. Arguments may follow it."""
    if is_bundle():
        return [sys.executable, MODULE_FLAG, module]
    # Without -P, a file in the user's project could shadow one of our imports.
    return [sys.executable, "-P", "-m", module]


def format_install_hint(extra: str) -> str:
    """One sentence, with no full stop. Never by name: Voice Lab is not on PyPI."""
    if is_bundle():
        return f"This desktop bundle lacks the {extra} extra, so install Voice Lab with pip instead"
    return f'Install Voice Lab again from its folder or wheel: pip install "PATH[{extra}]"'
