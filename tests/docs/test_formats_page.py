"""docs/formats.md must have a row for every key that Voice Lab stores or prints as JSON.

A key is looked up in the table of the object that holds it. The tests find that table as a reader
does, by following the link in the Type column.
"""

import dataclasses
import json
import re
import shutil
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pytest
import soundfile
from pydantic import BaseModel

from tests.support.project import ROOT
from tests.support.terminal import voicelab_here
from voicelab_gui.core.events import Event
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.intents.evidence_log import EvidenceEntry
from voicelab_gui.recordings.analysis import RecordingAnalysis
from voicelab_gui.runner.execution.batch_judging import _SentBatches
from voicelab_gui.store.labels import _LabelFile
from voicelab_gui.store.run_info import RunInfo
from voicelab_gui.store.run_preferences import _PreferencesFile
from voicelab_gui.workflows.diagnosis import Diagnosis
from voicelab_gui.workflows.review.caller_comparison import CallerComparison
from voicelab_gui.workflows.review.judge_benchmark import JudgeMeasurement

EVENTS = {event.model_fields["kind"].default: event for event in get_args(get_args(Event)[0])}
# The words that the Type column may use for each type of JSON value.
TYPE_WORDS = {
    type(None): "null",
    bool: "boolean",
    int: "integer|number",
    float: "number",
    str: "string|timestamp",
    list: "array|pair",
    dict: r"object|\]\(#",
}
LOG = "--log stored/evidence.log.jsonl"


def read_tables():
    """Return the Type cell of each key, by the anchor of the heading above the key's table."""
    tables = {}
    for line in (ROOT / "docs" / "formats.md").read_text("utf-8").splitlines():
        if heading := re.match(r"#+ (.+)", line):
            anchor = re.sub(r"[^\w\- ]", "", heading[1].lower()).replace(" ", "-")
            assert anchor not in tables, f"Two headings have the anchor {anchor}."
            rows = tables[anchor] = {}
        elif row := re.fullmatch(r"\| `([\w.\[\]]+)` \| (.+?) \| .+ \|", line):
            rows[row[1].replace("[]", "")] = row[2]
    for kind in EVENTS.keys() & tables.keys():
        tables[kind] |= tables["eventsjsonl"]
    tables["analyze"] |= tables["recording"]  # A single recording is printed at the top level.
    return tables


TABLES = read_tables()


def find_nested_rows(table, key):
    """Return the table and the key prefix of the rows that describe the object under a key."""
    link = re.search(r"\]\(#([\w-]+)\)", TABLES[table][key])
    return (link[1], "") if link else (table, f"{key}.")


def find_models(annotation):
    """Yield the models and dataclasses that a type annotation mentions."""
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from find_models(argument)
    elif isinstance(annotation, type) and (
        issubclass(annotation, BaseModel) or dataclasses.is_dataclass(annotation)
    ):
        yield annotation


def find_missing_fields(model, table, prefix=""):
    """Yield each field of a model, or of a model inside it, that the page does not have."""
    if issubclass(model, BaseModel):
        fields = {name: field.annotation for name, field in model.model_fields.items()}
    else:
        fields = get_type_hints(model)
    for name, annotation in fields.items():
        if (key := prefix + name) not in TABLES.get(table, {}):
            yield f"#{table} has no row for {key}"
            continue
        for inner in find_models(annotation):
            yield from find_missing_fields(inner, *find_nested_rows(table, key))


def find_wrong_keys(document, table, prefix=""):
    """Yield each key of a JSON object that the page does not have, or gives another type."""
    for name, value in document.items():
        if (key := prefix + name) in TABLES[table]:
            yield from find_wrong_values(value, TABLES[table][key], table, key)
        else:
            yield f"#{table} has no row for {key}"


def find_wrong_values(value, documented_type, table, key):
    """Yield each way in which a value, or a value inside it, differs from its documented type."""
    if documented_type == "any" or (value is None and "null" in documented_type):
        return
    if container := re.match(r"(array|pair|map)s? of (.+)", documented_type):
        if not isinstance(value, dict if container[1] == "map" else list):
            yield f"#{table} gives {key} the wrong type for {value!r}"
            return
        for item in value.values() if isinstance(value, dict) else value:
            yield from find_wrong_values(item, container[2], table, key)
    elif not re.search(TYPE_WORDS[type(value)], documented_type):
        yield f"#{table} gives {key} the wrong type for {value!r}"
    elif isinstance(value, dict):
        inner_table, prefix = find_nested_rows(table, key)
        # An object without rows of its own, such as a suite, is described in words.
        if any(row.startswith(prefix) for row in TABLES[inner_table]):
            yield from find_wrong_keys(value, inner_table, prefix)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Work in a copy of the project that the first release stored."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests" / "formats" / "v1", tmp_path / "project"))
    Path("prompt.txt").write_text("You answer a shop's phone. Never give a discount.", "utf-8")
    Path("people.jsonl").write_text('{"persona": "A baker in a hurry."}\n', "utf-8")


