"""Finds scenarios that an agent can pass by doing nothing."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.utterance import Utterance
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

# Silence fails whatever the metrics say, and so would show nothing about them.
_SHRUG = "Okay."


class _Idler(Agent):
    IS_TEXT_BASED = True

    def party(self, seat: PartyContext) -> Party:
        return _Idling(seat)


class _Idling(TurnTakingParty):
    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        utterance.say(_SHRUG)


async def probe_with_idle_agent(paths: Sequence[Path]) -> list[Problem]:
    """As text, and with no model but a judge. Raises InputError."""
    files = [
        here / name
        for path in paths
        if path.is_dir()
        for here, names in walk_project(path)
        for name in names
    ]
    files += [path for path in paths if path.is_file()]
    suites = [
        file for file in files if (found := identify_project_file(file)) and found.kind == "suite"
    ]
    if not suites:
        raise InputError("--probe runs suites, and there is none here. Name one, or its project.")
    return [problem for path in suites for problem in await _probe_suite(path)]


async def _probe_suite(path: Path) -> list[Problem]:
    suite, _ = load_suite(path)
    load_env_files(find_env_folders(path, Path.cwd()))
    once = suite.model_copy(update={"repeats": 1, "matrix": type(suite.matrix)()})
    plans = list({plan.scenario.name: _idle(plan) for plan in expand(once, seed=0)}.values())
    pool, problems = ModelPool(prompts=suite.prompts, limits=suite.limits), []
    pool.check(models_used(plans))
    with tempfile.TemporaryDirectory() as name:
        for plan in plans:
            folder = CallFolder(Path(name, plan.id))
            await run_call(plan, folder, pool, Clock(), lambda update: None, CallExtras())
            if (verdict := folder.load_verdict()) and verdict.outcome == "pass":
                message = f'"{plan.scenario.name}" is passed by an agent that only says "{_SHRUG}"'
                fix = "Add a check on what the agent must say or do."
                problems.append(Problem(path, message, fix, severity="warning"))
    return problems


def _idle(plan: CallPlan) -> CallPlan:
    caller = plan.scenario.caller
    said = (
        [line.text for line in caller.lines]
        if isinstance(caller, ScriptCaller)
        else [caller.get_goal()]
    )
    script = ScriptCaller.model_validate(
        {"type": "script", "lines": [text.strip() or "Hello" for text in said]}
    )
    return replace(
        plan,
        mode="text",
        agent=_Idler(name="Idler", type="idler", tools=plan.agent.tools),
        scenario=plan.scenario.model_copy(update={"caller": script}),
        metrics=tuple(metric for metric in plan.metrics if not metric.is_advisory(plan.models)),
    )
