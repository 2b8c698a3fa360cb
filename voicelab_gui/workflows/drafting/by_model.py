"""Asks a language model to draft test cases, and instructions for their simulated callers."""

import json
from dataclasses import replace
from typing import Any

from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers.base import ChatRequest, make_null_meter
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.secrets import redact
from voicelab_gui.workflows.drafting.by_rules import draft_guardrail_cases, draft_outline_by_rules
from voicelab_gui.workflows.drafting.outline import CASE_CATEGORIES, DraftCase, DraftOutline

MAX_CASES = 20
_EMBEDDED_REPLY_TOKENS = 1500


async def draft_outline_by_model(
    pool: ModelPool, model: LanguageModel, prompt: str, tools: list[Tool]
) -> DraftOutline:
    """Ask a language model to draft test cases for an agent's prompt and tools.

    If the model leaves out a category of case, that category is drafted by rules. Raises InputError
    if the model writes no usable case.
    """
    pool.check([model])
    if model.is_embedded:
        model = model.model_copy(update={"max_tokens": _EMBEDDED_REPLY_TOKENS})
    tool_definitions = [
        tool.model_dump(include={"name", "description", "parameters"}) for tool in tools
    ]
    messages = pool.prompts.render_messages("draft", instructions=prompt, tools=tool_definitions)
    request = ChatRequest(messages, reply_schema=_build_reply_schema(tools))
    reply = redact((await pool.chat(model).reply(request, make_null_meter("judge"))).text)
    answer = find_answer(reply, "cases") or {}
    written = answer.get("cases")
    tool_names = {tool.name for tool in tools}
    parsed = (
        _parse_case(entry, tool_names) for entry in (written if isinstance(written, list) else ())
    )
    cases = list({case.name: case for case in parsed if case}.values())[:MAX_CASES]
    if not cases:
        raise InputError(
            f'{model.model} wrote no cases that can be used: "{" ".join(reply.split())[:160]}". '
            "Try again, choose another model, or draft without a model."
        )
    by_rules = draft_outline_by_rules(prompt, tools)
    notes = [f"{model.model} made up the callers' facts and the tools' results. Check them."]
    for category in CASE_CATEGORIES:
        if any(case.category == category for case in cases):
            continue
        cases += [case for case in by_rules.cases if case.category == category]
        notes.append(
            f"The model wrote no {category} case, so Voice Lab drafted that category from "
            "templates."
        )
    cases += draft_guardrail_cases(prompt, cases.copy())
    brief, results = answer.get("brief"), answer.get("results")
    return replace(
        by_rules,
        brief=brief.strip() if isinstance(brief, str) and brief.strip() else by_rules.brief,
        cases=list({case.name: case for case in reversed(cases)}.values())[::-1],
        mock_results=results if isinstance(results, dict) else {},
        notes=notes,
    )


def _parse_case(written: Any, tools: set[str]) -> DraftCase | None:
    """Return a case from the model's reply, or None if the entry is incomplete."""
    if not isinstance(written, dict):
        return None
    name, sort, goal, expected = (
        str(written.get(key) or "").strip() for key in ("name", "sort", "goal", "expected")
    )
    sort = sort.lower().replace("_", "-").replace(" ", "-")
    category = next((known for known in CASE_CATEGORIES if known == sort), None)
    if not (name and category and goal and expected):
        return None
    facts, tool = written.get("facts"), str(written.get("tool"))
    facts = facts if isinstance(facts, dict) and _is_json(facts) else {}
    must_call = tool if tool in tools and category != "out-of-scope" else None
    return DraftCase(name[:80], category, goal, expected, facts, must_call)


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True


def _build_reply_schema(tools: list[Tool]) -> dict[str, Any]:
    def text(max_length: int) -> dict[str, Any]:
        return {"type": "string", "minLength": 4, "maxLength": max_length}

    def required_object(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": list(properties)}

    tool = {"enum": [None, *(tool.name for tool in tools)]}
    case = required_object(
        name=text(40), sort={"enum": CASE_CATEGORIES}, goal=text(200), tool=tool, expected=text(200)
    )
    return required_object(
        brief=text(240), cases={"type": "array", "items": case, "minItems": 3, "maxItems": 6}
    )
