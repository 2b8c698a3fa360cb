"""Renders prompt templates into chat messages."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from voicelab_gui.config.loading.prompts import (
    get_jinja_environment,
    load_built_in_prompts,
    split_prompt_sections,
)
from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.providers.base import Message

if TYPE_CHECKING:
    from jinja2 import Template


class PromptRenderer:
    """Renders the built-in prompt templates, or a project's replacements for them."""

    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        self._texts = load_built_in_prompts() | dict(overrides or {})

    def render_messages(self, name: str, /, **values: Any) -> list[Message]:
        """Fill in the named prompt, and return one message for each of its `## role` sections."""
        try:
            return [
                {"role": role, "content": template.render(values).strip()}
                for role, template in _compile_sections(self._texts[name])
            ]
        except Exception as error:  # A project's template can raise anything.
            raise RunFaultError(
                f"The prompt template {name}.md cannot be filled in ({describe_error(error)}). "
                "Correct the placeholders or syntax in that file."
            ) from error


@lru_cache(maxsize=32)
def _compile_sections(text: str) -> list[tuple[str, "Template"]]:
    # Sections are split before values are filled in, so text from a call cannot start a section.
    return [
        (role, get_jinja_environment().from_string(part))
        for role, part, _ in split_prompt_sections(text)
    ]
