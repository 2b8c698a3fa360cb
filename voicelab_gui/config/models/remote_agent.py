"""The base classes and field types of agents that Voice Lab reaches through a connection."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    FieldProblem,
    NonBlankText,
    make_field_error,
    make_validation_error,
)
from voicelab_gui.config.models.hardcoded_keys import USE_ENV_ADVICE, find_hardcoded_keys
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.placeholders import iter_placeholders
from voicelab_gui.config.models.providers import (
    API_KEY_VARIABLE_HELP,
    KeyVariable,
    OptionalHttpUrl,
    reject_secret_in_url,
)
from voicelab_gui.config.models.tool import ToolOrFile
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.text import suggest_closest

_KEY_HEADER = re.compile(r"authorization|cookie|key|token|secret", re.IGNORECASE)
_FIELDS_WITHOUT_PLACEHOLDERS = {"name", "prompt", "tools"}
KEY_VARIABLE_DESCRIPTION = API_KEY_VARIABLE_HELP
ADVANCED_LAST: dict[str, Any] = ADVANCED | {"x-order": 2}


def make_url_validator(*schemes: str) -> AfterValidator:
    """Return a validator that accepts a URL which has one of `schemes` and contains no secret."""

    def check(text: str) -> str:
        parts = urlsplit(text := text.strip())
        if parts.scheme not in schemes or not parts.hostname:
            prefixes = " or ".join(f"{scheme}://" for scheme in schemes)
            raise make_field_error(
                "is not a valid address for this setting.", f"Begin it with {prefixes}."
            )
        return reject_secret_in_url(text)

    return AfterValidator(check)


def _reject_hardcoded_keys(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if _KEY_HEADER.search(name) and "{{" not in value:
            raise make_validation_error(
                f'The header "{name}" looks like an API key, which must not be written in project '
                "files.",
                USE_ENV_ADVICE,
            )
    return headers


HttpEndpointUrl = Annotated[str, make_url_validator("http", "https")]
WebSocketUrl = Annotated[str, make_url_validator("ws", "wss")]
HttpOrWebSocketUrl = Annotated[str, make_url_validator("http", "https", "ws", "wss")]
Headers = Annotated[
    dict[str, str],
    AfterValidator(_reject_hardcoded_keys),
    Field(
        title="Headers",
        description="These HTTP headers are sent with each request. To send an API key, write a "
        "value such as Bearer {{env.NAME}}.",
    ),
]


class RemoteAgent(Agent, json_schema_extra={"x-panel": "test-connection"}):
    """The base class of agents that run outside Voice Lab and are reached through a connection."""

    NEEDS_SOUND = True
    USES_MOCKS = False
    PLACEHOLDERS: ClassVar[tuple[str, ...]] = ()
    """The placeholders that this agent type fills in, in addition to those of all remote agents."""

    # A deployed agent has its own voice and tools, so these fields are hidden. A subclass that
    # takes them from Voice Lab declares them again.
    voice: str | None = Field(None, json_schema_extra=HIDDEN)
    tools: list[ToolOrFile] = Field([], json_schema_extra=HIDDEN)
    end_of_turn_s: float = Field(
        1.0,
        ge=0.2,
        le=30,
        title="End-of-turn silence (s)",
        description="After the agent stops speaking, the caller waits this long to reply if the "
        "agent has clearly finished, for example by asking a question. Otherwise, the "
        "caller waits longer.",
        json_schema_extra=ADVANCED_LAST,
    )
    max_pause_s: float = Field(
        3.5,
        ge=0,
        le=60,
        title="Longest pause in a reply (s)",
        description="If the agent goes silent but may only be pausing, the caller waits this long "
        "before speaking. After the agent's last reply, the caller waits 1.5 times "
        "this long before hanging up.",
        json_schema_extra=ADVANCED_LAST,
    )
    timeout_s: float = Field(
        30,
        gt=0,
        title="Timeout (s)",
        description="Voice Lab waits this long to connect to the agent, and this long for each "
        "request.",
        json_schema_extra=ADVANCED_LAST,
    )
    report_from: OptionalHttpUrl = Field(
        None,
        title="Tool call report URL",
        description="When a call ends, Voice Lab asks this address which tools the agent used and "
        "what data its back end now holds, so that metrics can check them. The "
        "address may contain {{call_id}}.",
        json_schema_extra=ADVANCED_LAST,
    )
    report_headers: Headers = Field(
        {},
        title="Tool call report headers",
        description="These HTTP headers are sent when the tool call report is fetched. To send "
        "an API key, write a value such as Bearer {{env.NAME}}.",
        json_schema_extra=ADVANCED_LAST,
    )

    def placeholders(self) -> list[tuple[KeyPath, str]]:
        """Return the key path and name of each `{{placeholder}}` in this agent's settings."""
        return list(iter_placeholders(self.model_dump(exclude=_FIELDS_WITHOUT_PLACEHOLDERS)))

    @property
    def posts_reports(self) -> bool:
        """Whether the agent's settings contain `{{report_url}}`.

        That placeholder becomes the URL to which the agent posts its tool calls for Voice Lab.
        """
        return any(name == "report_url" for _, name in self.placeholders())

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return None if self.report_from or self.posts_reports else super().observable_tools(offered)

    def required_key_variables(self) -> list[str]:
        named = [
            name.removeprefix("env.") for _, name in self.placeholders() if name.startswith("env.")
        ]
        return list(dict.fromkeys([*self.provider_key_variables(), *named]))

    def provider_key_variables(self) -> list[str]:
        """Return the names of the environment variables that hold the hosting provider's keys."""
        return []

    def end_of_turn_silence_s(self) -> float:
        return self.end_of_turn_s

    def longest_pause_s(self) -> float | None:
        return None if self.IS_TEXT_BASED else self.max_pause_s

    def find_problems(self) -> Iterator[FieldProblem]:
        known = ["call_id", "report_url", "context", *self.PLACEHOLDERS]
        for place, name in self.placeholders():
            if name not in known and not re.fullmatch(r"context\..+|env\.[A-Za-z_]\w*", name):
                fix = suggest_closest(name, [*known, "context.NAME", "env.NAME"])
                yield FieldProblem(place, f"{{{{{name}}}}} is not a known placeholder.", fix)
        yield from find_hardcoded_keys(
            self.model_dump(exclude=_FIELDS_WITHOUT_PLACEHOLDERS), USE_ENV_ADVICE
        )


