"""General helpers for text, files, secrets, threads and the user's own code."""

from voicelab_gui import _prepare_environment

_prepare_environment()
