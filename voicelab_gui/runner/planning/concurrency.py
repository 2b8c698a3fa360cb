"""How many calls a run holds at once, and in how many processes."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.providers import TextToSpeech
from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.registry import has_plug_ins
from voicelab_gui.providers.rate_limits import get_agent_provider_names, get_model_provider_names
from voicelab_gui.runner.execution.call_executor import DEFAULT_CONCURRENCY
from voicelab_gui.runner.planning.expand import models_used
from voicelab_gui.util.text import suggest_closest

_CALLS_WORTH_A_PROCESS = {"text": 16, "voice": 8}
_FEWEST_TEXT_CALLS = 200
"""Fewer are over before a second process has paid for its start."""


def concurrent_calls(suite: Suite, plans: Sequence[CallPlan], workers: int = 1) -> int:
    # Embedded models use every core for one request; more calls at once would bend timings.
    usual = 1 if any(model.is_embedded for model in models_used(plans)) else DEFAULT_CONCURRENCY
    return min(suite.concurrency or usual * workers, len(plans))


def max_workers(suite: Suite, plans: Sequence[CallPlan]) -> int:
    """Each needs a whole place under every limit."""
    limits = (limit.concurrency for limit in suite.limits if limit.concurrency)
    return min(len(plans), suite.concurrency or len(plans), *limits)


def unused_limit_warnings(suite: Suite, plans: Sequence[CallPlan]) -> Iterator[str]:
    """A warning for each that names nothing that the calls use, and so may be mistyped."""
    if not suite.limits:
        return
    callers = filter(None, (scenario.caller.get_agent() for scenario in suite.scenarios))
    known = {name for model in models_used(plans) for name in get_model_provider_names(model)}
    known |= {
        name for agent in (*suite.all_agents, *callers) for name in get_agent_provider_names(agent)
    }
    for name in (limit.name for limit in suite.limits if limit.name not in known):
        fix = suggest_closest(name, sorted(known))
        yield f'The limit on "{name}" holds nothing back here. {fix}'.strip()


def default_workers(suite: Suite, plans: Sequence[CallPlan]) -> int:
    """One, if each process would load a large model, or its own copy of the user's code."""
    is_heavy = any(
        model.is_embedded and not isinstance(model, TextToSpeech) for model in models_used(plans)
    )
    is_short = suite.mode == "text" and len(plans) < _FEWEST_TEXT_CALLS
    if is_heavy or is_short or has_plug_ins() or _names_code(to_inline_json(suite, str)):
        return 1
    worth = concurrent_calls(suite, plans) // _CALLS_WORTH_A_PROCESS[suite.mode]
    return max(1, min(worth, os.cpu_count() or 1))


def _names_code(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value.get("source")) or any(map(_names_code, value.values()))
    return isinstance(value, list) and any(map(_names_code, value))
