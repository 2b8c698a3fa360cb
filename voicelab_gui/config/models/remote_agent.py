"""What all agents at the far end of a connection have in common."""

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
    make_validation_error,
)
from voicelab_gui.config.models.hardcoded_keys import USE_ENV_ADVICE, find_hardcoded_keys
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.placeholders import iter_placeholders
from voicelab_gui.config.models.providers import KeyVariable, OptionalHttpUrl, reject_secret_in_url
from voicelab_gui.config.models.tool import ToolOrFile
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.text import suggest_closest

_KEY_HEADER = re.compile(r"authorization|cookie|key|token|secret", re.IGNORECASE)
_NOT_TEMPLATES = {"name", "prompt", "tools"}
KEY_VARIABLE_DESCRIPTION = "The name of the environment variable that holds the key, never the key."
ADVANCED_LAST: dict[str, Any] = ADVANCED | {"x-order": 2}


def make_url_validator(*schemes: str) -> AfterValidator:
    def check(text: str) -> str:
        parts = urlsplit(text := text.strip())
        if parts.scheme not in schemes or not parts.hostname:
            beginnings = " or ".join(f"{scheme}://" for scheme in schemes)
            raise make_validation_error(
                "This is not an address of the right kind.", f"Begin it with {beginnings}."
            )
        return reject_secret_in_url(text)

    return AfterValidator(check)


def _without_keys(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if _KEY_HEADER.search(name) and "{{" not in value:
            raise make_validation_error(
                f'Keys do not belong in files, and "{name}" looks like one.',
                USE_ENV_ADVICE,
            )
    return headers


HttpEndpointUrl = Annotated[str, make_url_validator("http", "https")]
WebSocketUrl = Annotated[str, make_url_validator("ws", "wss")]
HttpOrWebSocketUrl = Annotated[str, make_url_validator("http", "https", "ws", "wss")]
Headers = Annotated[
    dict[str, str],
    AfterValidator(_without_keys),
    Field(title="Headers", description="Write a key as Bearer {{env.NAME}}."),
]


class RemoteAgent(Agent, json_schema_extra={"x-panel": "test-connection"}):
    NEEDS_SOUND = True
    USES_MOCKS = False
    PLACEHOLDERS: ClassVar[tuple[str, ...]] = ()
    """Those of its own."""

    # A deployed agent has a voice and tools of its own. Those that take ours say so.
    voice: str | None = Field(None, json_schema_extra=HIDDEN)
    tools: list[ToolOrFile] = Field([], json_schema_extra=HIDDEN)
    end_of_turn_s: float = Field(
        1.0,
        ge=0.2,
        le=30,
        title="End of turn (s)",
        description="The caller goes on after this much quiet. Raise it for an agent that pauses.",
        json_schema_extra=ADVANCED_LAST,
    )
    timeout_s: float = Field(
        30,
        gt=0,
        title="Time-out (s)",
        description="For connecting, and for each request.",
        json_schema_extra=ADVANCED_LAST,
    )
    report_from: OptionalHttpUrl = Field(
        None,
        title="Fetch a report from",
        description="Asked for tool calls and state after each call. It may hold {{call_id}}.",
        json_schema_extra=ADVANCED_LAST,
    )
    report_headers: Headers = Field({}, title="Report's headers", json_schema_extra=ADVANCED_LAST)

    def placeholders(self) -> list[tuple[KeyPath, str]]:
        return list(iter_placeholders(self.model_dump(exclude=_NOT_TEMPLATES)))

    @property
    def posts_reports(self) -> bool:
        return any(name == "report_url" for _, name in self.placeholders())

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return None if self.report_from or self.posts_reports else super().observable_tools(offered)

    def required_key_variables(self) -> list[str]:
        named = [name[4:] for _, name in self.placeholders() if name.startswith("env.")]
        return list(dict.fromkeys([*self.provider_key_variables(), *named]))

    def provider_key_variables(self) -> list[str]:
        return []

    def end_of_turn_silence_s(self) -> float:
        return self.end_of_turn_s

    def find_problems(self) -> Iterator[FieldProblem]:
        known = ["call_id", "report_url", "context", *self.PLACEHOLDERS]
        for place, name in self.placeholders():
            if name not in known and not re.fullmatch(r"context\..+|env\.[A-Za-z_]\w*", name):
                fix = suggest_closest(name, [*known, "context.NAME", "env.NAME"])
                yield FieldProblem(place, f"Nothing fills in {{{{{name}}}}}.", fix)
        yield from find_hardcoded_keys(self.model_dump(exclude=_NOT_TEMPLATES), USE_ENV_ADVICE)


class PlatformAgent(RemoteAgent):
    """One behind a provider's interface, which takes a key."""

    DEFAULT_BASE_URL: ClassVar[str]

    api_key_env: KeyVariable = None
    api_base: OptionalHttpUrl = Field(
        None,
        title="Server address",
        description="Empty means the provider's. Another gets a key only if you name its variable.",
        json_schema_extra=ADVANCED,
    )

    @property
    def base_url(self) -> str:
        return (self.api_base or self.DEFAULT_BASE_URL).rstrip("/")

    def provider_key_variables(self) -> list[str]:
        """The user's usual key is not handed to whatever server a file names."""
        is_unasked = self.api_base and "api_key_env" not in self.model_fields_set
        return [self.api_key_env] if self.api_key_env and not is_unasked else []


def make_key_variable_field(
    default: str | None, title: str = "Key variable", description: str = KEY_VARIABLE_DESCRIPTION
) -> Any:
    return Field(
        default, title=title, description=description, json_schema_extra=ADVANCED if default else {}
    )


class HostedAgent(PlatformAgent):
    SHOWS_TOOL_CALLS = USES_MOCKS = True

    prompt: NonBlankText = Field(
        title="Prompt",
        description="The agent's instructions.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    voice: str | None = Field(
        None, title="Voice", description="One of the provider's. Empty leaves it to them."
    )
    tools: list[ToolOrFile] = Agent.model_fields["tools"]  # type: ignore[assignment]

    def instructions(self) -> str:
        return self.prompt
