"""Runs an agent that consists of a prompt and tools on a language model."""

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
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, NonBlankText
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.providers.base import ChatReply, ChatRequest, Message, ToolRequest


class ModelAgent(LanguageModel, Agent, title="Prompt on a model"):
    """Runs your prompt on a language model of your choice. Mocks answer its tool calls."""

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
        description="The exact words that the agent says when it speaks first. "
        "Leave empty to let the model choose.",
        json_schema_extra=ADVANCED,
    )

    def instructions(self) -> str:
        return self.prompt

    def language_model(self) -> LanguageModel:
        return LanguageModel(**self.model_dump(include=set(LanguageModel.model_fields)))

    def party(self, context: PartyContext) -> Party:
        return _ModelParty(context, self)


class _ModelParty(TurnTakingParty):
    """Runs one call for an agent that is only a prompt, a language model and mocked tools."""

    has_own_timeout = True

    def __init__(self, context: PartyContext, agent: ModelAgent) -> None:
        super().__init__(context)
        self._agent = agent
        self._toolbox = context.create_toolbox()
        system, self._opening_cue = context.models.prompts.render_messages(
            "agent", prompt=agent.prompt, context=context.plan.scenario.agent_context
        )
        self._messages: list[Message] = [system]
        self._stored_turns = _rebuild_stored_turns(context.fork_point) if context.fork_point else []
        """In a forked call, the stored turns to repeat before the model is asked for new turns."""

    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        if heard is None:
            self._messages.append(self._opening_cue)
        else:
            self._messages.append({"role": "user", "content": heard or "(silence)"})
        if heard is None and self._agent.greeting:
            del self._stored_turns[:1]
            utterance.say(self._agent.greeting)
            self._add_to_history(ChatReply(self._agent.greeting))
            return
        stored_replies = self._stored_turns.pop(0) if self._stored_turns else []
        for _ in range(MAX_TOOL_ROUNDS):
            if stored_replies:
                reply = stored_replies.pop(0)
                self._add_to_history(reply)
                utterance.say(reply.text)
            else:
                reply = await self._ask_model(utterance)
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

    async def _ask_model(self, utterance: OutgoingUtterance) -> ChatReply:
        context = self.context
        # A remote model gets no seed, so that it varies as it would in a deployed agent.
        seed = context.plan.seed if self._agent.is_embedded else None
        request = ChatRequest(self._messages, context.plan.tools, seed)
        meter = context.log.create_meter(context.speaker, context.speaker)
        reply = await context.models.chat(self._agent).reply(request, meter, utterance.say)
        utterance.add_reasoning(reply.reasoning)
        self._add_to_history(reply)
        return reply

    def _add_to_history(self, reply: ChatReply) -> None:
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


def _rebuild_stored_turns(fork_point: ForkPoint) -> list[list[ChatReply]]:
    """Return the replies that the agent's model gave in a stored call, for a fork to replay.

    `fork_point` gives the stored call and the turn at which replaying stops. Each earlier agent
    turn becomes a list of replies: one that makes the turn's tool calls, if there were any, and
    then one that says the turn's text.
    """
    answers: list[list[ChatReply]] = []
    record = fork_point.record
    turns = [turn for turn in record.turns_by("agent") if turn.number < fork_point.before_turn]
    calls = list(enumerate(record.tool_calls))
    for turn in turns:
        requests = [
            ToolRequest(f"call_{number}", call.name, json.dumps(call.arguments))
            for number, call in calls
            if call.at <= turn.end
        ]
        del calls[: len(requests)]
        replies = [ChatReply("", requests)] if requests else []
        answers.append([*replies, ChatReply(turn.intended)])
    return answers
