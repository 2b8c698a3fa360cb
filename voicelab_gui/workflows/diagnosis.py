"""Finds why a voice call failed, by running it again in up to three ways.

The call is run as a text call, as a voice call on a clean line, and with its original settings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from voicelab_gui.config.models.matrix import Matrix
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.planning.stored_suite import load_stored_plan, single_call_suite
from voicelab_gui.runner.request import InMemorySuite, RunOptions, RunRequest
from voicelab_gui.runner.run import Run
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.text import shorten_path

DiagnosedCause = Literal["reasoning", "hearing", "noise", "timing", "speaking", "unknown"]
_MEANINGS: dict[DiagnosedCause, str] = {
    "reasoning": "The call also fails as text, so the cause is the agent's reasoning.",
    "hearing": "The call fails as voice but not as text, so the cause is speech recognition.",
    "noise": "The call passes on a clean line, so the cause is the line condition.",
    "timing": "Only timing metrics fail, so the cause is the agent's timing.",
    "speaking": "Only metrics of the agent's voice fail, so the cause is how the agent sounds.",
    "unknown": "The failure did not recur often enough in any rerun, so the cause is not known.",
}
_VOICE_ONLY_MEANING = (
    "The call fails on a clean line. This agent cannot be tested as text, "
    "so the cause may be either speech recognition or the agent's reasoning."
)


@dataclass(frozen=True)
class DiagnosisStep:
    """The results of running a failed voice call again in one way, such as text only."""

    name: str
    passes: int
    fails: int
    unjudged: int
    reason: str
    run: Path


@dataclass(frozen=True)
class Diagnosis:
    """The likely cause of a voice call's failure, and the results of the reruns that show it."""

    call: str
    cause: DiagnosedCause
    meaning: str
    steps: list[DiagnosisStep]

    @property
    def full_text(self) -> str:
        """The diagnosis in full: the conclusion, then a line for each way the call was rerun.

        Each line gives the pass and fail counts, the run's folder and the reason.
        """
        lines = (
            f"{step.name}: {step.passes} pass, {step.fails} fail, {step.unjudged} not judged "
            f"({shorten_path(step.run)}). {step.reason}".strip()
            for step in self.steps
        )
        return "\n".join([self.meaning, *lines])

    @property
    def summary_text(self) -> str:
        """The diagnosis in brief: the conclusion, then the pass and fail counts of each rerun."""
        lines = [self.meaning]
        for step in self.steps:
            unjudged = f", {step.unjudged} not judged" if step.unjudged else ""
            lines.append(f"{step.name}: {step.passes} pass, {step.fails} fail{unjudged}")
        return "\n".join(lines)


async def diagnose_call_job(pool: ModelPool, run: Path, call_id: str, project: Path) -> Diagnosis:
    """Find why a voice call failed, in the window's subprocess, reporting progress throughout."""
    return await diagnose_call(
        RunFolder.open(run), call_id, project, on_step=lambda text: pool.on_progress(text, None)
    )


async def diagnose_call(
    run: RunFolder,
    call_id: str | None,
    project: Path,
    repeats: int = 3,
    on_step: Callable[[str], None] = lambda text: None,
) -> Diagnosis:
    """Find why a voice call failed, by running it again in up to three ways, called steps.

    The steps are a text call, a voice call on a clean line, and a voice call with the original
    settings. Each step makes `repeats` calls and is stored as a run. The diagnosis ends at the
    first step in which more calls fail than pass. Without `call_id`, the run's first failed call is
    used. Raises InputError if there is no voice call to diagnose.
    """
    failed = (call.id for call in run.info.calls if run.load_verdict(call.id).outcome == "fail")
    if not (call_id := call_id or next(failed, None)):
        raise InputError("No call of this run failed, so there is nothing to diagnose.")
    suite, plan = load_stored_plan(run, call_id)
    if plan.mode != "voice":
        raise InputError(
            "Only voice calls can be diagnosed. This was a text call, so audio played no part "
            "and the cause is the agent's reasoning."
        )
    original = single_call_suite(suite, plan).model_copy(
        update={"repeats": repeats, "min_pass_rate": None}
    )
    clean = original.model_copy(update={"matrix": Matrix()})
    takes_text = not any(agent.NEEDS_SOUND for agent in original.all_agents)
    conditions: list[tuple[str, DiagnosedCause, Suite]] = []
    if takes_text:
        conditions.append(("As text", "reasoning", clean.model_copy(update={"mode": "text"})))
    conditions.append(("On a clean line", "hearing", clean))
    if plan.line:
        conditions.append((f"On the line {plan.line.name}", "noise", original))
    timing_metrics = {metric.name for metric in plan.metrics if metric.IS_TIMING}
    voice_metrics = {metric.name for metric in plan.metrics if metric.CHECKS_AGENT_VOICE}
    steps: list[DiagnosisStep] = []
    for name, cause, variant in conditions:
        on_step(name)
        named = variant.model_copy(update={"name": f"{plan.case_name}, {name.lower()}"})
        step_run = await _run_suite(named, project, run.env_folders())
        verdicts = [result.verdict for result in step_run.load_results()]
        fails = [verdict for verdict in verdicts if verdict.outcome == "fail"]
        passes = sum(verdict.outcome == "pass" for verdict in verdicts)
        reasons = (verdict.reason for verdict in (*fails, *verdicts) if verdict.outcome != "pass")
        unjudged = repeats - passes - len(fails)
        steps.append(
            DiagnosisStep(name, passes, len(fails), unjudged, next(reasons, ""), step_run.path)
        )
        if len(fails) > passes:
            failed_metrics = {
                metric
                for verdict in fails
                for metric, score in verdict.scores.items()
                if score.status == "fail" and not score.advisory
            }
            if failed_metrics and failed_metrics <= voice_metrics and cause != "noise":
                return Diagnosis(call_id, "speaking", _MEANINGS["speaking"], steps)
            if failed_metrics and failed_metrics <= timing_metrics and cause != "noise":
                return Diagnosis(call_id, "timing", _MEANINGS["timing"], steps)
            if cause == "hearing" and not takes_text:
                return Diagnosis(call_id, "unknown", _VOICE_ONLY_MEANING, steps)
            return Diagnosis(call_id, cause, _MEANINGS[cause], steps)
        # A step in which no call passed rules nothing out, so the diagnosis ends there. The one
        # exception is a text step whose metrics all need audio, because it could never pass.
        audio_metrics = timing_metrics | voice_metrics
        if not passes and not (variant.mode == "text" and audio_metrics >= set(verdicts[0].scores)):
            break
    return Diagnosis(call_id, "unknown", _MEANINGS["unknown"], steps)


async def _run_suite(suite: Suite, project: Path, env_folders: tuple[Path, ...]) -> RunFolder:
    request = RunRequest(InMemorySuite(suite), project, RunOptions(env_folders=env_folders))
    return await Run(request).execute()
