"""Where a person sits to take a call: the window's commands in, and what it must show out."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from voicelab_gui.call.line import Line
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import ControlChanged, TurnEnded
from voicelab_gui.util.threads import cancel_and_wait, run_in_thread

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples
    from voicelab_gui.audio.headset import Headset

MicrophoneMode = Literal["closed", "muted", "live"]
_REPORT_EVERY_S = 0.08
_KEYS = set("0123456789*#")


class TakeoverCommand(BaseModel, frozen=True, defer_build=True):
    call_id: str
    action: Literal["take_over", "hand_back", "hang_up", "say", "press", "microphone"]
    text: str = ""
    microphone: MicrophoneMode = "closed"
    input_device: str | None = None
    output_device: str | None = None


class TakeoverState(BaseModel, frozen=True, defer_build=True):
    held: bool = False
    for_one_turn: bool = False
    cue: str = ""
    """What the scenario would have the person say."""
    microphone_open: bool = False
    level: float = 0
    agent_level: float = 0
    problem: str = ""
    advice: str = ""


class HumanTakeover:
    """One call's. The microphone opens only when the window asks, and closes with the hold."""

    def __init__(self, on_change: Callable[[TakeoverState], None]) -> None:
        self._on_change = on_change
        self._state = TakeoverState()
        self._commands: asyncio.Queue[TakeoverCommand] = asyncio.Queue()
        self._typed: asyncio.Queue[TakeoverCommand] = asyncio.Queue()
        self._headset: Headset | None = None
        self._is_live = False
        self._peaks = [0.0, 0.0]
        self.takeover_requested = asyncio.Event()
        """Set when the person asks for the line."""

    def handle_command(self, command: TakeoverCommand) -> None:
        if command.action == "take_over" and not self._state.held:
            self.takeover_requested.set()
        elif self._state.held or self.takeover_requested.is_set():
            self._commands.put_nowait(command)

    async def take_over(self, line: Line, *, cue: str | None = None) -> None:
        """Until the person hands back; or, with a `cue`, has taken one turn."""
        log, first_event = line.log, len(line.log.events)
        line.is_human_in_control = True
        log.emit(ControlChanged(at=log.now, holder="human"))
        self._show(held=True, for_one_turn=cue is not None, cue=cue or "")
        self.takeover_requested.clear()

        def has_spoken() -> bool:
            ended = (event for event in log.events[first_event:] if isinstance(event, TurnEnded))
            return any(
                line.is_human_turn(end.turn) and end.manner != "backchannel" for end in ended
            )

        jobs = [self._obey(line), self._type(line), self._watch_headset(line)]
        jobs += [] if cue is None else [line.wait_until(has_spoken)]
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            await self._close_headset()
            await self._typed.join()
            await line.wait_until_heard("caller", is_hanging_up=False)
            log.emit(ControlChanged(at=log.now, holder="simulator"))
        finally:
            await cancel_and_wait(*tasks)
            await self._close_headset()
            line.is_human_in_control, self._commands = False, asyncio.Queue()
            self._state = TakeoverState()
            self._on_change(self._state)

    async def _obey(self, line: Line) -> None:
        while (command := await self._commands.get()).action != "hand_back":
            if command.action == "hang_up":
                await self._close_headset()
                await line.wait_until_heard("caller", is_hanging_up=False)
                line.end("hung_up", "You hung up.", by="caller")
            elif command.action == "microphone":
                await self._set_microphone(line, command)
            elif command.text.strip():
                self._typed.put_nowait(command)

    async def _type(self, line: Line) -> None:
        while True:
            command = await self._typed.get()
            keys = "".join(key for key in command.text if key in _KEYS) * (
                command.action == "press"
            )
            async with line.turn("caller", "keys" if keys else "turn") as utterance:
                if keys:
                    utterance.press_keys(keys)
                else:
                    utterance.say(command.text)
            self._typed.task_done()

    async def _set_microphone(self, line: Line, command: TakeoverCommand) -> None:
        from voicelab_gui.audio.headset import Headset

        self._is_live = command.microphone == "live"
        if command.microphone == "closed":
            await self._close_headset()
        elif self._headset is None:
            self._show(problem="")
            loop = asyncio.get_running_loop()

            def pass_on(sound: "Samples") -> None:
                loop.call_soon_threadsafe(self._hear, line, sound)

            opening = asyncio.create_task(
                run_in_thread(
                    partial(Headset, command.input_device, command.output_device, pass_on)
                )
            )
            try:
                self._headset = await asyncio.shield(opening)
            except asyncio.CancelledError:
                with suppress(InputError):  # It opens all the same, and the hold then closes it.
                    self._headset = await opening
                raise
            except InputError as error:
                self._show(problem=f"{error} You can type instead.")
                return
            delay_ms = round(1000 * self._headset.delay_s)
            line.log.emit(ControlChanged(at=line.log.now, holder="human", device_delay_ms=delay_ms))
            self._show(microphone_open=True)

    def _hear(self, line: Line, sound: "Samples") -> None:
        if self._headset and not line.ending.done():
            self._peaks[0] = max(self._peaks[0], float(abs(sound).max()))
            if self._is_live:
                line.play_microphone("caller", sound)

    async def _watch_headset(self, line: Line) -> None:
        """Plays the agent to the person, and keeps the window told."""
        if line.detector_name is None:
            await asyncio.Event().wait()  # A text call has no sound.
        report_at = 0.0
        async with aclosing(line.frames("caller")) as frames:  # type: ignore[type-var]
            async for frame in frames:
                self._peaks[1] = max(self._peaks[1], float(abs(frame).max()))
                headset = self._headset
                if headset and headset.error:
                    line.log.note(headset.error)
                    await self._close_headset()
                    self._show(problem=f"{headset.error} The call goes on, and you can type.")
                elif headset:
                    headset.play(frame)
                if line.log.now >= report_at:
                    (level, agent_level), self._peaks = self._peaks, [0.0, 0.0]
                    advice = self._headset.warning if self._headset else ""
                    self._show(
                        level=round(level, 3), agent_level=round(agent_level, 3), advice=advice
                    )
                    report_at = line.log.now + _REPORT_EVERY_S

    async def _close_headset(self) -> None:
        if headset := self._headset:
            self._headset = None
            with suppress(TimeoutError):  # A driver can hang on a device that has gone.
                await asyncio.wait_for(run_in_thread(headset.close), 2)
        self._show(microphone_open=False)

    def _show(self, **changes: object) -> None:
        state = self._state.model_copy(update=changes)
        if state != self._state:
            self._state = state
            self._on_change(state)
