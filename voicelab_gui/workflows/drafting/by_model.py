"""Has a language model write the caller's brief and the cases."""

import json
from dataclasses import replace
from typing import Any

from voicelab_gui.config.models import LanguageModel
from voicelab_gui.config.tool import Tool
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.secrets import scrub
from voicelab_gui.providers.base import ChatRequest, unmetered
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.workflows.drafting.by_rules import guards, outline_by_rules
from voicelab_gui.workflows.drafting.outline import SORTS, Case, Outline

MOST_CASES = 20
_EMBEDDED_REPLY_TOKENS = 1500


async def outline_by_model(
    pool: ModelPool, model: LanguageModel, prompt: str, tools: list[Tool]
) -> Outline:
    """Any sort of case that the model leaves out is drafted by rules. Raises InputError."""
    pool.check([model])
    if model.embedded:
        model = model.model_copy(update={"max_tokens": _EMBEDDED_REPLY_TOKENS})
    offered = [tool.model_dump(include={"name", "description", "parameters"}) for tool in tools]
    messages = pool.prompts.messages("draft", instructions=prompt, tools=offered)
    request = ChatRequest(messages, reply_schema=_reply_schema(tools))
    reply = scrub((await pool.chat(model).reply(request, unmetered("judge"))).text)
    answer = find_answer(reply, "cases") or {}
    written = answer.get("cases")
    names = {tool.name for tool in tools}
    found = (_case(each, names) for each in (written if isinstance(written, list) else ()))
    cases = list({case.name: case for case in found if case}.values())[:MOST_CASES]
    if not cases:
        raise InputError(
            f'{model.model} wrote no cases that can be used: "{" ".join(reply.split())[:160]}". '
            "Try again, name another model, or draft with none."
        )
    by_rules = outline_by_rules(prompt, tools)
    notes = [f"{model.model} made up the callers' facts and the tools' results. Check them."]
    for sort in (sort for sort in SORTS if all(case.sort != sort for case in cases)):
        cases += [case for case in by_rules.cases if case.sort == sort]
        notes.append(f"It wrote no {sort} case, so those were drafted by rules.")
    cases += guards(prompt, cases.copy())
    brief, results = answer.get("brief"), answer.get("results")
    return replace(
        by_rules,
        brief=brief.strip() if isinstance(brief, str) and brief.strip() else by_rules.brief,
        cases=list({case.name: case for case in reversed(cases)}.values())[::-1],
        results=results if isinstance(results, dict) else {},
        notes=notes,
    )


def _case(written: Any, tools: set[str]) -> Case | None:
    if not isinstance(written, dict):
        return None
    name, sort, goal, expected = (
        str(written.get(key) or "").strip() for key in ("name", "sort", "goal", "expected")
    )
    known = [each for each in SORTS if each == sort.lower().replace("_", "-").replace(" ", "-")]
    if not (name and known and goal and expected):
        return None
    facts, tool = written.get("facts"), str(written.get("tool"))
    facts = facts if isinstance(facts, dict) and _is_json(facts) else {}
    must_call = tool if tool in tools and known[0] != "out-of-scope" else None
    return Case(name[:80], known[0], goal, expected, facts, must_call)


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True


def _reply_schema(tools: list[Tool]) -> dict[str, Any]:
    def text(most: int) -> dict[str, Any]:
        return {"type": "string", "minLength": 4, "maxLength": most}

    def exactly(**properties: Any) -> dict[str, Any]:
        return {"type": "object", "properties": properties, "required": list(properties)}

    tool = {"enum": [None, *(tool.name for tool in tools)]}
    case = exactly(
        name=text(40), sort={"enum": SORTS}, goal=text(200), tool=tool, expected=text(200)
    )
    return exactly(
        brief=text(240), cases={"type": "array", "items": case, "minItems": 3, "maxItems": 6}
    )
