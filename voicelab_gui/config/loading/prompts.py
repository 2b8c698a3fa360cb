"""The built-in prompts, and a project's own versions of them."""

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
"""Inside a project. A file here takes the place of the built-in one of its name."""
_FURTHEST_UP = 6
_ROLE_HEADING = re.compile(r"^## (system|user|assistant)[ \t]*\n", re.MULTILINE | re.IGNORECASE)


@cache
def load_built_in_prompts() -> dict[str, str]:
    files = sorted((RESOURCES_DIR / "prompts").glob("*.md"))
    return {file.stem: file.read_text("utf-8") for file in files}


def split_prompt_sections(text: str) -> list[tuple[str, str, int]]:
    """The role, template and first line of each `## role` section. What is above is a note."""
    text = text.replace("\r\n", "\n")
    headings = list(_ROLE_HEADING.finditer(text))
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    return [
        (heading[1].lower(), text[heading.end() : end], text.count("\n", 0, heading.end()) + 1)
        for heading, end in zip(headings, ends, strict=False)
    ]


@cache
def get_jinja_environment() -> "SandboxedEnvironment":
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
    """Those that differ from the built-in ones: the nearest wins, up to the repository's top."""
    texts: dict[str, str] = {}
    problems: list[Problem] = []
    for home in (folder, *folder.parents)[:_FURTHEST_UP]:
        for name in (name for name in load_built_in_prompts() if name not in texts):
            path = home / PROMPTS_FOLDER / f"{name}.md"
            try:
                # With no section at all it is the user's own file, which only shares the name.
                if (text := text_of(path)) is not None and split_prompt_sections(text):
                    texts[name] = text.replace("\r\n", "\n")
                    problems += find_prompt_problems(path, name, texts[name])
            except FileError as error:
                problems += error.problems
        if (home / ".git").exists():
            break
    own = {name: text for name, text in texts.items() if text != load_built_in_prompts()[name]}
    return own, problems


def find_prompt_problems(path: Path, name: str, text: str) -> Iterator[Problem]:
    """The template is parsed, never run."""
    if name not in load_built_in_prompts():
        yield Problem(
            path, f'There is no prompt "{name}".', suggest_closest(name, load_built_in_prompts())
        )
        return
    if text == load_built_in_prompts()[name]:
        return
    from jinja2 import TemplateSyntaxError

    original = split_prompt_sections(load_built_in_prompts()[name])
    roles = [role for role, _, _ in original]
    if [role for role, _, _ in split_prompt_sections(text)] != roles:
        headings = ", ".join(f'"## {role}"' for role in roles)
        yield Problem(path, "This prompt's sections have changed.", f"It needs {headings}.")
        return
    known = {name for _, template, _ in original for name, _ in _variables(template)}
    for _, template, first_line in split_prompt_sections(text):
        try:
            for variable, line in _variables(template):
                if variable not in known:
                    message = f'This prompt is given no "{variable}".'
                    fix = suggest_closest(variable, sorted(known))
                    yield Problem(path, message, fix, first_line + line - 1)
        except TemplateSyntaxError as error:
            fix = "Check its {{ }} and {% %} marks."
            message = f"This is not a valid template: {str(error.message).rstrip('.')}."
            yield Problem(path, message, fix, first_line + error.lineno - 1)
        except RecursionError:
            yield Problem(path, "This template is nested too deeply.", "Flatten it.", first_line)


def _variables(template: str) -> list[tuple[str, int]]:
    """Those that it reads but does not set itself, each with its line."""
    from jinja2.nodes import Name

    names = list(get_jinja_environment().parse(template).find_all(Name))
    own = {"loop", "range", *(name.name for name in names if name.ctx != "load")}
    return [(name.name, name.lineno) for name in names if name.name not in own]
