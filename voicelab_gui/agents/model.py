"""An agent made of a prompt and tools, on any language model."""

import json
from typing import Literal

from pydantic import Field

from voicelab_gui.call.party import ForkPoint, Party, PartyContext, TurnTakingParty
from voicelab_gui.call.tools import (
    MAX_TOOL_ROUNDS,
    format_tool_result,
    parse_tool_arguments,
    too_many_tool_rounds_error,
)
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, NonBlankText
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.providers.base import ChatReply, ChatRequest, Message, ToolRequest


class ModelAgent(LanguageModel, Agent, title="Prompt on a model"):
    """A prompt and tools on any language model. Tool results come from their mocks."""

    IS_TEXT_BASED = SHOWS_TOOL_CALLS = True

    type: Literal["model"]
    prompt: NonBlankText = Field(
        title="Prompt",
        description="The agent's system prompt.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    greeting: str = Field(
        "",
        title="Greeting",
        description="Said exactly when the agent speaks first. Otherwise the model chooses.",
        json_schema_extra=ADVANCED,
    )

    def instructions(self) -> str:
        return self.prompt

    def language_model(self) -> LanguageModel:
        return LanguageModel(**self.model_dump(include=set(LanguageModel.model_fields)))

    def party(self, context: PartyContext) -> Party:
        return _Assistant(context, self)


class _Assistant(TurnTakingParty):
    has_own_timeout = True

    def __init__(self, seat: PartyContext, agent: ModelAgent) -> None:
        super().__init__(seat)
        self._agent = agent
        self._toolbox = seat.create_toolbox()
        context = seat.plan.scenario.agent_context
        system, self._cue = seat.models.prompts.render_messages(
            "agent", prompt=agent.prompt, context=context
        )
        self._messages: list[Message] = [system]
        self._to_repeat = _earlier_answers(seat.fork_point) if seat.fork_point else []

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        cue = self._cue if heard is None else {"role": "user", "content": heard or "(silence)"}
        self._messages.append(cue)
        if heard is None and self._agent.greeting:
            del self._to_repeat[:1]
            utterance.say(self._agent.greeting)
            self._remember(ChatReply(self._agent.greeting))
            return
        repeated = self._to_repeat.pop(0) if self._to_repeat else []
        for _ in range(MAX_TOOL_ROUNDS):
            if repeated:
                self._remember(reply := repeated.pop(0))
                utterance.say(reply.text)
            else:
                reply = await self._ask(utterance)
            utterance.end_message()
            for request in reply.tool_requests:
                result = await self._toolbox.call(
                    request.name, parse_tool_arguments(request.arguments)
                )
                self._messages.append(
                    {
                        "role": "tool",
                        "tool_call_id": request.id,
                        "content": format_tool_result(result),
                    }
                )
            if self._toolbox.has_ended_call:
                utterance.hang_up(f"The {self.context.speaker} hung up.")
            if self._toolbox.has_ended_call or not reply.tool_requests:
                return
            if reply.text and not reply.text[-1].isspace():
                utterance.play(None, " ")
                utterance.end_message()
        raise too_many_tool_rounds_error(self.context.speaker)

    async def _ask(self, utterance: Utterance) -> ChatReply:
        seat = self.context
        # A deployed agent gets no seed, so neither does a remote model under test.
        seed = seat.plan.seed if self._agent.is_embedded else None
        request = ChatRequest(self._messages, seat.plan.tools, seed)
        meter = seat.log.create_meter(seat.speaker, seat.speaker)
        reply = await seat.models.chat(self._agent).reply(request, meter, utterance.say)
        utterance.add_reasoning(reply.reasoning)
        self._remember(reply)
        return reply

    def _remember(self, reply: ChatReply) -> None:
        message: Message = {"role": "assistant", "content": reply.text or None}
        if reply.tool_requests:
            message["tool_calls"] = [
                {
                    "id": request.id,
                    "type": "function",
                    "function": {"name": request.name, "arguments": request.arguments or "{}"},
                }
                for request in reply.tool_requests
            ]
        if reply.text or reply.tool_requests:
            self._messages.append(message)


def _earlier_answers(earlier: ForkPoint) -> list[list[ChatReply]]:
    """For a fork: each turn that the agent took, as its tool calls and then its words."""
    answers: list[list[ChatReply]] = []
    turns = [turn for turn in earlier.record.turns_by("agent") if turn.number < earlier.before_turn]
    calls = list(enumerate(earlier.record.tool_calls))
    for turn in turns:
        its = [(n, call) for n, call in calls if call.at <= turn.end]
        del calls[: len(its)]
        requests = [
            ToolRequest(f"call_{n}", call.name, json.dumps(call.arguments)) for n, call in its
        ]
        answers.append([*([ChatReply("", requests)] if requests else []), ChatReply(turn.intended)])
    return answers
