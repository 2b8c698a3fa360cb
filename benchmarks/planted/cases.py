"""Describes a planted fault as one scenario, a correct agent, and a broken twin of that agent."""

from dataclasses import dataclass, field
from typing import Any, Literal

Connector = Literal["python", "model", "http", "twilio", "pipecat"]


@dataclass(frozen=True)
class Reply:
    """An agent's response to one of the caller's lines."""

    text: str | list[str] = ""
    """The agent's words. A list is streamed piece by piece. `twilio` and `pipecat` speak them."""
    tools: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """The name and arguments of each tool that the agent calls before it speaks."""
    hangs_up: bool = False
    breaks: bool = False
    """Whether the agent then fails, with an exception, an error event or a dropped line."""
    body: str | None = None
    """The exact response body of an `http` or `model` agent. It overrides the fields above."""
    content_type: str = "text/event-stream"
    """The content type of `body`."""


@dataclass(frozen=True)
class Case:
    """A test that the correct agent should pass and the broken agent must not.

    The caller speaks first and says `lines`. Each agent gives one reply to each line. Unless
    `agent` replaces them, the connectors have these settings, and otherwise their defaults:

    - `python` and `model` call the scenario's tools. Any undefined tool is added.
    - `http` answers with `reply`, `tool_calls` and `hang_up`, and its settings name those fields.
    - `twilio` posts its tool calls to `{{report_url}}`, and is transcribed by Whisper.
    - `pipecat` is a real bot on WebRTC, which reports its tool calls at `rtvi_level`.
    """

    name: str
    connector: Connector
    lines: list[str]
    checks: list[dict[str, Any]]
    """The metrics, written as in a scenario's file. They need no names."""
    correct: list[Reply]
    broken: list[Reply]
    scenario: dict[str, Any] = field(default_factory=dict)
    """Further fields of the scenario, such as `tools`, `state` or `max_turns`."""
    agent: dict[str, Any] = field(default_factory=dict)
    """Further settings of the agent. A value of None removes that setting."""
    rtvi_level: Literal["disabled", "none", "name", "full"] = "full"
    """The bot's function_call_report_level. Pipecat's own default is "none"."""
    unobservable: Literal["neither", "broken", "both"] = "neither"
    """The agents that give Voice Lab too little to judge, so that `error` is the right outcome."""


SECRET = "vk-83hd72ks91mx40zq"
"""The value of VAULT_KEY in the project's .env file."""
