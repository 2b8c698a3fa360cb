"""Whether a window can open here. Qt aborts the process when it cannot, so this asks first."""

import os
import subprocess
import sys
from importlib import import_module

from voicelab_gui.util.installation import build_module_command

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def find_display_error() -> str | None:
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
        return "The display does not answer."
    if probe.returncode == 0:
        return None
    if "could not connect to display" in probe.stderr:
        return "The display does not answer."
    lines = probe.stderr.strip().splitlines() or [""]
    cause = lines[-1] if lines[0].startswith("Traceback") else lines[0]
    return f"Qt cannot start ({cause}). On Debian, make setup installs its libraries."


if __name__ == "__main__":
    # By name, since this layer stays free of Qt in every process but this one.
    import_module("PySide6.QtWidgets").QApplication([])
