import json

import jsonschema
import pytest

from tests.support.project import ROOT
from voicelab_gui.config.header import KINDS
from voicelab_gui.config.schemas import schema_of


def committed(kind):
    return json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_bytes())


def check(paths):
    documents = [json.loads(path.read_bytes()) for path in paths]
    assert documents
    for document in documents:
        jsonschema.validate(document, committed(document["kind"]))


@pytest.mark.parametrize("kind", KINDS)
def test_the_committed_schema_is_current(kind):
    assert committed(kind) == schema_of(kind), "run: make schemas"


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
        jsonschema.validate(metric, committed("metric"))
