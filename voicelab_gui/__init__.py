"""Voice Lab tests voice agents.

The public interface is the command line, the files in `schemas/`, `voicelab_gui.api`, and the
`call` object that a Python agent receives. The other packages below this one are internal.
"""

import os
import sys

__version__ = "0.1.0"


def _prepare_environment() -> None:
    # Dependencies read these variables when they are imported. They turn off telemetry and
    # downloads that the user did not ask for.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

    # This variable is set even when it is empty, so that a project's .env file cannot use it to run
    # code. The paths are made absolute because the engine's process has a different working folder.
    os.environ["VOICELAB_PLUGINS"] = os.pathsep.join(
        os.path.abspath(name)  # noqa: PTH100  pathlib is slow to import.
        for name in os.environ.get("VOICELAB_PLUGINS", "").split(os.pathsep)
        if name
    )


# pytest imports this package for its plug-in even in projects that do not use Voice Lab, and those
# projects may configure litellm themselves. Under pytest, the environment is therefore prepared
# only when `voicelab_gui.core` is imported, which every part of Voice Lab that does work imports.
if "_pytest" not in sys.modules:
    _prepare_environment()
