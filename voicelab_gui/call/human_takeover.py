"""Lets a person take the caller's place in a running call, by microphone or by typing."""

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
_LEVEL_REPORT_INTERVAL_S = 0.08
_KEYPAD_KEYS = set("0123456789*#")


class TakeoverCommand(BaseModel, frozen=True, defer_build=True):
    """A command from the app's window for a person who replaces the automated caller.

    For example, "take_over" asks for control of the call.
    """

    call_id: str
    action: Literal["take_over", "hand_back", "hang_up", "say", "press", "microphone"]
    text: str = ""
    microphone: MicrophoneMode = "closed"
    input_device: str | None = None
    output_device: str | None = None


class TakeoverState(BaseModel, frozen=True, defer_build=True):
    """What the app shows while a person replaces the caller, such as audio levels and errors."""

    held: bool = False
    """Whether a person has taken over the call."""
    for_one_turn: bool = False
    cue: str = ""
    """The line that the scenario asks the person to say."""
    microphone_open: bool = False
    level: float = 0
    """The recent peak level of the microphone, from 0 to 1."""
    agent_level: float = 0
    problem: str = ""
    """The error message from an audio device that has failed."""
    advice: str = ""
    """A warning about the audio devices that does not stop them from working."""


class HumanTakeover:
    """Lets a person replace the caller in one call, following commands from the app's window.

    Each change of state is reported back to the window. The microphone opens only when the window
    asks for it, and closes when the takeover ends.
    """

    def __init__(self, on_change: Callable[[TakeoverState], None]) -> None:
        self._on_change = on_change
        self._state = TakeoverState()
        self._commands: asyncio.Queue[TakeoverCommand] = asyncio.Queue()
        self._typed_turns: asyncio.Queue[TakeoverCommand] = asyncio.Queue()
        self._headset: Headset | None = None
        self._is_microphone_live = False
        self._microphone_peak = 0.0
        self._agent_peak = 0.0
        self.takeover_requested = asyncio.Event()
        """An event that is set when the person asks to take over."""

    def handle_command(self, command: TakeoverCommand) -> None:
        """Handle a command from the app's window about a person replacing the caller.

        "take_over" asks for control of the call. Any other command is queued if the person has
        control or has asked for it, and is otherwise ignored.
        """
        if command.action == "take_over" and not self._state.held:
            self.takeover_requested.set()
        elif self._state.held or self.takeover_requested.is_set():
            self._commands.put_nowait(command)

    async def take_over(self, line: Line, *, cue: str | None = None) -> None:
        """Let a person speak as the caller until they return control to the automated caller.

        `cue` is a hint about what to say. If it is given, the app shows it and the person takes
        only one turn.
        """
        log = line.log
        first_event = len(log.events)
        line.is_human_in_control = True
        log.emit(ControlChanged(at=log.now, holder="human"))
        self._update_state(held=True, for_one_turn=cue is not None, cue=cue or "")
        self.takeover_requested.clear()

        def has_spoken() -> bool:
            ended = (event for event in log.events[first_event:] if isinstance(event, TurnEnded))
            return any(
                line.is_human_turn(end.turn) and end.manner != "backchannel" for end in ended
            )

        jobs = [
            self._run_commands(line),
            self._send_typed_turns(line),
            self._play_agent_audio(line),
        ]
        if cue is not None:
            jobs.append(line.wait_until(has_spoken))
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            await self._close_headset()
            await self._typed_turns.join()
            await line.wait_until_heard("caller", is_hanging_up=False)
            log.emit(ControlChanged(at=log.now, holder="simulator"))
        finally:
            await cancel_and_wait(*tasks)
            await self._close_headset()
            line.is_human_in_control = False
            self._commands = asyncio.Queue()
            self._state = TakeoverState()
            self._on_change(self._state)

    async def _run_commands(self, line: Line) -> None:
        """Carry out a person's commands as the caller, until the automated caller is to resume."""
        while (command := await self._commands.get()).action != "hand_back":
            if command.action == "hang_up":
                await self._close_headset()
                await line.wait_until_heard("caller", is_hanging_up=False)
                line.end("hung_up", "You hung up.", by="caller")
            elif command.action == "microphone":
                await self._set_microphone(line, command)
            elif command.text.strip():
                self._typed_turns.put_nowait(command)

    async def _send_typed_turns(self, line: Line) -> None:
        while True:
            command = await self._typed_turns.get()
            keys = ""
            if command.action == "press":
                keys = "".join(key for key in command.text if key in _KEYPAD_KEYS)
            async with line.turn("caller", "keys" if keys else "turn") as utterance:
                if keys:
                    utterance.press_keys(keys)
                else:
                    utterance.say(command.text)
            self._typed_turns.task_done()

    async def _set_microphone(self, line: Line, command: TakeoverCommand) -> None:
        from voicelab_gui.audio.headset import Headset

        self._is_microphone_live = command.microphone == "live"
        if command.microphone == "closed":
            await self._close_headset()
        elif self._headset is None:
            self._update_state(problem="")
            loop = asyncio.get_running_loop()

            def on_audio(audio: "Samples") -> None:
                loop.call_soon_threadsafe(self._handle_microphone_audio, line, audio)

            opening = asyncio.create_task(
                run_in_thread(
                    partial(Headset, command.input_device, command.output_device, on_audio)
                )
            )
            try:
                self._headset = await asyncio.shield(opening)
            except asyncio.CancelledError:
                # The headset still opens, so keep it for `take_over` to close.
                with suppress(InputError):
                    self._headset = await opening
                raise
            except InputError as error:
                self._update_state(problem=f"{error} You can type instead.")
                return
            delay_ms = round(1000 * self._headset.delay_s)
            line.log.emit(ControlChanged(at=line.log.now, holder="human", device_delay_ms=delay_ms))
            self._update_state(microphone_open=True)

    def _handle_microphone_audio(self, line: Line, audio: "Samples") -> None:
        if self._headset and not line.ending.done():
            self._microphone_peak = max(self._microphone_peak, float(abs(audio).max()))
            if self._is_microphone_live:
                line.play_microphone("caller", audio)

    async def _play_agent_audio(self, line: Line) -> None:
        """Play the agent's audio to the person, and report levels and device errors."""
        if line.detector_name is None:
            await asyncio.Event().wait()  # A text call has no audio.
        report_at = 0.0
        async with aclosing(line.frames("caller")) as frames:  # type: ignore[type-var]
            async for frame in frames:
                self._agent_peak = max(self._agent_peak, float(abs(frame).max()))
                headset = self._headset
                if headset and headset.error:
                    line.log.note(headset.error)
                    await self._close_headset()
                    self._update_state(
                        problem=f"{headset.error} The call continues, and you can type."
                    )
                elif headset:
                    headset.play(frame)
                if line.log.now >= report_at:
                    self._update_state(
                        level=round(self._microphone_peak, 3),
                        agent_level=round(self._agent_peak, 3),
                        advice=self._headset.warning if self._headset else "",
                    )
                    self._microphone_peak = self._agent_peak = 0.0
                    report_at = line.log.now + _LEVEL_REPORT_INTERVAL_S

    async def _close_headset(self) -> None:
        if headset := self._headset:
            self._headset = None
            with suppress(TimeoutError):  # A driver can hang on an unplugged device.
                await asyncio.wait_for(run_in_thread(headset.close), 2)
        self._update_state(microphone_open=False)

    def _update_state(self, **changes: object) -> None:
        state = self._state.model_copy(update=changes)
        if state != self._state:
            self._state = state
            self._on_change(state)
