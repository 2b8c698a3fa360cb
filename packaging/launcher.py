"""The desktop bundle's entry point. It runs the command line, or a child process of Voice Lab."""

import os
import runpy
import sys

from voicelab_gui.util.installation import MODULE_FLAG

if sys.platform == "linux":
    # Restore the library path, so that a browser or player that Voice Lab opens does not load the
    # bundle's libraries.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original_path := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original_path
    # Voice Lab's child processes then have to set the bundle's library path again themselves.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

module = "voicelab_gui"
if len(sys.argv) > 2 and sys.argv[1] == MODULE_FLAG:
    module = sys.argv[2]
    del sys.argv[1:3]  # The module still gets later arguments, such as a child process's role.
runpy.run_module(module, run_name="__main__", alter_sys=True)
