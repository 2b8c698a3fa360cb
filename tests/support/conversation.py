"""Builds a call's record from who spoke when, either as a live call or as a recording."""

import asyncio

from tests.recordings.segments import segment
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.registry import load_kind_class
from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.recordings.analysis import RecordingAnalysis
from voicelab_gui.recordings.call_storage import build_record
from voicelab_gui.recordings.options import FindingThresholds


def caller(start, end, text="", manner="turn"):
    return "caller", start, end, text, manner


def agent(start, end, text=""):
    return "agent", start, end, text, "turn"


def live_call(*speech, end=None, by_human=False, events=()):
    """Return a live call with one turn for each item of `speech`."""
    log = [ev.CallStarted(at=0, mode="voice", speech_detector="level", tool_calls_visible=True)]
    for number, (speaker, start, stop, text, manner) in enumerate(speech):
        is_human = by_human and speaker == "caller"
        log.append(ev.TurnStarted(at=start, turn=number, speaker=speaker, by_human=is_human))
        times = {"start": start, "end": stop, "spans": [(start, stop)]}
        log.append(
            ev.TurnEnded(at=stop, turn=number, manner="turn" if is_human else manner, **times)
        )
        if text:
            log.append(ev.TurnHeard(at=stop, turn=number, text=text))
    ended_at = end or max(item[2] for item in speech) + 1
    ending = ev.CallEnded(at=ended_at, reason="hung_up", by="caller", message="")
    return CallRecord([*log, *events, ending])


def human_call(*speech, end=None):
    return live_call(*speech, end=end, by_human=True)


def recording(*speech, end=None):
    """Return the record of a two-channel recording with one segment for each item of `speech`."""
    analysis = RecordingAnalysis(
        source="call.wav",
        duration=end or max(item[2] for item in speech) + 1,
        method="channels",
        sees_overlaps=True,
        agent="agent",
        thresholds=FindingThresholds(),
        segments=[segment(*item[:4]) for item in speech],
    )
    return build_record(analysis)


def score(record, kind, **settings):
    metric = load_kind_class("metric", kind)(name=kind, type=kind, **settings)
    return asyncio.run(metric.evaluate(record, EvaluatorContext(Models(), ModelPool())))
