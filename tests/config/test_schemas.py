import json
import re
from functools import cache

import jsonschema
import pytest

from tests.support.project import ROOT
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS
from voicelab_gui.config.schemas.generator import generate_schema
from voicelab_gui.ui.forms.schema_node import SchemaNode


def committed(kind):
    return json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_bytes())


@cache
def validator(kind):
    jsonschema.Draft202012Validator.check_schema(schema := committed(kind))
    return jsonschema.Draft202012Validator(schema)


def check(paths):
    documents = [json.loads(path.read_bytes()) for path in paths]
    assert documents
    for document in documents:
        validator(document["kind"]).validate(document)


@pytest.mark.parametrize("kind", DOCUMENT_KINDS)
def test_the_committed_schema_is_current(kind):
    assert committed(kind) == generate_schema(kind), "run: make schemas"


def test_the_samples_fit_the_schemas():
    check((ROOT / "sample_configs").glob("*/*.json"))


def test_the_contracts_files_fit_the_schemas(shared):
    check((shared / "contract").glob("*.json"))


@pytest.mark.parametrize(
    "metric",
    [
        {"name": "a", "type": "contains", "text": "b"},
        {"version": 1, "kind": "metric", "name": "a", "type": "contains"},
        {"version": 1, "kind": "metric", "name": "a", "type": "latency", "max_ms": 1, "text": "b"},
    ],
)
def test_the_schemas_refuse_what_the_loader_does(metric):
    with pytest.raises(jsonschema.ValidationError):
        validator("metric").validate(metric)


@pytest.mark.parametrize("kind", DOCUMENT_KINDS)
def test_every_field_of_every_form_has_a_label_and_help(kind):
    schema = generate_schema(kind)
    objects = [
        SchemaNode.from_schema(schema).resolve(node)
        for node in (schema, *schema.get("$defs", {}).values())
    ]
    fields = [
        (node.title, name, field) for node in objects for name, field in node.fields().items()
    ]
    assert fields
    assert [
        field[:2] for field in fields if not (field[2].title and field[2].get("description"))
    ] == []


@pytest.mark.parametrize("kind", DOCUMENT_KINDS)
def test_no_title_is_a_class_name(kind):
    definitions = generate_schema(kind).get("$defs", {})
    compound_names = [name for name in definitions if re.search("[a-z][A-Z]", name)]
    assert [name for name in compound_names if definitions[name].get("title") == name] == []
