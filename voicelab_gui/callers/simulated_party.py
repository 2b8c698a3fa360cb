"""The simulated caller on the line."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import PartyContext
from voicelab_gui.callers import reply_validation
from voicelab_gui.callers.caller_party import CallerAction, CallerParty, write_action
from voicelab_gui.callers.streaming_reply import StreamingReply
from voicelab_gui.core.errors import CallerOffBriefError
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.base import ChatRequest
from voicelab_gui.util.languages import format_language_name, parse_language_code
from voicelab_gui.util.words import split_words

if TYPE_CHECKING:
    from voicelab_gui.callers.simulated import SimulatedCaller


import random

from voicelab_gui.config.models.persona import Persona

ATTEMPTS_PER_TURN = 3
MAX_REPEATS = {"low": 2, "medium": 3, "high": 5}
"""By the persona's patience."""
_LONGEST_BRIEF_TOKENS = 600
_ADVICE = (
    "Give it the facts that it needs, make its goal plainer, or name "
    "a stronger model under models.caller."
)

HABIT_PROBABILITIES = {"never": 0.0, "sometimes": 0.3, "often": 0.7}
_SILENCE_S = 6
_PAUSE_S = 1.2
_FEWEST_WORDS_TO_PAUSE_IN = 4
# An interruption, a backchannel and an aside.
_PHRASES = {
    "en": ("Sorry, can I stop you there?", "Mm-hm.", "Not now, love, I'm on the phone."),
    "de": ("Entschuldigung, darf ich kurz?", "Mhm.", "Jetzt nicht, ich telefoniere."),
    "es": ("Perdone, ¿puedo interrumpir?", "Ajá.", "Ahora no, estoy al teléfono."),
    "fr": ("Pardon, je peux vous arrêter ?", "Mm-hm.", "Pas maintenant, je suis au téléphone."),
    "pt": ("Desculpe, posso interromper?", "Hum-hum.", "Agora não, estou ao telefone."),
}


class PersonaHabits:
    def __init__(self, persona: Persona, seed: int, language: str) -> None:
        self._persona = persona
        self._random = random.Random(seed)
        interruption, backchannel, aside = _PHRASES.get(
            parse_language_code(language) or "", _PHRASES["en"]
        )
        wanted = (
            (persona.interrupts, CallerAction(interruption, "interruption")),
            (persona.backchannels, CallerAction(backchannel, "backchannel")),
            (persona.talks_aside, CallerAction(aside, "aside")),
        )
        self.actions = {move.manner: move for often, move in wanted if often != "never"}
        """The set phrases, for their sound to be made beforehand."""

    def choose_interjection(self) -> CallerAction | None:
        after_s = self._random.uniform(1.2, 2.5)
        if self._does(self._persona.interrupts):
            return replace(self.actions["interruption"], after_s=after_s)
        if self._does(self._persona.backchannels):
            return replace(self.actions["backchannel"], after_s=after_s)
        return None

    def choose_action_before_turn(self) -> CallerAction | None:
        if self._does(self._persona.talks_aside):
            return self.actions["aside"]
        return CallerAction(silence_s=_SILENCE_S) if self._does(self._persona.goes_silent) else None

    def maybe_insert_pause(self, text: str) -> str:
        words = text.split(" ")
        if len(words) < _FEWEST_WORDS_TO_PAUSE_IN or not self._does(self._persona.pauses):
            return text
        words.insert(self._random.randint(2, len(words) - 2), f"[pause {_PAUSE_S}]")
        return " ".join(words)

    def _does(self, often: str) -> bool:
        return self._random.random() < HABIT_PROBABILITIES[often]


