"""Rebuilds the suite and plan of a stored call, so that the call can be run again."""

from pathlib import Path

from voicelab_gui.config.loading.loader import ConfigLoader, InvalidObjectError
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.store.run_folder import RunFolder


def load_stored_suite(run: RunFolder) -> Suite:
    """Return the suite that is stored in a run.

    Raises InputError if the run was imported, or if a file that the suite names no longer exists.
    """
    try:
        suite: Suite = ConfigLoader().validate_inline(
            "suite", run.info.suite, Path(run.path, "run.json")
        )
    except InvalidObjectError as error:
        raise InputError(
            "This call cannot be made again, because the suite stored with its run "
            f"could not be loaded. {error.causes}"
        ) from None
    return suite


def load_stored_plan(run: RunFolder, call_id: str) -> tuple[Suite, CallPlan]:
    """Return a run's stored suite, and the plan of one of its calls.

    Raises InputError if the suite cannot be loaded or has no such call.
    """
    suite = load_stored_suite(run)
    for plan in expand(suite, run.info.seed):
        if plan.id == call_id:
            return suite, plan
    raise InputError(f'This run has no call "{call_id}".')


def single_call_suite(suite: Suite, plan: CallPlan) -> Suite:
    """Return a suite that makes only the planned call, with its variables filled in."""
    matrix = type(suite.matrix)(**({"lines": [plan.line]} if plan.line else {}))
    scenario = plan.scenario.model_copy(
        update={"name": plan.case_name, "only_agents": [], "metrics": list(plan.metrics)}
    )
    changes = {"scenarios": [scenario], "agents": [plan.agent], "metrics": [], "tags": []}
    return suite.model_copy(update=changes | {"matrix": matrix, "repeats": 1})
