"""Scores stored calls again from their records, without calling the agent."""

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
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import Rescoring
from voicelab_gui.util.secrets import register_secrets
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread

_SCORING_FIELDS = ("name", "variables", "metrics", "thresholds")
_PLACEHOLDER_AGENT = {"name": "Any", "type": "model", "prompt": "-"}


async def rescore_run(
    run: RunFolder, suite_file: Path | None, metric_files: Sequence[Path]
) -> list[str]:
    """Score a run's calls again, and return notes for the user.

    The metrics come from `suite_file`, or else from the run's stored suite. If only `metric_files`
    are given, their scores are added and the other scores are kept. Nothing is stored until every
    call has been scored.
    """
    if run.info.counts is None and not run.is_read_only:
        raise InputError(
            "This run did not finish, or is still in progress. "
            "Finish it with voicelab run --resume."
        )
    suite_env_folders = find_env_folders(suite_file, Path.cwd()) if suite_file else ()
    load_env_files([*suite_env_folders, *run.env_folders(), Path.cwd()])
    register_secrets()
    added = [load_metric(path) for path in metric_files]
    adds_only = bool(added and not suite_file) or (run.is_read_only and not suite_file)
    suite = (
        load_suite(suite_file)[0]
        if suite_file
        else _load_scoring_suite(run, with_metrics=not adds_only)
    )
    cases = {
        (case.axes["scenario"], case.axes.get("row")): case.value.metrics
        for scenario in suite.scenarios
        for case in Matrix().expand_scenario(scenario, suite.metrics)
    }
    pool = ModelPool(prompts=suite.prompts, limits=suite.limits)
    all_metrics = [*added, *(metric for metrics in cases.values() for metric in metrics)]
    judges = list(
        dict.fromkeys(filter(None, (metric.language_model(suite.models) for metric in all_metrics)))
    )
    await run_in_thread(partial(pool.check, judges))
    await run_in_thread(partial(pool.load, judges, []))
    verdicts: dict[str, Verdict] = {}
    changed = 0
    for result in run.load_results():
        axes, old = result.call.axes, result.verdict
        case_key = (axes.get("scenario", result.call.scenario), axes.get("row"))
        case_metrics = [] if adds_only else cases.get(case_key)
        if case_metrics is None or not result.record.events:
            continue
        scorecard = Scorecard(
            result.record,
            {metric.name: metric for metric in (*case_metrics, *added)}.values(),
            EvaluatorContext(suite.models, pool),
        )
        await scorecard.run_metrics()
        # Scores that were imported with a call have no metric that could compute them again.
        keeps_old_scores = adds_only or (run.info.is_imported and not suite_file)
        new = decide_verdict(
            result.record, (old.scores if keeps_old_scores else {}) | scorecard.verdict().scores
        )
        verdicts[result.call.id] = new
        if new.outcome != old.outcome:
            changed += 1
    if not verdicts:
        raise InputError(
            "Nothing was scored again, because the chosen suite has none of this run's scenarios."
        )
    run.apply_rescoring(verdicts, _describe_rescoring(run, suite if suite_file else None, added))
    notes = [f"Scored {format_count(len(verdicts), 'call')} again; {changed:,} changed outcome."]
    if skipped := len(run.info.calls) - len(verdicts):
        notes.append(
            f"Skipped {format_count(skipped, 'call')} with no record, "
            "or with a scenario that is not in the suite."
        )
    if run.is_read_only:
        notes.append("These scores are not stored, because EVA's folder is never changed.")
    return notes


def load_metric(path: Path) -> Metric:
    """Load a metric from its file. Raises InputError if the file is not a valid metric."""
    loader = ConfigLoader()
    metric = loader.load(path)
    if errors := loader.blocking_errors(path.resolve()):
        raise FileError(errors)
    if not isinstance(metric, Metric):
        raise InputError(f"{path} is not a metric.")
    return metric


def _load_scoring_suite(run: RunFolder, *, with_metrics: bool) -> Suite:
    """Return the part of a run's stored suite that scoring needs.

    Agents and callers are replaced with placeholders, so that rescoring works even if the agent's
    code or a caller's recording no longer exists.
    """
    stored = run.info.scoring_suite()
    caller = {"type": "script", "lines": ["-"]}
    metrics = []
    if with_metrics:
        metrics = [metric for metric in stored.get("metrics", []) if "type" in metric]
    if with_metrics and run.info.is_imported and not (run.info.rescorings or metrics):
        raise InputError(
            "This run was imported, so it has no metrics to score its calls with. "
            "Give a metric file with --metric, or use a suite's metrics with --suite."
        )
    fields = _SCORING_FIELDS if with_metrics else ("name",)
    scenarios = [
        {key: scenario[key] for key in fields if key in scenario} | {"caller": caller}
        for scenario in stored["scenarios"]
    ]
    settings = {
        key: stored[key] for key in ("name", "models", "prompts", "limits") if key in stored
    }
    if run.info.is_imported and "prompts" not in settings:
        settings["prompts"] = ConfigLoader().load_prompts(next(iter(run.env_folders()), Path.cwd()))
    data = settings | {"agents": [_PLACEHOLDER_AGENT], "scenarios": scenarios, "metrics": metrics}
    suite: Suite = ConfigLoader().validate_inline("suite", data, run.path / "run.json")
    return suite


def _describe_rescoring(run: RunFolder, suite: Suite | None, added: list[Metric]) -> Rescoring:
    """Return the note that a run stores when it is scored again: the time and the metrics used.

    The metrics are those of `suite`, or else the run's current metrics, plus `added`.
    """
    data: dict[str, Any] = (
        to_inline_json(suite, Path.as_posix) if suite else run.info.scoring_suite()
    )
    names = {metric.name for metric in added}

    def get_other_metrics(owner: dict[str, Any]) -> list[Any]:
        return [
            metric
            for metric in owner.get("metrics", [])
            if metric["name"] not in names and "type" in metric
        ]

    metrics = get_other_metrics(data) + [to_inline_json(metric, Path.as_posix) for metric in added]
    scenarios = [
        scenario | {"metrics": get_other_metrics(scenario)} for scenario in data["scenarios"]
    ]
    data = data | {"metrics": metrics, "scenarios": scenarios}
    return Rescoring(at=datetime.now().astimezone(), suite=data)
