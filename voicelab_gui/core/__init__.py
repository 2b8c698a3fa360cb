"""The domain model that every other layer uses: events, call records, outcomes and errors."""

from voicelab_gui import _prepare_environment

_prepare_environment()
