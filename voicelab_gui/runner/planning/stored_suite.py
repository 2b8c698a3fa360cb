"""The plan that a stored call was made from, for making another like it."""

from pathlib import Path

from voicelab_gui.config.loading.loader import ConfigLoader, InvalidObjectError
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.store.run_folder import RunFolder


def load_stored_suite(run: RunFolder) -> Suite:
    """Raises InputError for an imported run, or if a file that it named has gone."""
    try:
        suite: Suite = ConfigLoader().validate_inline(
            "suite", run.info.suite, Path(run.path, "run.json")
        )
    except InvalidObjectError as error:
        raise InputError(f"This call cannot be made again. {error.causes}") from None
    return suite


def load_stored_plan(run: RunFolder, call_id: str) -> tuple[Suite, CallPlan]:
    """Raises InputError."""
    suite = load_stored_suite(run)
    for plan in expand(suite, run.info.seed):
        if plan.id == call_id:
            return suite, plan
    raise InputError(f'This run has no call "{call_id}".')


def single_call_suite(suite: Suite, plan: CallPlan) -> Suite:
    """That call alone, with its row and variants filled in."""
    matrix = type(suite.matrix)(**({"lines": [plan.line]} if plan.line else {}))
    scenario = plan.scenario.model_copy(
        update={"name": plan.case_name, "only_agents": [], "metrics": list(plan.metrics)}
    )
    alone = {"scenarios": [scenario], "agents": [plan.agent], "metrics": [], "tags": []}
    return suite.model_copy(update=alone | {"matrix": matrix, "repeats": 1})
