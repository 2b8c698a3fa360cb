"""Why did a spoken call fail? It is held again with less and less taken away."""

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
    "reasoning": "It fails as text too, so the cause is the agent's reasoning.",
    "hearing": "It starts to fail once the call is spoken, so the cause is hearing.",
    "noise": "It passes on a clean line, so the cause is the line's condition.",
    "timing": "Only its timing fails.",
    "speaking": "Only how it sounds fails.",
    "unknown": "No step failed in most of its calls, so the cause is not known.",
}
_UNSEPARATED = (
    "It fails on a clean line. This agent takes no text, so that may be hearing or reasoning."
)


@dataclass(frozen=True)
class DiagnosisStep:
    name: str
    passes: int
    fails: int
    unjudged: int
    reason: str
    run: Path


@dataclass(frozen=True)
class Diagnosis:
    call: str
    cause: DiagnosedCause
    meaning: str
    steps: list[DiagnosisStep]

    @property
    def full_text(self) -> str:
        lines = (
            f"{step.name}: {step.passes} pass, {step.fails} fail, {step.unjudged} not judged "
            f"({shorten_path(step.run)}). {step.reason}".strip()
            for step in self.steps
        )
        return "\n".join([self.meaning, *lines])

    @property
    def summary_text(self) -> str:
        lines = (
            f"{step.name}: {step.passes} pass, {step.fails} fail"
            + f", {step.unjudged} not judged" * bool(step.unjudged)
            for step in self.steps
        )
        return "\n".join([self.meaning, *lines])


async def diagnose_call_job(pool: ModelPool, run: Path, call_id: str, project: Path) -> Diagnosis:
    """As an errand of the window's."""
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
    """Each step is stored as a run, and the first that fails is the last. Raises InputError."""
    failed = (call.id for call in run.info.calls if run.load_verdict(call.id).outcome == "fail")
    if not (call_id := call_id or next(failed, None)):
        raise InputError("No call of this run failed.")
    suite, plan = load_stored_plan(run, call_id)
    if plan.mode != "voice":
        raise InputError("This call failed as text, so the cause is the agent's reasoning.")
    own = single_call_suite(suite, plan).model_copy(
        update={"repeats": repeats, "min_pass_rate": None}
    )
    clean = own.model_copy(update={"matrix": Matrix()})
    takes_text = not any(agent.NEEDS_SOUND for agent in own.all_agents)
    ladder: list[tuple[str, DiagnosedCause, Suite]] = [("On a clean line", "hearing", clean)]
    ladder[:0] = [("As text", "reasoning", clean.model_copy(update={"mode": "text"}))] * takes_text
    ladder += [(f"On the line {plan.line.name}", "noise", own)] if plan.line else []
    about_time = {metric.name for metric in plan.metrics if metric.IS_TIMING}
    about_voice = {metric.name for metric in plan.metrics if metric.CHECKS_AGENT_VOICE}
    steps: list[DiagnosisStep] = []
    for name, cause, variant in ladder:
        on_step(name)
        named = variant.model_copy(update={"name": f"{plan.case_name}, {name.lower()}"})
        held = await _hold(named, project, run.env_folders())
        verdicts = [result.verdict for result in held.load_results()]
        fails = [verdict for verdict in verdicts if verdict.outcome == "fail"]
        passes = sum(verdict.outcome == "pass" for verdict in verdicts)
        reason = next((each.reason for each in (*fails, *verdicts) if each.outcome != "pass"), "")
        steps.append(
            DiagnosisStep(
                name, passes, len(fails), repeats - passes - len(fails), reason, held.path
            )
        )
        if len(fails) > passes:
            broken = {
                metric
                for verdict in fails
                for metric, score in verdict.scores.items()
                if score.status == "fail" and not score.advisory
            }
            if broken and broken <= about_voice and cause != "noise":
                return Diagnosis(call_id, "speaking", _MEANINGS["speaking"], steps)
            if broken and broken <= about_time and cause != "noise":
                return Diagnosis(call_id, "timing", _MEANINGS["timing"], steps)
            if cause == "hearing" and not takes_text:
                return Diagnosis(call_id, "unknown", _UNSEPARATED, steps)
            return Diagnosis(call_id, cause, _MEANINGS[cause], steps)
        # A text call leaves timing unchecked; any other step without a verdict rules nothing out.
        if not passes and not (
            variant.mode == "text" and about_time | about_voice >= set(verdicts[0].scores)
        ):
            break
    return Diagnosis(call_id, "unknown", _MEANINGS["unknown"], steps)


async def _hold(suite: Suite, project: Path, env_folders: tuple[Path, ...]) -> RunFolder:
    request = RunRequest(InMemorySuite(suite), project, RunOptions(env_folders=env_folders))
    return await Run(request).execute()
