"""Exports a suite's scenarios and metrics for voice-lab, a separate tool that tests agents."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.callers.simulated import SimulatedCaller
from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.evaluation.metrics.judge import Judge
from voicelab_gui.util.files import format_json, translate_write_errors, write_atomically
from voicelab_gui.workflows.export import voice_lab_format
from voicelab_gui.workflows.export.suite import ExportResult, check_destination, plan_distinct_calls
from voicelab_gui.workflows.export.voice_lab_warnings import describe_export_losses
from voicelab_gui.workflows.output_files import check_outputs

METRICS_FILE = "eval_metrics.json"


def export_voice_lab(suite_path: Path, out: Path, *, replace: bool = False) -> ExportResult:
    """Export a suite as the files that voice-lab, a separate agent testing tool, reads.

    The scenarios go to `out`, and the metrics to eval_metrics.json in the same folder. Either both
    files are written or neither is. The result's warnings list what voice-lab cannot represent.
    """
    loader = ConfigLoader()
    suite, warnings = load_suite(suite_path, loader)
    out = out.resolve()
    if out.name.lower() == METRICS_FILE:
        raise InputError(
            f"Cannot export the scenarios to {METRICS_FILE}, because the metrics are written to "
            "that file. Export to another name, such as test_scenarios.json."
        )
    plans = plan_distinct_calls(suite)
    cases: dict[str, list[CallPlan]] = defaultdict(list)
    for plan in filter(voice_lab_format.can_export_call, plans):
        cases[plan.scenario.name].append(plan)
    if not cases:
        raise InputError(
            f"{suite_path} has no call that voice-lab could make, so nothing was written. "
            "A call needs a simulated caller and an agent with a prompt."
        )

    judges = {
        name: voice_lab_format.select_judge_metrics(calls[0]) for name, calls in cases.items()
    }
    # voice-lab applies each metric to every scenario, so only shared judges can become metrics.
    shared = [
        judge
        for judge in next(iter(judges.values()))
        if all(judge in others for others in judges.values())
    ]
    scenario_judges = {
        name: [judge for judge in case_judges if judge not in shared]
        for name, case_judges in judges.items()
    }
    metrics = {judge.name: voice_lab_format.convert_metric(judge) for judge in shared}
    if not metrics or any(scenario_judges.values()):
        metrics = voice_lab_format.SUCCESS_CRITERIA_METRIC | metrics
    scenarios: dict[str, Any] = {}
    for name, calls in cases.items():
        for entry in _build_scenario_entries(calls, scenario_judges[name]):
            label, number = name, 1
            while label in scenarios or (label != name and label in cases):
                number += 1
                label = f"{name} ({number})"
            scenarios[label] = entry

    metrics_path = out.with_name(METRICS_FILE)
    texts = {out: format_json(scenarios), metrics_path: format_json(metrics)}
    for path, text in texts.items():
        check_destination(path, suite_path, loader)
        if not replace and _has_other_content(path, text):
            raise InputError(
                f"{path} exists and differs, so nothing was written. "
                "Export to another folder, or add --replace."
            )
    check_outputs(texts)
    for path, text in texts.items():
        write_atomically(path, text)
    losses = [
        Problem(suite_path.resolve(), message, fix, severity="warning")
        for message, fix in describe_export_losses(suite, plans, scenario_judges)
    ]
    notes = [
        f"The metrics are in {METRICS_FILE}, in the same folder. voice-lab needs OPENAI_API_KEY."
    ]
    return ExportResult(
        out, [metrics_path], notes, [*warnings, *losses], secrets=["OPENAI_API_KEY"]
    )


def _has_other_content(path: Path, text: str) -> bool:
    with translate_write_errors(path):
        content = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    return content not in (b"", text.encode(errors="backslashreplace"))


def _build_scenario_entries(
    calls: list[CallPlan], scenario_judges: list[Judge]
) -> Iterator[dict[str, Any]]:
    """Convert one test case's calls into scenarios for voice-lab, a separate testing tool.

    A voice-lab scenario runs each of its language models with each of its prompts, all with the
    same tools. The calls are grouped into as few such scenarios as possible.
    """
    caller = calls[0].scenario.caller
    assert isinstance(caller, SimulatedCaller)
    models: dict[tuple[str, str], set[str]] = defaultdict(set)
    for call in calls:
        agent = json.dumps(voice_lab_format.convert_agent(call, scenario_judges))
        models[agent, call.agent.instructions()].add(voice_lab_format.get_model_name(call.agent))
    prompts: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (agent, prompt), names in models.items():
        prompts[agent, tuple(sorted(names))].append(prompt)
    for (agent, llms), texts in prompts.items():
        yield {
            "tested_components": {"underlying_llms": list(llms), "agent_system_prompts": texts},
            "agent": json.loads(agent),
            "persona": voice_lab_format.convert_persona(caller),
        }
