"""The plan that a stored call was made from, for making another like it."""

from pathlib import Path

from voicelab_gui.config.loading import Loader
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.expand import expand
from voicelab_gui.store.runs import RunFolder


def stored_suite(run: RunFolder) -> Suite:
    """Raises InputError for an imported run, or if a file that it named has gone."""
    try:
        suite: Suite = Loader().resolve("suite", run.info.suite, Path(run.path, "run.json"))
    except InputError as error:
        cause = str(error).removeprefix("Correct this first. ")
        raise InputError(f"The test behind this call cannot be made again. {cause}") from None
    return suite


def stored_plan(run: RunFolder, call_id: str) -> tuple[Suite, CallPlan]:
    """Raises InputError."""
    suite = stored_suite(run)
    for plan in expand(suite, run.info.seed):
        if plan.id == call_id:
            return suite, plan
    raise InputError(f'This run has no call "{call_id}".')


def suite_of_one(suite: Suite, plan: CallPlan) -> Suite:
    """That call alone, with its row and variants filled in."""
    matrix = type(suite.matrix)(**({"lines": [plan.line]} if plan.line else {}))
    scenario = plan.scenario.model_copy(
        update={"name": plan.case, "only_agents": [], "metrics": list(plan.metrics)}
    )
    alone = {"scenarios": [scenario], "agents": [plan.agent], "metrics": [], "tags": []}
    return suite.model_copy(update=alone | {"matrix": matrix, "repeats": 1})
