import json

import pytest

from voicelab_gui.core.errors import FileError
from voicelab_gui.workflows.import_files import import_files


def documents(source, out):
    return [json.loads(path.read_bytes()) for path in import_files(source, out).files]


def test_persona_hub_stops_at_its_limit_and_says_where(project, out):
    lines = (json.dumps({"input persona": f"A baker of {n} loaves"}) for n in range(1005))
    imported = import_files(project.write("people.json", "\n".join(lines)), out)
    assert (len(imported.files), imported.problems[0].line) == (1000, 1001)
    assert json.loads(imported.files[3].read_bytes())["description"] == "A baker of 3 loaves"


@pytest.mark.parametrize(
    "agent",
    [
        {
            "type": "TinyPerson",
            "persona": {
                "name": "Ida",
                "age": 41,
                "occupation": {"title": "Vet", "organization": "Hill Farm"},
                "personality": {"traits": ["Calm"], "big_five": {"openness": "High"}},
                "skills": ["Riding"],
            },
        },
        {
            "name": "Ida",
            "_configuration": {
                "age": 41,
                "occupation": "Vet",
                "personality_traits": [{"trait": "Calm"}],
                "skills": [{"skill": "Riding"}],
            },
        },
    ],
)
def test_a_tiny_troupe_agent_becomes_a_persona(project, out, agent):
    [persona] = documents(project.write("ida.agent.json", agent), out)
    assert (persona["name"], persona["role"], persona["traits"]) == ("Ida", "Vet", ["Calm"])
    assert "Age: 41" in persona["description"] and "Riding" in persona["background"]


def test_a_fragment_is_named_after_its_file(project, out):
    source = project.write(
        "picky.fragment.json", {"type": "Fragment", "persona": {"style": "Curt"}}
    )
    [persona] = documents(source, out)
    assert (persona["name"], persona["style"]) == ("picky", "Curt")


def test_every_real_definition_keeps_its_parameters(data, out):
    source = data / "bfcl/tools.jsonl"
    originals = [json.loads(line)["function"] for line in source.read_bytes().splitlines()]
    assert [json.dumps(tool["parameters"]) for tool in documents(source, out)] == [
        json.dumps(tool["parameters"]) for tool in originals
    ]


@pytest.mark.parametrize("key", ["parameters", "input_schema", "inputSchema"])
def test_a_parameter_called_api_key_is_not_a_key(project, out, key):
    schema = {"type": "object", "properties": {"api_key": {"type": "string"}}}
    [tool] = documents(project.write("t.json", {"tools": [{"name": "a", key: schema}]}), out)
    assert tool["parameters"] == schema


TOOL = {"name": "book", "description": "Books a table.", "parameters": {"type": "object"}}


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "function", "function": TOOL}],
        {"tools": [{"functionDeclarations": [TOOL]}]},
        {"result": {"tools": [TOOL]}},
    ],
    ids=["OpenAI", "Gemini", "MCP"],
)
def test_a_definition_is_found_inside_each_providers_wrapper(project, out, content):
    [tool] = documents(project.write("t.json", content), out)
    assert {key: tool[key] for key in TOOL} == TOOL


def test_an_invalid_definition_is_reported(project, out):
    tools = [{"name": "a", "parameters": {}}, {"description": "B", "parameters": {}}]
    with pytest.raises(FileError, match=r"/1/name: This tool has no name"):
        import_files(project.write("t.json", tools), out)