class PlatformAgent(RemoteAgent):
    """The base class of agents that are reached through a provider's API, with an API key."""

    DEFAULT_BASE_URL: ClassVar[str]

    api_key_env: KeyVariable = None
    api_base: OptionalHttpUrl = Field(
        None,
        title="Server address",
        description="Leave this empty to use the provider's server. If you enter another "
        'server, Voice Lab sends it no API key unless you also fill in "API key '
        'variable".',
        json_schema_extra=ADVANCED,
    )

    @property
    def base_url(self) -> str:
        return (self.api_base or self.DEFAULT_BASE_URL).rstrip("/")

    def provider_key_variables(self) -> list[str]:
        """Return the name of the environment variable that holds the provider's API key, in a list.

        The list is empty if the agent has a custom server address but does not set `api_key_env`.
        Otherwise, a project file could send the key in the default variable to any server.
        """
        is_default_key_for_custom_server = (
            self.api_base and "api_key_env" not in self.model_fields_set
        )
        return (
            [self.api_key_env] if self.api_key_env and not is_default_key_for_custom_server else []
        )


def make_key_variable_field(
    default: str | None,
    title: str = "API key variable",
    description: str = KEY_VARIABLE_DESCRIPTION,
) -> Any:
    """Return a pydantic field for the name of the environment variable that holds an API key.

    A field that has a default is shown among the form's advanced options.
    """
    return Field(
        default, title=title, description=description, json_schema_extra=ADVANCED if default else {}
    )


class HostedAgent(PlatformAgent):
    """The base class of agents that a provider runs, with a prompt and tools from Voice Lab.

    OpenAI Realtime is an example.
    """

    SHOWS_TOOL_CALLS = USES_MOCKS = True

    prompt: NonBlankText = Field(
        title="Prompt",
        description="The agent follows these instructions.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    voice: str | None = Field(
        None,
        title="Voice",
        description="Enter the name of one of the provider's voices, or leave this empty to use "
        "the provider's default voice.",
    )
    tools: list[ToolOrFile] = Agent.model_fields["tools"]  # type: ignore[assignment]

    def instructions(self) -> str:
        return self.prompt
