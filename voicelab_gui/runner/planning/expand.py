"""From a suite to its calls: case × agent variant × repeat."""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from voicelab_gui.config.models.base import find_duplicate_names
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.matrix import append_labels
from voicelab_gui.config.models.providers import ModelEndpoint
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import slugify


def expand(suite: Suite, seed: int) -> list[CallPlan]:
    """Raises InputError if two calls could not be told apart."""
    repeats = range(1, suite.repeats + 1)
    return [
        plan_for_repeat(plan, seed, repeat)
        for plan in first_repeat_plans(suite)
        for repeat in repeats
    ]


def plan_for_repeat(first: CallPlan, seed: int, repeat: int) -> CallPlan:
    """Every agent and line meets the same caller, and each repeat is a different one."""
    return replace(
        first,
        id=f"{first.id.rpartition('-')[0]}-{repeat}",
        repeat=repeat,
        seed=zlib.crc32(f"{seed}/{first.case_name}/{repeat}".encode(errors="replace")) >> 2,
    )


def first_repeat_plans(suite: Suite) -> list[CallPlan]:
    """One for each case and agent, with no seed yet."""
    variants = {agent.name: list(suite.matrix.expand_agent(agent)) for agent in suite.agents}
    plans: dict[str, CallPlan] = {}
    for scenario in suite.selected_scenarios:
        agents = [each for agent in suite.agents_for(scenario) for each in variants[agent.name]]
        for case, line, agent in product(
            suite.matrix.expand_scenario(scenario, suite.metrics), suite.line_conditions, agents
        ):
            name = append_labels(case.value.name, *([line.name] if line else []))
            metrics = case.value.metrics
            if (call_id := _first_id(name, agent.value.name)) in plans:
                raise InputError(f'Two cases of this suite are called "{name}". Rename one.')
            for clash in find_duplicate_names("metrics", metrics):
                raise InputError(f'In the case "{name}": {clash.message} {clash.fix}')
            plans[call_id] = CallPlan(
                id=call_id,
                scenario=case.value.model_copy(
                    update={"name": name, "metrics": metrics[: len(scenario.metrics)]}
                ),
                agent=agent.value,
                repeat=1,
                seed=0,
                mode=suite.mode,
                models=suite.models,
                metrics=tuple(metrics),
                axes=case.axes | agent.axes | ({"line": line.name} if line else {}),
                line=line,
                suite_language=suite.language,
            )
    return list(plans.values())


def _first_id(scenario: str, agent: str) -> str:
    """The same in every run, whatever else the suite holds. Slugs alone can collide."""
    mark = hashlib.sha256(ascii((scenario, agent)).encode()).hexdigest()[:10]
    return f"{slugify(scenario, 24)}-{slugify(agent, 16)}-{mark}-1"


def models_used(plans: Iterable[CallPlan]) -> list[ModelEndpoint]:
    firsts = {(plan.scenario.name, plan.agent.name): plan for plan in plans}.values()
    return list(dict.fromkeys(model for plan in firsts for model in plan.models_used()))
