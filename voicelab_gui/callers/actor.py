"""The simulated caller on the line."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Seat
from voicelab_gui.callers import in_role
from voicelab_gui.callers.draft import Draft
from voicelab_gui.callers.habits import Habits
from voicelab_gui.callers.performer import Move, Performer, utter
from voicelab_gui.core.errors import BrokenBriefError
from voicelab_gui.core.languages import code_of, name_of
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.words import words
from voicelab_gui.providers.base import ChatRequest

if TYPE_CHECKING:
    from voicelab_gui.callers.simulated import SimulatedCaller

ATTEMPTS_PER_TURN = 3
MOST_REPEATS = {"low": 2, "medium": 3, "high": 5}
"""By the persona's patience."""
_LONGEST_BRIEF_TOKENS = 600
_ADVICE = (
    "Give it the facts that it needs, make its goal plainer, or name "
    "a stronger model under models.caller."
)


class Actor(Performer):
    def __init__(self, seat: Seat, brief: "SimulatedCaller") -> None:
        super().__init__(seat)
        self._brief = brief
        self._most_repeats = MOST_REPEATS[brief.persona.patience if brief.persona else "medium"]
        self._settings = brief.language_model(seat.plan.models, seat.plan.agent)
        self._answers_phone = seat.plan.scenario.placed_by == "agent"
        is_spoken = seat.plan.mode == "voice"
        self._language = seat.plan.language
        self._habits = (
            Habits(brief.persona, seat.plan.seed, self._language)
            if brief.persona and is_spoken
            else None
        )
        self._is_slow_to_write = self._settings.embedded and is_spoken
        self._turns_cut_short = 0
        self._cut_in: Move | None = None
        self._history: list[tuple[bool, str]] = []
        """Each turn so far: whether it was ours, and its words."""

    async def prepare(self) -> None:
        seat = self.seat
        if habits := self._habits:
            habits.moves = {
                manner: await self.rendered(move) for manner, move in habits.moves.items()
            }
        if self._brief.brief_from:
            await self._write_brief()
        # An embedded model reads its brief now, rather than in a long silence on the line.
        if self._is_slow_to_write:
            model = seat.models.chat(self._settings.model_copy(update={"max_tokens": 1}))
            await model.reply(self._request(), seat.log.meter("caller", seat.speaker))

    async def _write_brief(self) -> None:
        seat, brief = self.seat, self._brief
        most = _LONGEST_BRIEF_TOKENS // (6 if self._settings.embedded else 1)
        model = seat.models.chat(self._settings.model_copy(update={"max_tokens": most}))
        request = ChatRequest([{"role": "user", "content": brief.brief_from}], seed=seat.plan.seed)
        written = (await model.reply(request, seat.log.meter("caller", seat.speaker))).text.strip()
        seat.log.note(f"The caller's brief: {written}")
        self._brief = brief.model_copy(update={"goal": f"{brief.goal}\n{written}"})

    def resume(self, turns_taken: int) -> None:
        if turns_taken:
            self.parting, self._cut_in = None, None

    def cut_in(self) -> Move | None:
        return self._cut_in

    def did_cut_in(self, move: Move, *, in_time: bool) -> None:
        self._cut_in = None

    async def take_turn(self, line: Line) -> None:
        habits = self._habits
        self._recall()
        if habits and self._said() and (move := habits.before_own_turn()):
            await self.make(line, move)
            await line.listen("caller")
            self._recall()
        if len(self._said()) + 1 in self._brief.human_turns and self.seat.booth:
            await self.make(line, Move(by_human=True))
            return
        draft = Draft(lambda text: not self._breach(text, False), lambda: self.seat.log.now)
        if self._brief.opening_line and not self._said():
            text, hangs_up = self._brief.opening_line, False
        elif self._is_slow_to_write:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._read_out(line, draft))
                text, hangs_up = await self._compose(draft)
                draft.finish(text)
        else:
            text, hangs_up = await self._compose()
        if not text:
            line.end("hung_up", "The caller hung up.", by="caller")
            await asyncio.Event().wait()
        self._history.append((True, text))
        # The agent always gets its turn first: it may still have to act on these words.
        parting, most = None, self._most_repeats
        if hangs_up or in_role.is_farewell(text) or self._agent_keeps_saying_goodbye():
            parting = "The caller said goodbye and hung up."
        elif [words(said) for said in self._said()[-most:]] == [words(text)] * most:
            parting = f"The caller gave up after saying the same thing {most} times."
        if not draft.passed:
            await self.make(line, self._move(text))
        self.parting = parting
        self._cut_in = habits.during_agents_turn() if habits and not parting else None

    def _move(self, text: str, *, may_pause: bool = True) -> Move:
        if keys := in_role.keys_pressed(text):
            return Move(keys=keys)
        return Move(self._habits.haltingly(text) if self._habits and may_pause else text)

    async def _read_out(self, line: Line, draft: Draft) -> None:
        await draft.is_far_enough.wait()
        if draft.passed:
            async with line.turn("caller") as utterance:
                async for piece in draft.pieces():
                    utter(self._move(piece, may_pause=not utterance.text), utterance)

    def _recall(self) -> None:
        """From the record, which has what a person said in its place, and what was cut off."""
        self._history = []
        for turn in CallRecord(self.seat.log.events).turns:
            ours = turn.speaker == "caller"
            text = turn.text if ours or turn.heard is None else turn.heard
            if turn.manner in ("backchannel", "aside") or not text:
                continue
            if ours and self._history and self._history[-1][0]:
                self._history.append((False, "(silence)"))
            if not ours and self._history and not self._history[-1][0]:
                text = f"{self._history.pop()[1]} {text}"
            self._history.append((ours, text))
        if self._history and self._history[-1][0]:
            self._history.append((False, "(silence)"))

    def _said(self, *, by_us: bool = True) -> list[str]:
        return [text for ours, text in self._history if ours == by_us]

    def _agent_keeps_saying_goodbye(self) -> bool:
        return sum(map(in_role.is_farewell, self._said(by_us=False)[-2:])) == 2

    async def _compose(self, draft: Draft | None = None) -> tuple[str, bool]:
        seat, request = self.seat, self._request()
        model, meter = seat.models.chat(self._settings), seat.log.meter("caller", seat.speaker)
        for attempt in range(ATTEMPTS_PER_TURN):
            seed = seat.plan.seed + len(self._history) * ATTEMPTS_PER_TURN + attempt
            reply = await model.reply(
                replace(request, seed=seed), meter, draft.add if draft else None
            )
            text, hangs_up = in_role.spoken_part(reply.text)
            if (breach := self._breach(text, hangs_up)) is None:
                return text, hangs_up
            unsent = text.removeprefix(draft.passed if draft else "").lstrip()
            seat.log.note(f'The simulated caller {breach}, so this was not sent: "{unsent}"')
            if draft and draft.passed:
                return self._cut_short(draft.passed, breach), False
            if draft:
                draft.begin_again()
        raise BrokenBriefError(
            f"The simulated caller {breach}, in {ATTEMPTS_PER_TURN} attempts at one turn. {_ADVICE}"
        )

    def _cut_short(self, said: str, breach: str) -> str:
        """A turn that has begun ends early: writing it again would leave a long gap in it."""
        self._turns_cut_short += 1
        if self._turns_cut_short == ATTEMPTS_PER_TURN:
            raise BrokenBriefError(
                f"The simulated caller {breach}, and {ATTEMPTS_PER_TURN} of its turns had to be "
                f"cut short. {_ADVICE}"
            )
        return said

    def _breach(self, text: str, hangs_up: bool) -> str | None:
        ours, theirs = self._said(), self._said(by_us=False)
        if in_role.leaves_early(text, hangs_up, ours, theirs):
            return "hung up early"
        if hangs_up and not text:
            return None
        # One who answers the phone has references and prices to hand out.
        if not self._brief.may_invent and not self._answers_phone:
            known = "\n".join(_texts_in([self._brief.model_dump(), self._history]))
            if fact := in_role.invented(text, known, self.seat.plan.language_code):
                return f'made up "{fact}"'
        return in_role.breach(text, answers_phone=self._answers_phone, language=self._language)

    def _request(self) -> ChatRequest:
        brief = self._brief
        history = self._history[-(brief.memory_turns or len(self._history)) :]
        values = {
            "persona": brief.persona,
            "goal": brief.goal,
            "context": brief.context,
            "may_invent": brief.may_invent,
            "answers": self._answers_phone,
            "language": name_of(self._language),
        }
        if self._settings.embedded:
            me, them = ("Clerk", "Customer") if self._answers_phone else ("Customer", "Agent")
            script = self.seat.models.prompts.messages(
                "caller_embedded",
                **values,
                history=history,
                me=me,
                them=them,
                code=code_of(self._language),
            )
            return ChatRequest(script, one_line=True)
        system, cue = self.seat.models.prompts.messages(
            "caller", **values, marker=in_role.HANG_UP_MARKER
        )
        turns = [
            {"role": "assistant" if ours else "user", "content": text} for ours, text in history
        ]
        # Some providers refuse a conversation that the user does not open.
        opening = [] if turns and turns[0]["role"] == "user" else [cue]
        return ChatRequest([system, *opening, *turns])


def _texts_in(value: object) -> Iterator[str]:
    """Every key and plain value in nested dictionaries and lists, as text."""
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    else:
        yield str(value)
