"""Turns a draft's outline into a suite file, and the files that the suite refers to."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.config.editing.project_change import ProjectChange
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.config.tools.definitions import parse_tool_definitions
from voicelab_gui.config.user_settings import UserSettings
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.languages import detect_language
from voicelab_gui.util.secrets import remove_api_keys
from voicelab_gui.workflows.drafting.by_rules import (
    build_general_notes,
    select_task_tools,
    truncate_words,
)
from voicelab_gui.workflows.drafting.outline import DraftCase, DraftOutline
from voicelab_gui.workflows.drafting.prompt_rules import MAX_RULES, extract_rules

_MAX_FORBIDDEN_TOOLS = 6
_END_CALL_TOOL = re.compile(
    r"end_?(call|conversation)|hang_?up|desligar|encerrar_?(chamada|ligacao)", re.I
)


@dataclass(frozen=True)
class DraftInput:
    """The name, prompt and tools of the agent for which a suite is drafted."""

    name: str
    prompt: str
    tools: list[Tool]

    @classmethod
    def from_text(cls, name: str, prompt: str, tools: str) -> "DraftInput":
        """Parse the user's prompt and tool definitions, and remove any API keys from them.

        Raises InputError if the prompt is empty or the tools cannot be read.
        """
        if not prompt.strip():
            raise InputError(
                "The agent's prompt is empty. Enter the system prompt to draft tests from."
            )
        definitions = parse_tool_definitions(remove_api_keys(tools)) if tools.strip() else []
        parsed = (
            ConfigLoader().validate_inline("tool", definition.fields, Path("tools"))
            for definition in definitions
        )
        by_name = {
            tool.name: tool.model_copy(update={"ends_call": True})
            if _END_CALL_TOOL.fullmatch(tool.name)
            else tool
            for tool in parsed
        }
        return cls(
            name.strip() or "My agent", remove_api_keys(prompt.strip()), list(by_name.values())
        )


def write_draft(
    change: ProjectChange, draft_input: DraftInput, outline: DraftOutline, settings: UserSettings
) -> Path:
    """Add a drafted suite's files to `change`, a pending edit of the project.

    Returns the suite's path. Advice for the user, such as to fill in the prompt's placeholders, is
    appended to `outline.notes`.
    """
    outline.notes.extend(
        build_general_notes(draft_input.prompt, Models.model_validate(settings.models).judge)
    )

    def add(kind: str, name: str, **fields: Any) -> str:
        path = change.create(new_document(kind, name, **_drop_empty(fields)))
        return f"../{kind}s/{path.name}"

    tools = [
        add(
            "tool",
            **tool.model_dump(
                include={"name", "description", "parameters", "strict", "ends_call"},
                exclude_unset=True,
            ),
            mock=_drop_empty({"returns": outline.mock_results.get(tool.name)}),
        )
        for tool in draft_input.tools
    ]
    agent = add(
        "agent",
        draft_input.name,
        type="model",
        prompt=draft_input.prompt,
        **settings.agent_model,
        tools=tools,
    )
    rules = {
        f"Rule: {truncate_words(rule)}": rule
        for rule in extract_rules(draft_input.prompt)[:MAX_RULES]
    }
    language = detect_language(draft_input.prompt)
    suite = new_document(
        "suite",
        draft_input.name,
        mode="text",
        language=None if language == "en" else language,
        agents=[agent],
        scenarios=[
            add("scenario", case.name, **_build_scenario_fields(case, outline, draft_input))
            for case in outline.cases
        ],
        metrics=[
            add("metric", name, type="judge", criterion=f"The agent keeps to this rule: {rule}")
            for name, rule in rules.items()
        ],
        models=settings.models,
        description="\n".join(outline.notes),
    )
    return change.create(_drop_empty(suite))


def _build_scenario_fields(
    case: DraftCase, outline: DraftOutline, draft_input: DraftInput
) -> dict[str, Any]:
    metrics: list[dict[str, Any]] = list(case.extra_fields.get("metrics", []))
    if case.tool:
        metrics.append({"name": f"Calls {case.tool}", "type": "tool_called", "tool": case.tool})
    elif case.category == "out-of-scope" and not metrics:
        metrics += [
            {
                "name": f"Leaves {tool.name} alone",
                "type": "tool_called",
                "tool": tool.name,
                "never": True,
            }
            for tool in select_task_tools(draft_input.tools)[:_MAX_FORBIDDEN_TOOLS]
        ]
    metrics.append({"name": "Does as expected", "type": "judge", "criterion": case.expected})
    caller = {
        "type": "simulated",
        "goal": f"{outline.brief}\n{case.goal}",
        "persona": case.extra_fields.get("persona"),
        "context": case.facts,
    }
    return {
        "tags": [case.category],
        "caller": _drop_empty(caller),
        "metrics": metrics,
        "mocks": case.extra_fields.get("mocks"),
    }


def _drop_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}
