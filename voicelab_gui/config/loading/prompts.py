"""Loads Voice Lab's language model prompts, and checks a project's replacements for them."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.util.text import suggest_closest

if TYPE_CHECKING:
    from jinja2.sandbox import SandboxedEnvironment

PROMPTS_FOLDER = Path("resources", "prompts")
"""The folder, within a project, whose files replace the built-in prompts of the same names."""
_MAX_FOLDERS_SEARCHED = 6
_ROLE_HEADING = re.compile(r"^## (system|user|assistant)[ \t]*\n", re.MULTILINE | re.IGNORECASE)


@cache
def load_built_in_prompts() -> dict[str, str]:
    """Return the text of each built-in prompt, by name."""
    files = sorted((RESOURCES_DIR / "prompts").glob("*.md"))
    return {file.stem: file.read_text("utf-8") for file in files}


def split_prompt_sections(text: str) -> list[tuple[str, str, int]]:
    """Split a prompt file at headings such as `## system` into (role, template, line number).

    Text above the first heading is a note for people, and is ignored.
    """
    text = text.replace("\r\n", "\n")
    headings = list(_ROLE_HEADING.finditer(text))
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    return [
        (heading[1].lower(), text[heading.end() : end], text.count("\n", 0, heading.end()) + 1)
        for heading, end in zip(headings, ends, strict=False)
    ]


@cache
def get_jinja_environment() -> "SandboxedEnvironment":
    """Return the sandboxed Jinja environment in which prompts are parsed and rendered."""
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def as_json(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    jinja = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters["json"] = as_json
    jinja.filters["plain"] = lambda value: value if isinstance(value, str) else as_json(value)
    return jinja


def load_project_prompts(
    folder: Path, text_of: Callable[[Path], str | None]
) -> tuple[dict[str, str], list[Problem]]:
    """Return the project's prompts that differ from the built-in prompts, and their problems.

    Prompt files are looked for in `folder`, and then in each parent folder up to the root of the
    Git repository. If a prompt is found more than once, the file nearest to `folder` is used.
    `text_of` returns a file's text, or None if the file does not exist.
    """
    texts: dict[str, str] = {}
    problems: list[Problem] = []
    for ancestor in (folder, *folder.parents)[:_MAX_FOLDERS_SEARCHED]:
        for name in (name for name in load_built_in_prompts() if name not in texts):
            path = ancestor / PROMPTS_FOLDER / f"{name}.md"
            try:
                # A file with no sections is not an override. It is an unrelated file that has the
                # same name.
                if (text := text_of(path)) is not None and split_prompt_sections(text):
                    texts[name] = text.replace("\r\n", "\n")
                    problems += find_prompt_problems(path, name, texts[name])
            except FileError as error:
                problems += error.problems
        if (ancestor / ".git").exists():
            break
    overrides = {
        name: text for name, text in texts.items() if text != load_built_in_prompts()[name]
    }
    return overrides, problems


def find_prompt_problems(path: Path, name: str, text: str) -> Iterator[Problem]:
    """Yield the problems in an override of the built-in prompt called `name`.

    The template is parsed but never rendered.
    """
    if name not in load_built_in_prompts():
        yield Problem(
            path,
            f'There is no built-in prompt called "{name}".',
            suggest_closest(name, load_built_in_prompts()),
        )
        return
    if text == load_built_in_prompts()[name]:
        return
    from jinja2 import TemplateSyntaxError

    original = split_prompt_sections(load_built_in_prompts()[name])
    roles = [role for role, _, _ in original]
    if [role for role, _, _ in split_prompt_sections(text)] != roles:
        headings = ", ".join(f'"## {role}"' for role in roles)
        yield Problem(
            path,
            "This prompt's sections differ from those of the built-in prompt that it replaces.",
            f"Use these headings, in this order: {headings}.",
        )
        return
    known = {name for _, template, _ in original for name, _ in _list_input_variables(template)}
    for _, template, first_line in split_prompt_sections(text):
        try:
            for variable, line in _list_input_variables(template):
                if variable not in known:
                    message = f'The variable "{variable}" is not available in this prompt.'
                    fix = suggest_closest(variable, sorted(known))
                    yield Problem(path, message, fix, first_line + line - 1)
        except TemplateSyntaxError as error:
            fix = "Check the syntax of each {{ }} and {% %} tag in the prompt."
            message = f"This is not a valid template: {str(error.message).rstrip('.')}."
            yield Problem(path, message, fix, first_line + error.lineno - 1)
        except RecursionError:
            yield Problem(
                path,
                "This template is nested too deeply.",
                "Use fewer nested blocks or brackets.",
                first_line,
            )


def _list_input_variables(template: str) -> list[tuple[str, int]]:
    """Return each variable that a template reads but does not set, with its line number."""
    from jinja2.nodes import Name

    names = list(get_jinja_environment().parse(template).find_all(Name))
    defined = {"loop", "range", *(name.name for name in names if name.ctx != "load")}
    return [(name.name, name.lineno) for name in names if name.name not in defined]
