"""The built-in prompts, kept as templates under `resources/prompts`."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING, Any

from voicelab_gui.core.files import RESOURCES
from voicelab_gui.providers.base import Message

if TYPE_CHECKING:
    from jinja2 import Template

_ROLE_HEADING = re.compile(r"^## (system|user|assistant)\n", re.MULTILINE)


def prompt_messages(name: str, **values: Any) -> list[Message]:
    """One message for each `## role` section of the prompt's file."""
    return [
        {"role": role, "content": template.render(values).strip()}
        for role, template in _sections(name)
    ]


@cache
def _sections(name: str) -> list[tuple[str, "Template"]]:
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    jinja = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters["json"] = _as_json
    jinja.filters["plain"] = lambda value: value if isinstance(value, str) else _as_json(value)
    # Splitting comes before filling in, so that nobody's words can start a section.
    _, *parts = _ROLE_HEADING.split((RESOURCES / "prompts" / f"{name}.md").read_text("utf-8"))
    return [
        (role, jinja.from_string(text)) for role, text in zip(parts[::2], parts[1::2], strict=True)
    ]


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
