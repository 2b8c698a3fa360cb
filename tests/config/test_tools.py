import json

import pytest

from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.config.tools.argument_validation import find_argument_errors
from voicelab_gui.config.tools.definitions import parse_tool_definitions
from voicelab_gui.config.tools.parameter_schema import find_strict_mode_problems, make_strict
from voicelab_gui.core.errors import InputError

SCHEMA = {"type": "object", "properties": {"a": {"type": "boolean", "default": True}}}
TOOL = {"name": "t", "description": "d", "parameters": SCHEMA}
MCP = {"name": "t", "description": "d", "inputSchema": SCHEMA}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"type": "function", "function": TOOL}),
        json.dumps([{"type": "function", **TOOL}]),
        json.dumps({"name": "t", "description": "d", "input_schema": SCHEMA}) + ",",
        json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}}),
        json.dumps({"tools": [{"functionDeclarations": [TOOL]}]}),
        f"```json\n{json.dumps(TOOL, indent=2)}\n```",
        f"tools = [{TOOL!r}]",
        f"const tools = [{json.dumps(TOOL)},];",
    ],
    ids=range(8),
)
def test_each_providers_definition_gives_the_same_tool(text):
    assert [definition.fields for definition in parse_tool_definitions(text)] == [TOOL]


@pytest.mark.parametrize(
    ("text", "cause"), [('{"name": ', "Line 1"), (json.dumps(SCHEMA), "no tool definition")]
)
def test_text_that_is_not_a_definition_is_explained(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_tool_definitions(text)


def test_making_bfcl_strict_agrees_with_openais_own_conversion(shared):
    from openai.lib._pydantic import _ensure_strict_json_schema

    for line in (shared / "data/bfcl/tools.jsonl").read_text("utf-8").splitlines():
        strict = make_strict(json.loads(line)["function"]["parameters"])
        # The remaining problems need a person: a parameter or a list's items have no type.
        assert all("type" in fix for _, _, fix in find_strict_mode_problems(strict))
        theirs = json.loads(json.dumps(strict))
        _ensure_strict_json_schema(theirs, path=(), root=theirs)
        assert json.dumps(theirs).count('"required"') == json.dumps(strict).count('"required"')
        assert theirs["required"] == strict["required"]
        assert json.dumps(theirs).count("additionalProperties") == json.dumps(strict).count(
            "additionalProperties"
        )


def test_a_reference_to_an_address_is_never_followed(project):
    schema = {"properties": {"a": {"$ref": project.write("s.json", {}).as_uri()}}}
    with pytest.raises(InputError, match=r'a "\$ref" reference that cannot be followed'):
        find_argument_errors(schema, {"a": 1})


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"name": "a.b"}, "/name"),
        ({"parameters": {"properties": {"a": {"type": "text"}}}}, "/parameters/properties/a/type"),
        ({"mock": {"cases": [{"when": {"aa": 1}}]}}, "/mock/cases/0/when"),
        ({"strict": True, "parameters": SCHEMA | {"required": ["a"]}}, "/parameters"),
    ],
)
def test_a_setting_that_a_provider_would_reject_or_no_call_would_match_is_a_warning(
    project, fields, pointer
):
    [problem] = validate_paths([project.file("t.json", "tool", **TOOL | fields)])[1]
    assert (problem.severity, problem.pointer) == ("warning", pointer)
