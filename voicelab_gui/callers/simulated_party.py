"""Plays the simulated caller during a call, by asking a language model for each turn."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import PartyContext
from voicelab_gui.callers import reply_validation
from voicelab_gui.callers.caller_party import CallerAction, CallerParty, write_action
from voicelab_gui.callers.persona_habits import PersonaHabits
from voicelab_gui.callers.streaming_reply import StreamingReply
from voicelab_gui.config.models.persona import Persona
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.core.errors import InvalidCallerError
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.base import ChatReply, ChatRequest
from voicelab_gui.util.languages import format_language_name, parse_language_code
from voicelab_gui.util.words import split_words

ATTEMPTS_PER_TURN = 3
MAX_REPEATS = {"low": 2, "medium": 3, "high": 5}
"""How many times a caller says the same thing before giving up, for each level of patience."""
_MAX_GENERATED_INSTRUCTION_TOKENS = 600
_ADVICE = (
    "Give the caller the facts that it needs, make its goal clearer, or choose "
    "a stronger model in the suite's models.caller."
)


@dataclass(frozen=True)
class CallerInstructions:
    """The instructions that a simulated caller follows. `SimulatedCaller` describes each field."""

    goal: str
    persona: Persona | None
    context: dict[str, Any]
    may_invent: bool
    opening_line: str
    brief_from: str
    human_turns: list[int]
    memory_turns: int | None

    def as_dict(self) -> dict[str, Any]:
        """Return the fields as plain dictionaries and lists, including the persona's fields."""
        return vars(self) | {"persona": self.persona.model_dump() if self.persona else None}


class _HistoryEntry(NamedTuple):
    """One earlier turn of the call, as it is shown to the language model that plays the caller."""

    by_caller: bool
    text: str


_AGENT_SILENCE = _HistoryEntry(False, "(silence)")


