"""General helpers for text, files, secrets, threads and running the user's Python code."""

from voicelab_gui import _prepare_environment

_prepare_environment()
