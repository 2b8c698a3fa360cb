"""Lists a suite's calls: one for each combination of scenario variant, agent and repeat.

A variant is a scenario with one choice of variable values, persona and line condition.
"""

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
    """Return a plan for every call of a suite.

    Raises InputError if two scenario variants have the same name, or if two metrics of one variant
    do.
    """
    repeats = range(1, suite.repeats + 1)
    return [
        plan_for_repeat(plan, seed, repeat)
        for plan in first_repeat_plans(suite)
        for repeat in repeats
    ]


def plan_for_repeat(first: CallPlan, seed: int, repeat: int) -> CallPlan:
    """Return the plan for one repeat of a call, given the plan for its first repeat.

    The call's random seed depends only on the run's seed, the test case and the repeat number. The
    simulated caller therefore makes the same random choices with every agent and line condition,
    and different choices in each repeat.
    """
    return replace(
        first,
        id=f"{first.id.rpartition('-')[0]}-{repeat}",
        repeat=repeat,
        seed=zlib.crc32(f"{seed}/{first.case_name}/{repeat}".encode(errors="replace")) >> 2,
    )


def first_repeat_plans(suite: Suite) -> list[CallPlan]:
    """Return one plan for each distinct call of a suite, before repeats and seeds are added."""
    variants = {agent.name: list(suite.matrix.expand_agent(agent)) for agent in suite.agents}
    plans: dict[str, CallPlan] = {}
    for scenario in suite.selected_scenarios:
        agents = [
            variant for agent in suite.agents_for(scenario) for variant in variants[agent.name]
        ]
        for case, line, agent in product(
            suite.matrix.expand_scenario(scenario, suite.metrics), suite.line_conditions, agents
        ):
            name = append_labels(case.value.name, *([line.name] if line else []))
            metrics = case.value.metrics
            if (call_id := _make_first_repeat_id(name, agent.value.name)) in plans:
                raise InputError(
                    f'Two cases of this suite are named "{name}". '
                    "Rename the scenario, row of variables, persona or line condition that causes "
                    "the duplicate."
                )
            for duplicate in find_duplicate_names("metrics", metrics):
                raise InputError(f'In the case "{name}": {duplicate.message} {duplicate.fix}')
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


def _make_first_repeat_id(scenario: str, agent: str) -> str:
    """Return a call id that is the same in every run, whatever else the suite holds.

    The id includes a hash, because different names can have the same slug.
    """
    digest = hashlib.sha256(ascii((scenario, agent)).encode()).hexdigest()[:10]
    return f"{slugify(scenario, 24)}-{slugify(agent, 16)}-{digest}-1"


def models_used(plans: Iterable[CallPlan]) -> list[ModelEndpoint]:
    """Return every model that the calls use, without duplicates."""
    distinct = {(plan.scenario.name, plan.agent.name): plan for plan in plans}.values()
    return list(dict.fromkeys(model for plan in distinct for model in plan.models_used()))
