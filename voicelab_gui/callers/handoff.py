"""Who holds the caller's end in turn: an earlier call's replay, the simulator, or a person."""

import asyncio

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.callers.replay import ReplayParty
from voicelab_gui.core.events import CallEnded
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.threads import cancel_and_wait


class CallerHandoff(Party):
    def __init__(self, seat: PartyContext, simulator: Party, *, starts_with_human: bool) -> None:
        super().__init__(seat)
        self._simulator = simulator
        self._by_hand = starts_with_human
        self._replay = ReplayParty(seat, seat.fork_point) if seat.fork_point else None
        self._is_with_person = starts_with_human

    def count_lines_left(self, ending: CallEnded) -> int:
        """A person who holds the line has taken the script's place."""
        return 0 if self._is_with_person else self._simulator.count_lines_left(ending)

    async def prepare(self) -> None:
        for party in filter(None, (self._replay, self._simulator)):
            await party.prepare()

    async def close(self) -> None:
        await self._simulator.close()

    async def talk(self, line: Line) -> None:
        booth, wants_line, counted = self.context.takeover, self._by_hand, 0
        if self._replay:
            await self._replay.run_turns(line)
            self._replay.compare_answers()
        while True:
            if booth and wants_line:
                self._is_with_person = True
                await booth.take_over(line)
            self._is_with_person = False
            self._simulator.resume(self._callers_turns() - counted)
            if not await self._simulate(line):
                return
            wants_line, counted = True, self._callers_turns()

    async def _simulate(self, line: Line) -> bool:
        """True if a person took over."""
        booth = self.context.takeover
        talking = asyncio.create_task(self._simulator.talk(line))
        asked = asyncio.create_task((booth.takeover_requested if booth else asyncio.Event()).wait())
        try:
            await asyncio.wait([talking, asked], return_when=asyncio.FIRST_COMPLETED)
            if talking.done():
                talking.result()
            return not talking.done()
        finally:
            await cancel_and_wait(talking, asked)  # type: ignore[misc]

    def _callers_turns(self) -> int:
        turns = CallRecord(self.context.log.events).turns_by("caller")
        return sum(turn.manner != "backchannel" or not turn.by_human for turn in turns)
