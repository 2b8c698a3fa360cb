"""Decides how many calls a run makes at once, and in how many processes."""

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

_CALLS_PER_PROCESS = {"text": 16, "voice": 8}
_MIN_TEXT_CALLS_FOR_WORKERS = 200
"""A text run with fewer calls is too short to make up for the start-up time of another process."""


def concurrent_calls(suite: Suite, plans: Sequence[CallPlan], workers: int = 1) -> int:
    """Return how many calls to run at once, over all workers."""
    # An embedded model uses every core for one request, so parallel calls would distort timings.
    per_worker = (
        1 if any(model.is_embedded for model in models_used(plans)) else DEFAULT_CONCURRENCY
    )
    return min(suite.concurrency or per_worker * workers, len(plans))


def max_workers(suite: Suite, plans: Sequence[CallPlan]) -> int:
    """Return the largest number of workers that a run can use.

    A limit on simultaneous calls or requests is divided between the workers, and each worker must
    be allowed at least one. So there cannot be more workers than the lowest such limit.
    """
    limits = (limit.concurrency for limit in suite.limits if limit.concurrency)
    return min(len(plans), suite.concurrency or len(plans), *limits)


def unused_limit_warnings(suite: Suite, plans: Sequence[CallPlan]) -> Iterator[str]:
    """Yield a warning for each provider limit that matches no model or agent in the run.

    The name in such a limit may be mistyped.
    """
    if not suite.limits:
        return
    callers = filter(None, (scenario.caller.get_agent() for scenario in suite.scenarios))
    known = {name for model in models_used(plans) for name in get_model_provider_names(model)}
    known |= {
        name for agent in (*suite.all_agents, *callers) for name in get_agent_provider_names(agent)
    }
    for name in (limit.name for limit in suite.limits if limit.name not in known):
        fix = suggest_closest(name, sorted(known))
        yield f'The limit on "{name}" has no effect: this run uses no such provider. {fix}'.strip()


def default_workers(suite: Suite, plans: Sequence[CallPlan]) -> int:
    """Return how many worker processes to use when the user has not chosen a number.

    One process is used if the run has only a few text calls, or if every process would have to load
    its own copy of a large model or of the user's code.
    """
    loads_large_model = any(
        model.is_embedded and not isinstance(model, TextToSpeech) for model in models_used(plans)
    )
    is_short = suite.mode == "text" and len(plans) < _MIN_TEXT_CALLS_FOR_WORKERS
    if (
        loads_large_model
        or is_short
        or has_plug_ins()
        or _refers_to_user_code(to_inline_json(suite, str))
    ):
        return 1
    useful_workers = concurrent_calls(suite, plans) // _CALLS_PER_PROCESS[suite.mode]
    return max(1, min(useful_workers, os.cpu_count() or 1))


def _refers_to_user_code(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value.get("source")) or any(map(_refers_to_user_code, value.values()))
    return isinstance(value, list) and any(map(_refers_to_user_code, value))
