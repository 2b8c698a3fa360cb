"""How a planted fault is described: one scenario, a correct agent, and its broken twin."""

from dataclasses import dataclass, field
from typing import Any, Literal

Connector = Literal["python", "model", "http", "twilio", "pipecat"]


@dataclass(frozen=True)
class Reply:
    """What an agent does after one of the caller's lines."""

    text: str | list[str] = ""
    """Its words. A list is streamed in those pieces. `twilio` and `pipecat` speak them aloud."""
    tools: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """The name and arguments of each tool that it calls before it speaks."""
    hangs_up: bool = False
    breaks: bool = False
    """Whether it breaks down after its words, with an exception, error event or dropped line."""
    body: str | None = None
    """For `http` and `model`: the exact body of the answer, in place of all the above."""
    content_type: str = "text/event-stream"
    """The type of that body."""


@dataclass(frozen=True)
class Case:
    """A test that the correct agent should pass and the broken one must not.

    The caller speaks first and says `lines`. Each agent gives one reply to each line. Unless
    `agent` replaces them, the connectors have these settings, and otherwise their defaults:

    - `python` and `model` call the scenario's tools. Any that it does not define is added.
    - `http` answers with `reply`, `tool_calls` and `hang_up`, and its paths name those.
    - `twilio` posts its tool calls to `{{report_url}}`, and is transcribed by Whisper.
    - `pipecat` is a real bot on WebRTC, which reports its tool calls at `rtvi_level`.
    """

    name: str
    connector: Connector
    lines: list[str]
    checks: list[dict[str, Any]]
    """Metrics as in a scenario's file. They need no names."""
    correct: list[Reply]
    broken: list[Reply]
    scenario: dict[str, Any] = field(default_factory=dict)
    """Further fields of the scenario, such as `tools`, `state` or `max_turns`."""
    agent: dict[str, Any] = field(default_factory=dict)
    """Further settings of the agent. None takes a setting away."""
    rtvi_level: Literal["disabled", "none", "name", "full"] = "full"
    """The bot's function_call_report_level. Pipecat's own default is "none"."""
    unobservable: Literal["neither", "broken", "both"] = "neither"
    """Which agents give Voice Lab too little to judge, so that `error` is the right outcome."""


SECRET = "vk-83hd72ks91mx40zq"
"""The value of VAULT_KEY in the project's .env file."""