class SimulatedCallerParty(CallerParty):
    def __init__(self, seat: PartyContext, brief: "SimulatedCaller") -> None:
        super().__init__(seat)
        self._brief = brief
        self._most_repeats = MAX_REPEATS[brief.persona.patience if brief.persona else "medium"]
        self._settings = brief.language_model(seat.plan.models, seat.plan.agent)
        self._answers_phone = seat.plan.scenario.placed_by == "agent"
        is_spoken = seat.plan.mode == "voice"
        self._language = seat.plan.language
        self._habits = (
            PersonaHabits(brief.persona, seat.plan.seed, self._language)
            if brief.persona and is_spoken
            else None
        )
        self._is_slow_to_write = self._settings.is_embedded and is_spoken
        self._turns_cut_short = 0
        self._cut_in: CallerAction | None = None
        self._history: list[tuple[bool, str]] = []
        """Each turn so far: whether it was ours, and its words."""

    async def prepare(self) -> None:
        seat = self.context
        if habits := self._habits:
            habits.actions = {
                manner: await self.presynthesize(move) for manner, move in habits.actions.items()
            }
        if self._brief.brief_from:
            await self._write_brief()
        # An embedded model reads its brief now, rather than in a long silence on the line.
        if self._is_slow_to_write:
            model = seat.models.chat(self._settings.model_copy(update={"max_tokens": 1}))
            await model.reply(self._request(), seat.log.create_meter("caller", seat.speaker))

    async def _write_brief(self) -> None:
        seat, brief = self.context, self._brief
        most = _LONGEST_BRIEF_TOKENS // (6 if self._settings.is_embedded else 1)
        model = seat.models.chat(self._settings.model_copy(update={"max_tokens": most}))
        request = ChatRequest([{"role": "user", "content": brief.brief_from}], seed=seat.plan.seed)
        written = (
            await model.reply(request, seat.log.create_meter("caller", seat.speaker))
        ).text.strip()
        seat.log.note(f"The caller's brief: {written}")
        self._brief = brief.model_copy(update={"goal": f"{brief.goal}\n{written}"})

    def resume(self, turns_taken: int) -> None:
        if turns_taken:
            self.hang_up_message, self._cut_in = None, None

    def next_interjection(self) -> CallerAction | None:
        return self._cut_in

    def finish_interjection(self, action: CallerAction, *, was_in_time: bool) -> None:
        self._cut_in = None

    async def take_turn(self, line: Line) -> None:
        habits = self._habits
        self._recall()
        if habits and self._said() and (move := habits.choose_action_before_turn()):
            await self.perform_action(line, move)
            await line.listen("caller")
            self._recall()
        if len(self._said()) + 1 in self._brief.human_turns and self.context.takeover:
            await self.perform_action(line, CallerAction(by_human=True))
            return
        draft = StreamingReply(
            lambda text: not self._breach(text, False), lambda: self.context.log.now
        )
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
        if hangs_up or reply_validation.is_farewell(text) or self._agent_keeps_saying_goodbye():
            parting = "The caller said goodbye and hung up."
        elif [split_words(said) for said in self._said()[-most:]] == [split_words(text)] * most:
            parting = f"The caller gave up after saying the same thing {most} times."
        if not draft.committed_text:
            await self.perform_action(line, self._move(text))
        self.hang_up_message = parting
        self._cut_in = habits.choose_interjection() if habits and not parting else None

    def _move(self, text: str, *, may_pause: bool = True) -> CallerAction:
        if keys := reply_validation.parse_keypad_keys(text):
            return CallerAction(keys=keys)
        return CallerAction(
            self._habits.maybe_insert_pause(text) if self._habits and may_pause else text
        )

    async def _read_out(self, line: Line, draft: StreamingReply) -> None:
        await draft.ready_to_speak.wait()
        if draft.committed_text:
            async with line.turn("caller") as utterance:
                async for piece in draft.pieces():
                    write_action(self._move(piece, may_pause=not utterance.text), utterance)

    def _recall(self) -> None:
        """From the record, which has what a person said in its place, and what was cut off."""
        self._history = []
        for turn in CallRecord(self.context.log.events).turns:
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
        return sum(map(reply_validation.is_farewell, self._said(by_us=False)[-2:])) == 2

    async def _compose(self, draft: StreamingReply | None = None) -> tuple[str, bool]:
        seat, request = self.context, self._request()
        model, meter = (
            seat.models.chat(self._settings),
            seat.log.create_meter("caller", seat.speaker),
        )
        for attempt in range(ATTEMPTS_PER_TURN):
            seed = seat.plan.seed + len(self._history) * ATTEMPTS_PER_TURN + attempt
            reply = await model.reply(
                replace(request, seed=seed), meter, draft.add if draft else None
            )
            text, hangs_up = reply_validation.parse_caller_reply(reply.text)
            if (breach := self._breach(text, hangs_up)) is None:
                return text, hangs_up
            unsent = text.removeprefix(draft.committed_text if draft else "").lstrip()
            seat.log.note(f'The simulated caller {breach}, so this was not sent: "{unsent}"')
            if draft and draft.committed_text:
                return self._cut_short(draft.committed_text, breach), False
            if draft:
                draft.restart()
        raise CallerOffBriefError(
            f"The simulated caller {breach}, in {ATTEMPTS_PER_TURN} attempts at one turn. {_ADVICE}"
        )

    def _cut_short(self, said: str, breach: str) -> str:
        """A turn that has begun ends early: writing it again would leave a long gap in it."""
        self._turns_cut_short += 1
        if self._turns_cut_short == ATTEMPTS_PER_TURN:
            raise CallerOffBriefError(
                f"The simulated caller {breach}, and {ATTEMPTS_PER_TURN} of its turns had to be "
                f"cut short. {_ADVICE}"
            )
        return said

    def _breach(self, text: str, hangs_up: bool) -> str | None:
        ours, theirs = self._said(), self._said(by_us=False)
        if reply_validation.is_early_hang_up(text, hangs_up, ours, theirs):
            return "hung up early"
        if hangs_up and not text:
            return None
        # One who answers the phone has references and prices to hand out.
        if not self._brief.may_invent and not self._answers_phone:
            known = "\n".join(_texts_in([self._brief.model_dump(), self._history]))
            if fact := reply_validation.find_invented_fact(
                text, known, self.context.plan.language_code
            ):
                return f'made up "{fact}"'
        return reply_validation.find_role_violation(
            text, answers_phone=self._answers_phone, language=self._language
        )

    def _request(self) -> ChatRequest:
        brief = self._brief
        history = self._history[-(brief.memory_turns or len(self._history)) :]
        values = {
            "persona": brief.persona,
            "goal": brief.goal,
            "context": brief.context,
            "may_invent": brief.may_invent,
            "answers": self._answers_phone,
            "language": format_language_name(self._language),
        }
        if self._settings.is_embedded:
            me, them = ("Clerk", "Customer") if self._answers_phone else ("Customer", "Agent")
            script = self.context.models.prompts.render_messages(
                "caller_embedded",
                **values,
                history=history,
                me=me,
                them=them,
                code=parse_language_code(self._language),
            )
            return ChatRequest(script, one_line=True)
        system, cue = self.context.models.prompts.render_messages(
            "caller", **values, marker=reply_validation.HANG_UP_MARKER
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
