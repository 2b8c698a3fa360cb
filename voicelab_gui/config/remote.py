"""What all agents at the far end of a connection have in common."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from voicelab_gui.config.base import ADVANCED, HIDDEN, Finding, invalid
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.models import KeyVariable, WebAddress, without_secret
from voicelab_gui.config.placeholders import placeholders_in
from voicelab_gui.config.tool import ToolOrFile
from voicelab_gui.config.written_keys import USE_ENV, written_keys
from voicelab_gui.core.problems import Place, suggest

_KEY_HEADER = re.compile(r"authorization|cookie|key|token|secret", re.IGNORECASE)
_NOT_TEMPLATES = {"name", "prompt", "tools"}
KEY_HELP = "The name of the environment variable that holds the key, never the key."
LAST: dict[str, Any] = ADVANCED | {"x-order": 2}


def address(*schemes: str) -> AfterValidator:
    def check(text: str) -> str:
        parts = urlsplit(text := text.strip())
        if parts.scheme not in schemes or not parts.hostname:
            beginnings = " or ".join(f"{scheme}://" for scheme in schemes)
            raise invalid(
                "This is not an address of the right kind.", f"Begin it with {beginnings}."
            )
        return without_secret(text)

    return AfterValidator(check)


def _without_keys(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if _KEY_HEADER.search(name) and "{{" not in value:
            raise invalid(
                f'Keys do not belong in files, and "{name}" looks like one.',
                USE_ENV,
            )
    return headers


HttpAddress = Annotated[str, address("http", "https")]
SocketAddress = Annotated[str, address("ws", "wss")]
AnyAddress = Annotated[str, address("http", "https", "ws", "wss")]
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
        json_schema_extra=LAST,
    )
    timeout_s: float = Field(
        30,
        gt=0,
        title="Time-out (s)",
        description="For connecting, and for each request.",
        json_schema_extra=LAST,
    )
    report_from: WebAddress = Field(
        None,
        title="Fetch a report from",
        description="Asked for tool calls and state after each call. It may hold {{call_id}}.",
        json_schema_extra=LAST,
    )
    report_headers: Headers = Field({}, title="Report's headers", json_schema_extra=LAST)

    def placeholders(self) -> list[tuple[Place, str]]:
        return list(placeholders_in(self.model_dump(exclude=_NOT_TEMPLATES)))

    @property
    def posts_reports(self) -> bool:
        return any(name == "report_url" for _, name in self.placeholders())

    def tools_seen(self, offered: list[str]) -> list[str] | None:
        return None if self.report_from or self.posts_reports else super().tools_seen(offered)

    def key_variables(self) -> list[str]:
        named = [name[4:] for _, name in self.placeholders() if name.startswith("env.")]
        return list(dict.fromkeys([*self.own_keys(), *named]))

    def own_keys(self) -> list[str]:
        return []

    def pause_that_ends_turn(self) -> float:
        return self.end_of_turn_s

    def review(self) -> Iterator[Finding]:
        known = ["call_id", "report_url", "context", *self.PLACEHOLDERS]
        for place, name in self.placeholders():
            if name not in known and not re.fullmatch(r"context\..+|env\.[A-Za-z_]\w*", name):
                fix = suggest(name, [*known, "context.NAME", "env.NAME"])
                yield Finding(place, f"Nothing fills in {{{{{name}}}}}.", fix)
        yield from written_keys(self.model_dump(exclude=_NOT_TEMPLATES), USE_ENV)


class PlatformAgent(RemoteAgent):
    """One behind a provider's interface, which takes a key."""

    USUAL_BASE: ClassVar[str]

    api_key_env: KeyVariable = None
    api_base: WebAddress = Field(
        None,
        title="Server address",
        description="Empty means the provider's. Another gets a key only if you name its variable.",
        json_schema_extra=ADVANCED,
    )

    @property
    def base(self) -> str:
        return (self.api_base or self.USUAL_BASE).rstrip("/")

    def own_keys(self) -> list[str]:
        """The user's usual key is not handed to whatever server a file names."""
        is_unasked = self.api_base and "api_key_env" not in self.model_fields_set
        return [self.api_key_env] if self.api_key_env and not is_unasked else []


def key_field(usual: str | None, title: str = "Key variable", about: str = KEY_HELP) -> Any:
    return Field(usual, title=title, description=about, json_schema_extra=ADVANCED if usual else {})