class SimulatedCallerParty(CallerParty):
    """A caller whose turns are written by a language model and checked before they are spoken.

    A turn that breaks the caller's instructions is written again. If that keeps happening, the
    call ends with the outcome `invalid`.
    """

    def __init__(
        self, context: PartyContext, instructions: CallerInstructions, model: LanguageModel
    ) -> None:
        super().__init__(context)
        plan = context.plan
        persona = instructions.persona
        is_voice_call = plan.mode == "voice"
        self._instructions = instructions
        self._model_settings = model
        self._max_repeats = MAX_REPEATS[persona.patience if persona else "medium"]
        self._answers_phone = plan.scenario.placed_by == "agent"
        self._language = plan.language
        self._habits = (
            PersonaHabits(persona, plan.seed, plan.language) if persona and is_voice_call else None
        )
        self._speaks_while_writing = model.is_embedded and is_voice_call
        """Whether speech starts before a turn is fully written, because the model is slow."""
        self._turns_cut_short = 0
        self._interjection: CallerAction | None = None
        self._history: list[_HistoryEntry] = []

    async def prepare(self) -> None:
        if habits := self._habits:
            habits.actions = {
                manner: await self.presynthesize(action)
                for manner, action in habits.actions.items()
            }
        if self._instructions.brief_from:
            await self._generate_instructions()
        # An embedded model reads its prompt now, to avoid a long silence before its first turn.
        if self._speaks_while_writing:
            await self._ask_before_call(self._build_request(), max_tokens=1)

    async def _generate_instructions(self) -> None:
        """Have the caller's language model write extra instructions, and add them to its goal.

        The prompt comes from the caller's `brief_from` setting.
        """
        instructions = self._instructions
        divisor = 6 if self._model_settings.is_embedded else 1
        message = {"role": "user", "content": instructions.brief_from}
        reply = await self._ask_before_call(
            ChatRequest([message], seed=self.context.plan.seed),
            max_tokens=_MAX_GENERATED_INSTRUCTION_TOKENS // divisor,
        )
        generated = reply.text.strip()
        self.context.log.note(f"The caller's generated instructions: {generated}")
        self._instructions = replace(instructions, goal=f"{instructions.goal}\n{generated}")

    async def _ask_before_call(self, request: ChatRequest, max_tokens: int) -> ChatReply:
        context = self.context
        settings = self._model_settings.model_copy(update={"max_tokens": max_tokens})
        meter = context.log.create_meter("caller", context.speaker)
        return await context.models.chat(settings).reply(request, meter)

    def resume(self, turns_taken: int) -> None:
        if turns_taken:
            self.hang_up_message = None
            self._interjection = None

    def next_interjection(self) -> CallerAction | None:
        return self._interjection

    def finish_interjection(self, action: CallerAction, *, was_in_time: bool) -> None:
        self._interjection = None

    async def take_turn(self, line: Line) -> None:
        habits = self._habits
        instructions = self._instructions
        self._rebuild_history()
        if habits and self._caller_texts and (action := habits.choose_action_before_turn()):
            await self.perform_action(line, action)
            await line.listen("caller")
            self._rebuild_history()
        if len(self._caller_texts) + 1 in instructions.human_turns and self.context.takeover:
            await self.perform_action(line, CallerAction(by_human=True))
            return
        stream = StreamingReply(
            lambda text: not self._find_violation(text, False), lambda: self.context.log.now
        )
        if instructions.opening_line and not self._caller_texts:
            text, hangs_up = instructions.opening_line, False
        elif self._speaks_while_writing:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._speak_stream(line, stream))
                text, hangs_up = await self._write_turn(stream)
                stream.finish(text)
        else:
            text, hangs_up = await self._write_turn()
            if line.is_speaking("agent"):
                # The agent went on while the turn was written, so the caller listens and rewrites.
                await line.listen("caller")
                self._rebuild_history()
                text, hangs_up = await self._write_turn()
        if not text:
            await self.hang_up(line, "The caller hung up.")
            await asyncio.Event().wait()
        self._history.append(_HistoryEntry(True, text))
        hang_up_message = self._choose_hang_up_message(text, hangs_up)
        if not stream.committed_text:
            await self.perform_action(line, self._to_action(text))
        # The caller hangs up only after the agent's reply, since the agent may still have to act.
        self.hang_up_message = hang_up_message
        self._interjection = (
            habits.choose_interjection() if habits and not hang_up_message else None
        )

    def _choose_hang_up_message(self, text: str, hangs_up: bool) -> str | None:
        """Return why the caller hangs up after saying `text`, or None if the call continues."""
        if hangs_up or reply_validation.is_farewell(text) or self._agent_keeps_saying_goodbye():
            return "The caller said goodbye and hung up."
        latest = [split_words(earlier) for earlier in self._caller_texts[-self._max_repeats :]]
        if latest == [split_words(text)] * self._max_repeats:
            return f"The caller gave up after saying the same thing {self._max_repeats} times."
        return None

    def _to_action(self, text: str, *, may_pause: bool = True) -> CallerAction:
        if keys := reply_validation.parse_keypad_keys(text):
            return CallerAction(keys=keys)
        return CallerAction(
            self._habits.maybe_insert_pause(text) if self._habits and may_pause else text
        )

    async def _speak_stream(self, line: Line, stream: StreamingReply) -> None:
        await stream.ready_to_speak.wait()
        if stream.committed_text:
            async with line.turn("caller") as utterance:
                async for piece in stream.pieces():
                    write_action(self._to_action(piece, may_pause=not utterance.text), utterance)

    def _rebuild_history(self) -> None:
        """Rebuild the conversation that the caller's language model sees, from the call's log.

        The log also shows words that a person said in the caller's place, and words that an
        interruption cut off.
        """
        history: list[_HistoryEntry] = []
        for turn in CallRecord(self.context.log.events).turns:
            by_caller = turn.speaker == "caller"
            text = turn.text if by_caller or turn.heard is None else turn.heard
            if turn.manner in ("backchannel", "aside") or not text:
                continue
            if by_caller and history and history[-1].by_caller:
                history.append(_AGENT_SILENCE)
            if not by_caller and history and not history[-1].by_caller:
                text = f"{history.pop().text} {text}"
            history.append(_HistoryEntry(by_caller, text))
        if history and history[-1].by_caller:
            history.append(_AGENT_SILENCE)
        self._history = history

    @property
    def _caller_texts(self) -> list[str]:
        return [entry.text for entry in self._history if entry.by_caller]

    @property
    def _agent_texts(self) -> list[str]:
        return [entry.text for entry in self._history if not entry.by_caller]

    def _agent_keeps_saying_goodbye(self) -> bool:
        return sum(map(reply_validation.is_farewell, self._agent_texts[-2:])) == 2

    async def _write_turn(self, stream: StreamingReply | None = None) -> tuple[str, bool]:
        """Ask the model for the caller's next turn, and return its text and whether to hang up.

        Raises InvalidCallerError if every attempt breaks the caller's instructions.
        """
        context = self.context
        request = self._build_request()
        model = context.models.chat(self._model_settings)
        meter = context.log.create_meter("caller", context.speaker)
        for attempt in range(ATTEMPTS_PER_TURN):
            seed = context.plan.seed + len(self._history) * ATTEMPTS_PER_TURN + attempt
            reply = await model.reply(
                replace(request, seed=seed), meter, stream.add if stream else None
            )
            text, hangs_up = reply_validation.parse_caller_reply(reply.text)
            if (violation := self._find_violation(text, hangs_up)) is None:
                return text, hangs_up
            unsent = text.removeprefix(stream.committed_text if stream else "").lstrip()
            context.log.note(
                f'The simulated caller {violation}, so this was not sent to the agent: "{unsent}"'
            )
            if stream and stream.committed_text:
                # The turn is already being spoken, and writing it again would leave a long gap.
                self._count_turn_cut_short(violation)
                return stream.committed_text, False
            if stream:
                stream.restart()
        raise InvalidCallerError(
            f"The simulated caller broke its instructions in all {ATTEMPTS_PER_TURN} attempts to "
            f"write its next turn. In the last attempt it {violation}. {_ADVICE}"
        )

    def _count_turn_cut_short(self, violation: str) -> None:
        """Count a turn that was stopped midway because the caller broke its instructions.

        Raises InvalidCallerError after too many such turns.
        """
        self._turns_cut_short += 1
        if self._turns_cut_short == ATTEMPTS_PER_TURN:
            raise InvalidCallerError(
                f"The simulated caller broke its instructions in {ATTEMPTS_PER_TURN} turns, which "
                f"had to be cut short. In the last of those turns it {violation}. {_ADVICE}"
            )

    def _find_violation(self, text: str, hangs_up: bool) -> str | None:
        """Return how a turn breaks the caller's instructions, such as "hung up early", or None."""
        if reply_validation.is_early_hang_up(text, hangs_up, self._caller_texts, self._agent_texts):
            return "hung up early"
        if hangs_up and not text:
            return None
        # A simulated person who answers the phone may make up prices and booking references.
        if not self._instructions.may_invent and not self._answers_phone:
            known = "\n".join(_flatten_to_text([self._instructions.as_dict(), self._history]))
            language = self.context.plan.language_code
            if fact := reply_validation.find_invented_fact(text, known, language):
                return f'made up "{fact}"'
        return reply_validation.find_role_violation(
            text, answers_phone=self._answers_phone, language=self._language
        )

    def _build_request(self) -> ChatRequest:
        instructions = self._instructions
        prompts = self.context.models.prompts
        history = self._history[-(instructions.memory_turns or len(self._history)) :]
        values = {
            "persona": instructions.persona,
            "goal": instructions.goal,
            "context": instructions.context,
            "may_invent": instructions.may_invent,
            "answers": self._answers_phone,
            "language": format_language_name(self._language),
        }
        if self._model_settings.is_embedded:
            caller_label, agent_label = (
                ("Clerk", "Customer") if self._answers_phone else ("Customer", "Agent")
            )
            messages = prompts.render_messages(
                "caller_embedded",
                **values,
                history=history,
                me=caller_label,
                them=agent_label,
                code=parse_language_code(self._language),
            )
            return ChatRequest(messages, one_line=True)
        system, opening_cue = prompts.render_messages(
            "caller", **values, marker=reply_validation.HANG_UP_MARKER
        )
        turns = [
            {"role": "assistant" if entry.by_caller else "user", "content": entry.text}
            for entry in history
        ]
        # Some providers reject a conversation that does not start with a user message.
        opening = [] if turns and turns[0]["role"] == "user" else [opening_cue]
        return ChatRequest([system, *opening, *turns])


def _flatten_to_text(value: object) -> Iterator[str]:
    """Yield every key and plain value in nested dictionaries and lists, as text."""
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _flatten_to_text(item)
    else:
        yield str(value)
