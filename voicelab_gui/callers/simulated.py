"""A caller played by a language model, from a goal, a persona and private facts."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.call.line import Utterance
from voicelab_gui.call.party import Party, Seat, TurnTaker
from voicelab_gui.callers import in_role
from voicelab_gui.config.base import ADVANCED, LONG_TEXT, Text
from voicelab_gui.config.kinds import Agent, Caller
from voicelab_gui.config.models import LanguageModel, Models
from voicelab_gui.config.persona import Persona, PersonaOrFile
from voicelab_gui.core.errors import BrokenBriefError
from voicelab_gui.core.words import words
from voicelab_gui.providers.base import ChatRequest

ATTEMPTS_PER_TURN = 3
MOST_REPEATS = {"low": 2, "medium": 3, "high": 5}
"""By the persona's patience."""
_LONGEST_BRIEF_TOKENS = 600


class SimulatedCaller(Caller, title="Simulated"):
    """A language model plays the caller, and hangs up when it has what it called for."""

    TAKES_PERSONA = True

    type: Literal["simulated"]
    goal: Text = Field(
        title="Goal",
        description="What the caller wants from the call.",
        json_schema_extra=LONG_TEXT,
    )
    persona: PersonaOrFile | None = Field(
        None, title="Persona", description="Who the caller is, and how they talk."
    )
    context: dict[str, Any] = Field(
        {},
        title="Private context",
        description="Facts that the caller knows. The agent has to ask for them.",
    )
    opening_line: str = Field(
        "",
        title="Opening line",
        description="The caller's first words, said exactly.",
        json_schema_extra=ADVANCED,
    )
    brief_from: str = Field(
        "",
        title="Write a brief from",
        description="Put to the caller's model before each call. Its answer is added to the goal.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    memory_turns: int | None = Field(
        None,
        ge=1,
        title="Memory (turns)",
        description="The caller remembers only this many of the latest turns.",
        json_schema_extra=ADVANCED,
    )
    use_agent_model: bool = Field(
        False,
        title="Use the agent's model",
        description="Play the caller on the model under test, not the suite's caller model.",
        json_schema_extra=ADVANCED,
    )

    def aim(self) -> str:
        return self.goal

    def own_persona(self) -> Persona | None:
        return self.persona

    def language_model(self, models: Models, agent: Agent) -> LanguageModel:
        return (agent.language_model() if self.use_agent_model else None) or models.caller

    def party(self, seat: Seat) -> Party:
        return _Actor(seat, self)


class _Actor(TurnTaker):
    def __init__(self, seat: Seat, brief: SimulatedCaller) -> None:
        super().__init__(seat)
        self._brief = brief
        self._most_repeats = MOST_REPEATS[brief.persona.patience if brief.persona else "medium"]
        self._settings = brief.language_model(seat.plan.models, seat.plan.agent)
        self._answers_phone = seat.plan.scenario.placed_by == "agent"
        self._history: list[tuple[bool, str]] = []
        """Each turn so far: whether it was ours, and its words."""

    async def prepare(self) -> None:
        seat = self.seat
        if self._brief.brief_from:
            await self._write_brief()
        # An embedded model reads its brief now, rather than in a long silence on the line.
        if self._settings.embedded and seat.plan.mode == "voice":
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

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        if heard or (heard is not None and self._history):
            self._history.append((False, heard or "(silence)"))
        if self._brief.opening_line and not self._said():
            text, hangs_up = self._brief.opening_line, False
        else:
            text, hangs_up = await self._compose()
        if not text:
            utterance.hang_up("The caller hung up.")
            return
        utterance.say(text)
        self._history.append((True, text))
        most = self._most_repeats
        # The agent always gets its turn first: it may still have to act on these words.
        if hangs_up or in_role.is_farewell(text) or self._agent_keeps_saying_goodbye():
            self.parting = "The caller said goodbye and hung up."
        elif [words(said) for said in self._said()[-most:]] == [words(text)] * most:
            self.parting = f"The caller gave up after saying the same thing {most} times."

    def _said(self, *, by_us: bool = True) -> list[str]:
        return [text for ours, text in self._history if ours == by_us]

    def _agent_keeps_saying_goodbye(self) -> bool:
        return sum(map(in_role.is_farewell, self._said(by_us=False)[-2:])) == 2

    async def _compose(self) -> tuple[str, bool]:
        seat, request = self.seat, self._request()
        model, meter = seat.models.chat(self._settings), seat.log.meter("caller", seat.speaker)
        for attempt in range(ATTEMPTS_PER_TURN):
            seed = seat.plan.seed + len(self._history) * ATTEMPTS_PER_TURN + attempt
            reply = await model.reply(replace(request, seed=seed), meter)
            text, hangs_up = in_role.spoken_part(reply.text)
            if hangs_up and not text and self._said():
                return "", True
            breach = in_role.breach(text, answers_phone=self._answers_phone)
            # Small models garble the very numbers that a test turns on. One who answers the
            # phone is left alone, having references and prices to hand out.
            checks_numbers = self._settings.embedded and not self._answers_phone
            if checks_numbers and in_role.invents_number(text, self._known_facts()):
                breach = "made up a number"
            if breach is None:
                return text, hangs_up
            seat.log.note(f'The simulated caller {breach}, so this was not sent: "{text}"')
        raise BrokenBriefError(
            f"The simulated caller {breach}, in {ATTEMPTS_PER_TURN} attempts at one turn. "
            "Make its goal plainer, or name a stronger model under models.caller."
        )

    def _known_facts(self) -> str:
        return f"{self._brief.model_dump()} {self._history}"

    def _request(self) -> ChatRequest:
        brief = self._brief
        history = self._history[-(brief.memory_turns or len(self._history)) :]
        values = {
            "persona": brief.persona,
            "goal": brief.goal,
            "context": brief.context,
            "answers": self._answers_phone,
        }
        if self._settings.embedded:
            me, them = ("Clerk", "Customer") if self._answers_phone else ("Customer", "Agent")
            script = self.seat.models.prompts.messages(
                "caller_embedded", **values, history=history, me=me, them=them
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
