"""Writes a suite as voice-lab's matrix scenario file, with its metrics file beside it."""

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
from voicelab_gui.workflows.export import voice_lab_format as parts
from voicelab_gui.workflows.export.suite import ExportResult, check_destination, plan_distinct_calls
from voicelab_gui.workflows.export.voice_lab_warnings import describe_export_losses
from voicelab_gui.workflows.output_files import check_outputs

METRICS_FILE = "eval_metrics.json"


def export_voice_lab(suite_path: Path, out: Path, *, replace: bool = False) -> ExportResult:
    """Writes both files or neither. The warnings say what voice-lab has no place for."""
    loader = ConfigLoader()
    suite, warnings = load_suite(suite_path, loader)
    out = out.resolve()
    if out.name.lower() == METRICS_FILE:
        raise InputError(f"{METRICS_FILE} is for the metrics. Export to test_scenarios.json.")
    plans = plan_distinct_calls(suite)
    cases: dict[str, list[CallPlan]] = defaultdict(list)
    for plan in filter(parts.can_export_call, plans):
        cases[plan.scenario.name].append(plan)
    if not cases:
        raise InputError(
            f"{suite_path} has no call that voice-lab could make, so nothing was written. "
            "It needs a simulated caller and an agent with a prompt."
        )

    judges = {name: parts.select_judge_metrics(calls[0]) for name, calls in cases.items()}
    # voice-lab applies each metric to every scenario, so one that only some have cannot be one.
    shared = [
        judge
        for judge in next(iter(judges.values()))
        if all(judge in others for others in judges.values())
    ]
    own = {name: [each for each in found if each not in shared] for name, found in judges.items()}
    metrics = {judge.name: parts.convert_metric(judge) for judge in shared}
    if not metrics or any(own.values()):
        metrics = parts.SUCCESS_CRITERIA_METRIC | metrics
    scenarios: dict[str, Any] = {}
    for name, calls in cases.items():
        for entry in _entries(calls, own[name]):
            label, number = name, 1
            while label in scenarios or (label != name and label in cases):
                number += 1
                label = f"{name} ({number})"
            scenarios[label] = entry

    beside = out.with_name(METRICS_FILE)
    texts = {out: format_json(scenarios), beside: format_json(metrics)}
    for path, text in texts.items():
        check_destination(path, suite_path, loader)
        if not replace and _differs(path, text):
            raise InputError(
                f"{path} exists and differs, so nothing was written. "
                "Export to another folder, or add --replace."
            )
    check_outputs(texts)
    for path, text in texts.items():
        write_atomically(path, text)
    lost = [
        Problem(suite_path.resolve(), message, fix, severity="warning")
        for message, fix in describe_export_losses(suite, plans, own)
    ]
    notes = [f"Its metrics are in {METRICS_FILE}, beside it. voice-lab needs OPENAI_API_KEY."]
    return ExportResult(out, [beside], notes, [*warnings, *lost], secrets=["OPENAI_API_KEY"])


def _differs(path: Path, text: str) -> bool:
    with translate_write_errors(path):
        present = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""
    return present not in (b"", text.encode(errors="backslashreplace"))


def _entries(calls: list[CallPlan], own_judges: list[Judge]) -> Iterator[dict[str, Any]]:
    """One case's scenarios: as few as will make its calls and no others.

    voice-lab crosses every model with every prompt, and gives them all the same tools.
    """
    caller = calls[0].scenario.caller
    assert isinstance(caller, SimulatedCaller)
    models: dict[tuple[str, str], set[str]] = defaultdict(set)
    for call in calls:
        agent = json.dumps(parts.convert_agent(call, own_judges))
        models[agent, call.agent.instructions()].add(parts.get_model_name(call.agent))
    prompts: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (agent, prompt), names in models.items():
        prompts[agent, tuple(sorted(names))].append(prompt)
    for (agent, llms), texts in prompts.items():
        yield {
            "tested_components": {"underlying_llms": list(llms), "agent_system_prompts": texts},
            "agent": json.loads(agent),
            "persona": parts.convert_persona(caller),
        }
