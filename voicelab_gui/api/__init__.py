"""The Python API: load and run suites, read their results, and add metrics and connectors.

Example:
    from voicelab_gui import api

    results = api.run(api.load_suite("suites/pharmacy.json", mode="text"))
    for call in results.calls:
        print(call.outcome, call.scenario, call.reason)

The names in this package are stable. Later releases may add names, but will not remove any.
"""

from voicelab_gui.api.connectors import (
    AudioConnector,
    AudioSession,
    ConnectorCall,
    TextConnector,
    TextSession,
)
from voicelab_gui.api.conversation import Conversation, Score, ToolCall, Turn
from voicelab_gui.api.metrics import Metric
from voicelab_gui.api.registration import register
from voicelab_gui.api.results import Call, Comparison, Results, compare, read_run
from voicelab_gui.api.suites import PlannedCall, Suite, load_suite, run, run_async
from voicelab_gui.core.errors import InputError, VoiceLabError, WriteError

__all__ = [
    "AudioConnector",
    "AudioSession",
    "Call",
    "Comparison",
    "ConnectorCall",
    "Conversation",
    "InputError",
    "Metric",
    "PlannedCall",
    "Results",
    "Score",
    "Suite",
    "TextConnector",
    "TextSession",
    "ToolCall",
    "Turn",
    "VoiceLabError",
    "WriteError",
    "compare",
    "load_suite",
    "read_run",
    "register",
    "run",
    "run_async",
]
