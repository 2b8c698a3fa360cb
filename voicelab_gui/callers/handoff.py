"""Switches who speaks as the caller: a replayed stored call, the automated caller or a person."""

import asyncio

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.callers.replay import ReplayParty
from voicelab_gui.core.events import CallEnded
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.threads import cancel_and_wait


class CallerHandoff(Party):
    """A caller that switches between a replayed stored call, an automated caller and a person.

    A call that continues a stored call first replays the stored turns. After that, the scenario's
    own caller (`simulator`) talks, except while a person has taken its place.
    """

    def __init__(self, context: PartyContext, simulator: Party, *, starts_with_human: bool) -> None:
        super().__init__(context)
        self._simulator = simulator
        self._starts_with_human = starts_with_human
        self._replay = ReplayParty(context, context.fork_point) if context.fork_point else None
        self._is_taken_over = starts_with_human

    def count_lines_left(self, ending: CallEnded) -> int:
        """Return how many lines of the caller's script were never said or never answered.

        The result is 0 if a person replaced the caller, because the script then does not apply.
        """
        return 0 if self._is_taken_over else self._simulator.count_lines_left(ending)

    async def prepare(self) -> None:
        for party in filter(None, (self._replay, self._simulator)):
            await party.prepare()

    async def close(self) -> None:
        await self._simulator.close()

    async def talk(self, line: Line) -> None:
        takeover = self.context.takeover
        is_takeover_due = self._starts_with_human
        turns_counted = 0
        if self._replay:
            await self._replay.run_turns(line)
            line.caller_needs_words = True
            await line.wait_for_transcripts()
            self._replay.compare_answers()
        while True:
            if takeover and is_takeover_due:
                self._is_taken_over = True
                await takeover.take_over(line)
            self._is_taken_over = False
            self._simulator.resume(self._count_caller_turns() - turns_counted)
            if not await self._talk_until_takeover(line):
                return
            is_takeover_due = True
            turns_counted = self._count_caller_turns()

    async def _talk_until_takeover(self, line: Line) -> bool:
        """Run the automated caller. Return True if a person replaces it before it hangs up."""
        takeover = self.context.takeover
        talking = asyncio.create_task(self._simulator.talk(line))
        requested = takeover.takeover_requested if takeover else asyncio.Event()
        waiting = asyncio.create_task(requested.wait())
        try:
            await asyncio.wait([talking, waiting], return_when=asyncio.FIRST_COMPLETED)
            if talking.done():
                talking.result()
            return not talking.done()
        finally:
            await cancel_and_wait(talking, waiting)  # type: ignore[misc]

    def _count_caller_turns(self) -> int:
        """Count the caller's turns so far, leaving out a person's short sounds such as "mm-hm"."""
        turns = CallRecord(self.context.log.events).turns_by("caller")
        return sum(turn.manner != "backchannel" or not turn.by_human for turn in turns)
