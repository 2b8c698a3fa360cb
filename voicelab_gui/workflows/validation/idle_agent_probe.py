"""Finds scenarios that an agent can pass by doing nothing."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.callers.script import ScriptCaller
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.loading.project_scanner import identify_project_file, walk_project
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.providers.keys import find_env_folders, load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.execution.single_call import CallExtras, run_call
from voicelab_gui.runner.planning.expand import expand, models_used
from voicelab_gui.store.call_folder import CallFolder

# A silent agent always fails, whatever the metrics are, so silence would not test the metrics.
_IDLE_REPLY = "Okay."


class _IdleAgent(Agent):
    """An agent that only ever says "Okay.", to reveal scenarios that are too easy to pass."""

    IS_TEXT_BASED = True

    def party(self, context: PartyContext) -> Party:
        return _IdleParty(context)


class _IdleParty(TurnTakingParty):
    """The agent's side of a call, in which it replies "Okay." to everything."""

    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        utterance.say(_IDLE_REPLY)


async def probe_with_idle_agent(paths: Sequence[Path]) -> list[Problem]:
    """Warn about each scenario that is passed by an agent that only ever replies "Okay.".

    Each scenario is run as a text call, using no AI model except the judge. Raises InputError if
    `paths` contain no suite.
    """
    files = [
        folder / name
        for path in paths
        if path.is_dir()
        for folder, names in walk_project(path)
        for name in names
    ]
    files += [path for path in paths if path.is_file()]
    suites = [
        file for file in files if (found := identify_project_file(file)) and found.kind == "suite"
    ]
    if not suites:
        raise InputError(
            "--probe needs a suite, but none was found. Give a suite's file or its project folder."
        )
    return [problem for path in suites for problem in await _probe_suite(path)]


async def _probe_suite(path: Path) -> list[Problem]:
    suite, _ = load_suite(path)
    load_env_files(find_env_folders(path, Path.cwd()))
    without_matrix = suite.model_copy(update={"repeats": 1, "matrix": type(suite.matrix)()})
    plans = list(
        {
            plan.scenario.name: _with_idle_agent(plan) for plan in expand(without_matrix, seed=0)
        }.values()
    )
    pool = ModelPool(prompts=suite.prompts, limits=suite.limits)
    problems = []
    pool.check(models_used(plans))
    with tempfile.TemporaryDirectory() as name:
        for plan in plans:
            folder = CallFolder(Path(name, plan.id))
            await run_call(plan, folder, pool, Clock(), lambda update: None, CallExtras())
            if (verdict := folder.load_verdict()) and verdict.outcome == "pass":
                message = (
                    f'"{plan.scenario.name}" is passed by an agent that only says "{_IDLE_REPLY}"'
                )
                fix = "Add a metric that checks what the agent must say or do."
                problems.append(Problem(path, message, fix, severity="warning"))
    return problems


def _with_idle_agent(plan: CallPlan) -> CallPlan:
    """Turn a call's plan into a scripted text call to an agent that only ever replies "Okay."."""
    caller = plan.scenario.caller
    lines = (
        [line.text for line in caller.lines]
        if isinstance(caller, ScriptCaller)
        else [caller.get_goal()]
    )
    script = ScriptCaller.model_validate(
        {"type": "script", "lines": [text.strip() or "Hello" for text in lines]}
    )
    return replace(
        plan,
        mode="text",
        agent=_IdleAgent(name="Idler", type="idler", tools=plan.agent.tools),
        scenario=plan.scenario.model_copy(update={"caller": script}),
        metrics=tuple(metric for metric in plan.metrics if not metric.is_advisory(plan.models)),
    )
