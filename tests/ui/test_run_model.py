"""Tests of the model that holds a run's state, with no window and no Qt event loop."""

import asyncio

import pytest

from tests.support.project import scenario
from tests.support.stored import desk_run
from voicelab_gui.call.human_takeover import TakeoverCommand, TakeoverState
from voicelab_gui.core import events
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.runner import updates
from voicelab_gui.runner.request import RunRequest, SuiteFile
from voicelab_gui.ui.live.run_model import RunModel


class FakeEngine:
    """An engine that sends nothing until it is stopped, and then takes a moment to hang up."""

    def __init__(self):
        self.commands = []
        self.stopping = asyncio.Event()
        self.has_hung_up = False

    def send(self, command):
        self.commands.append(command)

    def stop(self):
        self.stopping.set()

    async def run(self, on_update):
        await self.stopping.wait()
        await asyncio.sleep(0.01)
        self.has_hung_up = True
        on_update(updates.RunEnded("Stopped.", was_cancelled=True))


@pytest.fixture
def engine(monkeypatch):
    fake = FakeEngine()
    monkeypatch.setattr("voicelab_gui.runner.ipc.engine_client.EngineProcess", lambda _: fake)
    return fake


@pytest.fixture
def stored_run(project):
    """Return a run of two calls, of which the first passed and the second failed."""
    return desk_run(project, "pears", lines=("apples", "pears"))


async def start(model, project):
    """Start a run of the project's suite, and return the run's task."""
    request = RunRequest(SuiteFile(project.folder / "suite.json"), project.folder)
    task = asyncio.ensure_future(model.execute(request))
    await asyncio.sleep(0)
    return task


def test_a_real_run_takes_each_call_through_its_phases(project):
    request = RunRequest(SuiteFile(project.suite(None, scenario())), project.folder)
    model, seen = RunModel(), []
    model.running_changed.add(lambda: seen.append(model.is_running))
    model.run_changed.add(lambda: seen.extend(model.statuses))
    model.status_changed.add(lambda index: seen.append(model.statuses[index]))
    asyncio.run(model.execute(request))
    assert seen == [True, "waiting", "calling", "scoring", "pass", False]
    assert model.format_counts() == "1 pass · 0 fail · 0 invalid · 0 error"
    assert model.totals.unfinished_count == 0


def test_a_resumed_run_starts_with_its_finished_calls_and_its_early_notices(stored_run):
    first, second = (call.id for call in stored_run.info.calls)
    model = RunModel()
    model.apply_update(updates.Notice("A worker was lost."))
    model.apply_update(updates.RunStarted(stored_run.path, 2, {first: "pass"}))
    assert (model.statuses, model.notices) == (["pass", "waiting"], ["A worker was lost."])
    model.apply_update(updates.CallScored(second, Verdict(outcome="invalid", reason="")))
    assert model.format_counts() == "1 pass · 0 fail · 1 invalid · 0 error"


def test_when_a_run_ends_every_call_has_an_outcome(stored_run):
    model, at_end = RunModel(), []
    model.run_ended.add(lambda ending: at_end.append((ending.stop_reason, list(model.statuses))))
    model.apply_update(updates.RunStarted(stored_run.path, 2))
    began = events.CallStarted(at=0, mode="text")
    model.apply_update(updates.CallProgressed(stored_run.info.calls[0].id, began))
    assert model.statuses == ["calling", "waiting"]
    model.apply_update(updates.RunEnded("The engine died."))
    assert at_end == [("The engine died.", ["pass", "fail"])]


def test_only_one_run_is_in_progress_and_a_stored_run_does_not_replace_it(
    project, stored_run, engine
):
    async def steps():
        model = RunModel()
        running = await start(model, project)
        with pytest.raises(InputError, match="A run is in progress"):
            await (await start(model, project))
        await model.open_run(stored_run.path)
        assert model.is_running and model.run is None
        model.stop()
        await running
        await model.open_run(stored_run.path)
        assert (model.is_running, model.statuses) == (False, ["pass", "fail"])

    asyncio.run(steps())


def test_a_takeover_is_announced_once_and_ends_with_the_run(project, engine):
    async def steps():
        model, started, changes = RunModel(), [], []
        model.takeover_started.add(lambda: started.append(list(model.takeovers)))
        model.takeover_changed.add(lambda call_id, state: changes.append(state.held))
        running = await start(model, project)
        model.send_command(command := TakeoverCommand(call_id="a", action="take_over"))
        for level in (0.1, 0.2):
            model.apply_update(updates.TakeoverChanged("a", TakeoverState(held=True, level=level)))
        model.stop()
        await running
        model.send_command(command)
        assert (started, changes, model.takeovers) == ([["a"]], [True, True, False], {})
        assert engine.commands == [command]

    asyncio.run(steps())


def test_cancelling_a_run_waits_until_the_engine_has_hung_up(project, engine):
    async def steps():
        model = RunModel()
        running = await start(model, project)
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled() and engine.has_hung_up and not model.is_running

    asyncio.run(steps())


def test_after_shutdown_updates_are_ignored_and_no_run_starts(project, stored_run, engine):
    async def steps():
        model = RunModel()
        running = await start(model, project)
        model.shutdown()
        model.apply_update(updates.RunStarted(stored_run.path, 2))
        await running
        assert engine.has_hung_up and model.run is None
        await start(model, project)
        assert not model.is_running

    asyncio.run(steps())
