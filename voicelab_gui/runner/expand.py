"""From a suite to its calls: scenario × agent × repeat."""

import hashlib
import zlib
from itertools import product

from voicelab_gui.config.models import Endpoint
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.files import slug


def expand(suite: Suite, seed: int) -> list[CallPlan]:
    matrix = product(suite.scenarios, suite.agents, range(1, suite.repeats + 1))
    return [
        CallPlan(
            id=_call_id(scenario.name, agent.name, repeat),
            scenario=scenario,
            agent=agent,
            repeat=repeat,
            # Every agent meets the same caller, and each repeat is a different one.
            seed=zlib.crc32(f"{seed}/{scenario.name}/{repeat}".encode(errors="replace")) >> 2,
            mode=suite.mode,
            models=suite.models,
            metrics=(*scenario.metrics, *suite.metrics),
        )
        for scenario, agent, repeat in matrix
    ]


def _call_id(scenario: str, agent: str, repeat: int) -> str:
    """The same in every run, whatever else the suite holds. Slugs alone can collide."""
    mark = hashlib.sha256(ascii((scenario, agent)).encode()).hexdigest()[:10]
    return f"{slug(scenario, 24)}-{slug(agent, 16)}-{mark}-{repeat}"


def models_used(plans: list[CallPlan]) -> list[Endpoint]:
    firsts = (plan for plan in plans if plan.repeat == 1)
    return list(dict.fromkeys(model for plan in firsts for model in plan.models_used()))