def print_json(command):
    return json.loads(voicelab_here(*command.split(), "--json").stdout)


@pytest.mark.parametrize(
    ("model", "table", "prefix"),
    [
        (RunInfo, "runjson", ""),
        (Verdict, "scoresjson", ""),
        (_LabelFile, "labelsjson", ""),
        (RecordingAnalysis, "analysisjson", ""),
        (_SentBatches, "batchesjson", ""),
        (_PreferencesFile, "shelfjson", ""),
        (EvidenceEntry, "evidencelogjsonl", ""),
        *((event, kind, "") for kind, event in EVENTS.items()),
        (Diagnosis, "diagnose", ""),
        (CallerComparison, "agreement", "callers."),
        (JudgeMeasurement, "measure-judge", "sets."),
    ],
)
def test_every_field_of_a_stored_or_printed_model_is_on_the_page(model, table, prefix):
    assert list(find_missing_fields(model, table, prefix)) == []


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("command", "table"),
    [
        ("run suites/text.json --baseline stored/text", "run-summary"),
        ("show stored/voice", "run-summary"),
        ("show stored/judged", "run-summary"),
        ("show missing", "error"),
        ("run suites/text.json --dry-run", "cost-estimate"),
        ("compare stored/text stored/text", "comparison"),
        ("agreement stored/judged", "agreement"),
        ("run intents/bank.yaml", "intent-run"),
        ("run --test-set intents/bank.yaml", "memoriant-report"),
        ("intents score intents/bank.yaml", "robustness-score"),
        ("intents noise intents/bank.yaml", "intents-noise"),
        (f"intents evidence {LOG}", "intents-evidence"),
        (f"intents evidence {LOG} --run 1", "with---run"),
        (f"intents evidence {LOG} --compare 1 1", "with---compare"),
        (f"intents evidence {LOG} --archive", "with---archive"),
        ("validate prompt.txt suites", "validate"),
        ("list", "list"),
        ("import people.jsonl --out imported", "import"),
        ("export suites/text.json --out exported/text.json", "export"),
        ("draft prompt.txt --out drafted", "draft"),
        ("report stored/text", "report"),
        ("schemas", "schemas"),
    ],
)
def test_every_printed_key_is_on_the_page_with_its_type(command, table):
    assert list(find_wrong_keys(print_json(command), table)) == []


@pytest.mark.usefixtures("project")
def test_every_key_in_the_files_of_a_run_is_on_the_page_with_its_type():
    print_json("run suites/text.json --out stored/new --repeats 1")
    wrong = []
    for name in ("run.json", "scores.json", "labels.json"):
        for path in Path("stored").rglob(name):
            wrong += find_wrong_keys(json.loads(path.read_bytes()), name.replace(".", ""))
    for path in Path("stored").rglob("*.jsonl"):
        for entry in map(json.loads, path.read_bytes().splitlines()):
            wrong += find_wrong_keys(entry, entry.get("kind") or path.name.replace(".", ""))
    assert wrong == []


@pytest.mark.usefixtures("project")
def test_every_key_of_an_analysed_recording_is_on_the_page_with_its_type():
    [call] = Path("stored/voice/calls").iterdir()
    sides = [soundfile.read(call / f"{side}.wav")[0] for side in ("caller", "agent")]
    soundfile.write("call.wav", np.column_stack(sides), 16_000)
    printed = print_json("analyze call.wav --no-transcript --latency-threshold 1 --out analysed")
    [stored] = Path("analysed").rglob("analysis.json")
    assert printed["summary"]["slow_responses"] == 1
    assert list(find_wrong_keys(printed, "analyze")) == []
    assert list(find_wrong_keys(json.loads(stored.read_bytes()), "analysisjson")) == []


def test_a_missing_key_and_a_wrong_type_are_both_reported():
    assert list(find_wrong_keys({"calls": [{"repeat": "1", "colour": 1}]}, "run-summary")) == [
        "#call gives repeat the wrong type for '1'",
        "#call has no row for colour",
    ]
