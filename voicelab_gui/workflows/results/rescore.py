"""Scores stored calls again, from their records alone."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.models.kind_bases import Metric
from voicelab_gui.config.models.matrix import Matrix
from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.outcomes import Verdict, decide_verdict
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.keys import find_env_folders, load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.store.run_folder import Rescoring, RunFolder
from voicelab_gui.util.secrets import register_secrets
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread

_SCORING_FIELDS = ("name", "variables", "metrics", "thresholds")
_ANYBODY = {"name": "Any", "type": "model", "prompt": "-"}


async def rescore_run(
    run: RunFolder, suite_file: Path | None, metric_files: Sequence[Path]
) -> list[str]:
    """With metrics alone, the other scores stay. Nothing is stored until all are done."""
    if run.info.counts is None and not run.is_read_only:
        raise InputError(
            "This run did not finish, or is still going on. Finish it with run --resume."
        )
    of_suite = find_env_folders(suite_file, Path.cwd()) if suite_file else ()
    load_env_files([*of_suite, *run.env_folders(), Path.cwd()])
    register_secrets()
    added = [load_metric(path) for path in metric_files]
    adds_only = bool(added and not suite_file) or (run.is_read_only and not suite_file)
    suite = load_suite(suite_file)[0] if suite_file else _stored(run, with_metrics=not adds_only)
    cases = {
        (case.axes["scenario"], case.axes.get("row")): case.value.metrics
        for scenario in suite.scenarios
        for case in Matrix().expand_scenario(scenario, suite.metrics)
    }
    pool = ModelPool(prompts=suite.prompts, limits=suite.limits)
    every = [*added, *(metric for metrics in cases.values() for metric in metrics)]
    judges = list(
        dict.fromkeys(filter(None, (each.language_model(suite.models) for each in every)))
    )
    await run_in_thread(partial(pool.check, judges))
    await run_in_thread(partial(pool.load, judges, []))
    verdicts: dict[str, Verdict] = {}
    changed = 0
    for result in run.load_results():
        axes, old = result.call.axes, result.verdict
        own = (
            []
            if adds_only
            else cases.get((axes.get("scenario", result.call.scenario), axes.get("row")))
        )
        if own is None or not result.record.events:
            continue
        card = Scorecard(
            result.record,
            {m.name: m for m in (*own, *added)}.values(),
            EvaluatorContext(suite.models, pool),
        )
        await card.run_metrics()
        # What came with an imported call has no metric here to make it again.
        keeps = adds_only or (run.info.is_imported and not suite_file)
        new = decide_verdict(result.record, (old.scores if keeps else {}) | card.verdict().scores)
        verdicts[result.call.id], changed = new, changed + (new.outcome != old.outcome)
    if not verdicts:
        raise InputError("None of this run's calls is of a scenario in that suite.")
    run.apply_rescoring(verdicts, _described(run, suite if suite_file else None, added))
    notes = [f"Scored {format_count(len(verdicts), 'call')} again; {changed:,} changed outcome."]
    if untouched := len(run.info.calls) - len(verdicts):
        notes.append(f"{format_count(untouched, 'call')} had no record or no such scenario.")
    return (
        notes
        + ["EVA's folder is left as it is, so these scores are not stored."] * run.is_read_only
    )


def load_metric(path: Path) -> Metric:
    loader = ConfigLoader()
    metric = loader.load(path)
    if errors := loader.blocking_errors(path.resolve()):
        raise FileError(errors)
    if not isinstance(metric, Metric):
        raise InputError(f"{path} is not a metric.")
    return metric


def _stored(run: RunFolder, *, with_metrics: bool) -> Suite:
    """Only what scoring needs, so that it works when the agent's code or a recording has gone."""
    stored, caller = run.info.scoring_suite(), {"type": "script", "lines": ["-"]}
    metrics = [each for each in stored.get("metrics", []) if "type" in each] * with_metrics
    if with_metrics and run.info.is_imported and not (run.info.rescorings or metrics):
        raise InputError("An imported run has no metrics of its own. Give --metric or --suite.")
    wanted = _SCORING_FIELDS if with_metrics else ("name",)
    scenarios = [
        {key: each[key] for key in wanted if key in each} | {"caller": caller}
        for each in stored["scenarios"]
    ]
    kept = {key: stored[key] for key in ("name", "models", "prompts", "limits") if key in stored}
    if run.info.is_imported and "prompts" not in kept:
        kept["prompts"] = ConfigLoader().load_prompts(next(iter(run.env_folders()), Path.cwd()))
    data = kept | {"agents": [_ANYBODY], "scenarios": scenarios, "metrics": metrics}
    suite: Suite = ConfigLoader().validate_inline("suite", data, run.path / "run.json")
    return suite


def _described(run: RunFolder, suite: Suite | None, added: list[Metric]) -> Rescoring:
    """What the run is scored by from now on."""
    data: dict[str, Any] = (
        to_inline_json(suite, Path.as_posix) if suite else run.info.scoring_suite()
    )
    names = {metric.name for metric in added}

    def others(owner: dict[str, Any]) -> list[Any]:
        return [
            each
            for each in owner.get("metrics", [])
            if each["name"] not in names and "type" in each
        ]

    metrics = others(data) + [to_inline_json(metric, Path.as_posix) for metric in added]
    scenarios = [each | {"metrics": others(each)} for each in data["scenarios"]]
    data = data | {"metrics": metrics, "scenarios": scenarios}
    return Rescoring(at=datetime.now().astimezone(), suite=data)
