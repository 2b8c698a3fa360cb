"""Loading a suite, and running it in this process."""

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
    """A call that a suite would make. Its `id` is the same in every run."""

    id: str
    scenario: str
    agent: str
    repeat: int


@dataclass(frozen=True, kw_only=True)
class Suite:
    """A suite that has been checked, and the part of it that was chosen."""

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
    """Checks the files and plans the calls, but runs none of their code. Raises InputError."""
    from voicelab_gui.runner.run import Run

    if mode not in (None, "text", "voice"):
        raise InputError(f'mode is "text" or "voice", not {mode!r}.')
    _require_whole("repeats", repeats, least=1)
    _require_whole("seed", seed, least=0)
    options = RunOptions(
        scenarios=_names(scenarios),
        agents=_names(agents),
        tags=_names(tags),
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
    """Makes the calls, from the files as they are now, and stores them in `out` or under ./runs.

    A call that fails is a result, not an exception. Cancelling hangs up, and keeps what there is.
    Raises InputError if nothing could run, and WriteError if results could not be kept.
    """
    from voicelab_gui.runner.run import Run

    _require_whole("concurrency", concurrency, least=1)
    if not isinstance(suite, Suite):
        suite = await run_in_thread(partial(load_suite, suite))
    request = replace(suite._request, project=Path.cwd()).with_options(
        out=Path(out).absolute() if out else None, concurrency=concurrency
    )
    calls = await run_in_thread(partial(Run, request))
    with filtered_printing():
        running = asyncio.create_task(calls.execute())
        try:
            folder = await asyncio.shield(running)
        except asyncio.CancelledError:
            calls.stop()
            await asyncio.gather(running, return_exceptions=True)
            raise
    return await run_in_thread(partial(build_results, folder))


def run(
    suite: Suite | AnyPath, *, out: AnyPath | None = None, concurrency: int | None = None
) -> Results:
    """`run_async`, for code that has no event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise InputError("An event loop is running, as in a notebook. Use await run_async(…).")
    return asyncio.run(run_async(suite, out=out, concurrency=concurrency))


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _require_whole(name: str, value: object, *, least: int) -> None:
    if value is not None and not (isinstance(value, int) and value >= least):
        raise InputError(f"{name} is a whole number from {least}, not {value!r}.")
