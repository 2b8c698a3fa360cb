"""Fills in a prompt: the built-in one, or the project's own version."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from voicelab_gui.config.prompts import built_in_prompts, sections, templates
from voicelab_gui.core.errors import RunFaultError, describe
from voicelab_gui.providers.base import Message

if TYPE_CHECKING:
    from jinja2 import Template


class Prompts:
    def __init__(self, own: Mapping[str, str] | None = None) -> None:
        self._texts = built_in_prompts() | dict(own or {})

    def messages(self, name: str, /, **values: Any) -> list[Message]:
        """One message for each `## role` section of the prompt's file."""
        try:
            return [
                {"role": role, "content": template.render(values).strip()}
                for role, template in _compiled(self._texts[name])
            ]
        except Exception as error:  # A project's template can raise anything.
            raise RunFaultError(
                f"The prompt {name}.md cannot be filled in ({describe(error)}). Correct it."
            ) from error


@lru_cache(maxsize=32)
def _compiled(text: str) -> list[tuple[str, "Template"]]:
    # Splitting comes before filling in, so that nobody's words can start a section.
    return [(role, templates().from_string(part)) for role, part, _ in sections(text)]
