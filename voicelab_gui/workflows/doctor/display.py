"""Checks whether a window can open on this machine.

Qt aborts its process when it cannot open a window, so the check runs in a child process.
"""

import os
import subprocess
import sys
from importlib import import_module

from voicelab_gui.util.installation import build_module_command

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def find_display_error() -> str | None:
    """Return the reason why a window cannot open, or None if it can."""
    if sys.platform in ("win32", "darwin"):
        return None
    if not any(os.environ.get(name) for name in _SCREEN_VARIABLES):
        return "There is no display."
    try:
        probe = subprocess.run(
            build_module_command(__name__),
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "The display does not respond."
    if probe.returncode == 0:
        return None
    # Qt gives the cause only as text on stderr.
    if "could not connect to display" in probe.stderr:
        return "The display does not respond."
    lines = probe.stderr.strip().splitlines() or [""]
    cause = lines[-1] if lines[0].startswith("Traceback") else lines[0]
    return f"Qt cannot start ({cause}). On Debian, run `make setup` to install Qt's libraries."


if __name__ == "__main__":
    # Qt is imported by name, because this package may use it only in this child process.
    import_module("PySide6.QtWidgets").QApplication([])
