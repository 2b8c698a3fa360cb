"""Loads suites, and runs them in the current process."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from voicelab_gui.api.results import AnyPath, Results, build_results
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.util.print_filter import filtered_printing
from voicelab_gui.util.threads import run_in_thread


@dataclass(frozen=True, kw_only=True)
class PlannedCall:
    """A call that a suite will make when it is run.

    Attributes:
        id: The call's identifier, which is the same in every run of the suite.
        scenario: The scenario's name.
        agent: The agent's name.
        repeat: Which repeat of the scenario this call is, counted from 1.

    Example:
        for call in api.load_suite("suites/pharmacy.json").calls:
            print(call.scenario, call.agent, call.repeat)
    """

    id: str
    scenario: str
    agent: str
    repeat: int


@dataclass(frozen=True, kw_only=True)
class Suite:
    """A validated suite, limited to the scenarios and agents that `load_suite` selected.

    Attributes:
        path: The suite's file.
        name: The suite's name.
        mode: Whether the suite makes text calls or voice calls.
        calls: The calls that running the suite will make.
        warnings: The problems in the suite's files that do not prevent it from running.

    Example:
        suite = api.load_suite("suites/pharmacy.json")
        print(f"{suite.name} makes {len(suite.calls)} calls.")
    """

    path: Path
    name: str
    mode: Literal["text", "voice"]
    calls: tuple[PlannedCall, ...] = field(repr=False)
    warnings: tuple[str, ...]
    _request: RunRequest = field(repr=False)


def load_suite(
    path: AnyPath,
    *,
    scenarios: Sequence[str] = (),
    agents: Sequence[str] = (),
    tags: Sequence[str] = (),
    mode: Literal["text", "voice"] | None = None,
    repeats: int | None = None,
    seed: int | None = None,
) -> Suite:
    """Validate a suite's files and plan its calls, without running any of the project's code.

    Args:
        path: The suite's file.
        scenarios: The names of the scenarios to run. By default, the suite's own selection is run.
        agents: The names of the agents to run. By default, every agent is run.
        tags: Run only the scenarios that have one of these tags, overriding the suite's tags.
        mode: "text" or "voice", overriding the suite's mode.
        repeats: How many times to run each call, overriding the suite's setting.
        seed: The seed for the simulated callers' random choices, overriding the suite's seed.

    Returns:
        The suite, ready to pass to `run` or `run_async`.

    Raises:
        InputError: A file has an error, or an argument is invalid.

    Example:
        suite = api.load_suite("suites/pharmacy.json", mode="text", repeats=5)
    """
    from voicelab_gui.runner.run import Run

    if mode not in (None, "text", "voice"):
        raise InputError(f'mode must be "text" or "voice", not {mode!r}.')
    _require_integer("repeats", repeats, minimum=1)
    _require_integer("seed", seed, minimum=0)
    options = RunOptions(
        scenarios=_to_name_tuple(scenarios),
        agents=_to_name_tuple(agents),
        tags=_to_name_tuple(tags),
        mode=mode,
        repeats=repeats,
        seed=seed,
    )
    source = SuiteFile(Path(path).absolute())
    request = RunRequest(source, Path.cwd(), options)
    planned = Run(request)
    return Suite(
        path=source.path,
        name=planned.suite.name,
        mode=planned.suite.mode,
        calls=tuple(
            PlannedCall(
                id=plan.id, scenario=plan.scenario.name, agent=plan.agent.name, repeat=plan.repeat
            )
            for plan in planned.plans
        ),
        warnings=tuple(map(str, planned.warnings)),
        _request=request,
    )


async def run_async(
    suite: Suite | AnyPath, *, out: AnyPath | None = None, concurrency: int | None = None
) -> Results:
    """Run a suite's calls in the current event loop, and store the results.

    The suite's files are read again, so changes made since `load_suite` take effect. A call that
    fails does not raise an exception; it is reported in the results. Cancelling the task hangs up
    the calls in progress, and keeps the results so far.

    Args:
        suite: A suite from `load_suite`, or the path of a suite file.
        out: The folder to store the run in. The default is a new folder under ./runs.
        concurrency: How many calls to run at once, overriding the suite's setting.

    Returns:
        The results of the run.

    Raises:
        InputError: A file or an argument is invalid, so no call was made.
        WriteError: The results could not be stored.

    Example:
        results = await api.run_async("suites/pharmacy.json", out="runs/after")
    """
    from voicelab_gui.runner.run import Run

    _require_integer("concurrency", concurrency, minimum=1)
    if not isinstance(suite, Suite):
        suite = await run_in_thread(partial(load_suite, suite))
    request = replace(suite._request, project=Path.cwd()).with_options(
        out=Path(out).absolute() if out else None, concurrency=concurrency
    )
    planned = await run_in_thread(partial(Run, request))
    with filtered_printing():
        task = asyncio.create_task(planned.execute())
        try:
            folder = await asyncio.shield(task)
        except asyncio.CancelledError:
            planned.stop()
            await asyncio.gather(task, return_exceptions=True)
            raise
    return await run_in_thread(partial(build_results, folder))


def run(
    suite: Suite | AnyPath, *, out: AnyPath | None = None, concurrency: int | None = None
) -> Results:
    """Run a suite's calls, wait for them to finish, and store the results.

    A call that fails does not raise an exception; it is reported in the results. Where an event
    loop is already running, as in a notebook, use `run_async` instead.

    Args:
        suite: A suite from `load_suite`, or the path of a suite file.
        out: The folder to store the run in. The default is a new folder under ./runs.
        concurrency: How many calls to run at once, overriding the suite's setting.

    Returns:
        The results of the run.

    Raises:
        InputError: A file or an argument is invalid, or an event loop is already running.
        WriteError: The results could not be stored.

    Example:
        results = api.run("suites/pharmacy.json", concurrency=4)
        print(results.outcome, results.counts)
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise InputError(
            "run() cannot be used while an event loop is running, as in a notebook. Use await "
            "run_async(…) instead."
        )
    return asyncio.run(run_async(suite, out=out, concurrency=concurrency))


def _to_name_tuple(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _require_integer(name: str, value: object, *, minimum: int) -> None:
    if value is not None and not (isinstance(value, int) and value >= minimum):
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
