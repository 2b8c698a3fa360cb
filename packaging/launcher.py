"""The desktop bundle's program: the command line, or one of Voice Lab's child processes."""

import os
import runpy
import sys

from voicelab_gui.util.installation import MODULE_FLAG

if sys.platform == "linux":
    # A browser or player that we open must not load the bundle's libraries in place of its own.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if own_path := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = own_path
    # Our own children then have to set it for themselves.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

module = "voicelab_gui"
if len(sys.argv) > 2 and sys.argv[1] == MODULE_FLAG:
    module = sys.argv[2]
    del sys.argv[1:3]
runpy.run_module(module, run_name="__main__", alter_sys=True)
