"""Writes a suite as voice-lab's matrix scenario file, with its metrics file beside it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.callers.simulated import SimulatedCaller
from voicelab_gui.config.loading import Loader, load_suite
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import json_text, write_atomically, writing
from voicelab_gui.core.problems import Problem
from voicelab_gui.evaluation.judge import Judge
from voicelab_gui.workflows import export_voice_lab_parts as parts
from voicelab_gui.workflows.export import Exported, check_destination, distinct_calls
from voicelab_gui.workflows.export_voice_lab_losses import losses
from voicelab_gui.workflows.output_files import check_outputs

METRICS_FILE = "eval_metrics.json"


def export_voice_lab(suite_path: Path, out: Path, *, replace: bool = False) -> Exported:
    """Writes both files or neither. The warnings say what voice-lab has no place for."""
    loader = Loader()
    suite, warnings = load_suite(suite_path, loader)
    out = out.resolve()
    if out.name.lower() == METRICS_FILE:
        raise InputError(f"{METRICS_FILE} is for the metrics. Export to test_scenarios.json.")
    plans = distinct_calls(suite)
    cases: dict[str, list[CallPlan]] = defaultdict(list)
    for plan in filter(parts.can_be_carried, plans):
        cases[plan.scenario.name].append(plan)
    if not cases:
        raise InputError(
            f"{suite_path} has no call that voice-lab could make, so nothing was written. "
            "It needs a simulated caller and an agent with a prompt."
        )

    judges = {name: parts.judges_of(calls[0]) for name, calls in cases.items()}
    # voice-lab applies each metric to every scenario, so one that only some have cannot be one.
    shared = [
        judge
        for judge in next(iter(judges.values()))
        if all(judge in others for others in judges.values())
    ]
    own = {name: [each for each in found if each not in shared] for name, found in judges.items()}
    metrics = {judge.name: parts.metric(judge) for judge in shared}
    if not metrics or any(own.values()):
        metrics = parts.CRITERIA_METRIC | metrics
    scenarios: dict[str, Any] = {}
    for name, calls in cases.items():
        for entry in _entries(calls, own[name]):
            label, number = name, 1
            while label in scenarios or (label != name and label in cases):
                number += 1
                label = f"{name} ({number})"
            scenarios[label] = entry

    beside = out.with_name(METRICS_FILE)
    texts = {out: json_text(scenarios), beside: json_text(metrics)}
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
        for message, fix in losses(suite, plans, own)
    ]
    notes = [f"Its metrics are in {METRICS_FILE}, beside it. voice-lab needs OPENAI_API_KEY."]
    return Exported(out, [beside], notes, [*warnings, *lost], secrets=["OPENAI_API_KEY"])


def _differs(path: Path, text: str) -> bool:
    with writing(path):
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
        agent = json.dumps(parts.agent(call, own_judges))
        models[agent, call.agent.instructions()].add(parts.model_name(call.agent))
    prompts: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (agent, prompt), names in models.items():
        prompts[agent, tuple(sorted(names))].append(prompt)
    for (agent, llms), texts in prompts.items():
        yield {
            "tested_components": {"underlying_llms": list(llms), "agent_system_prompts": texts},
            "agent": json.loads(agent),
            "persona": parts.persona(caller),
        }
