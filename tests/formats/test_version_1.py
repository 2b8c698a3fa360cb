"""What release 0.1.0 stored must always open whole. Add to v1/, but never change a file in it.

That release wrote stored/ and ci/, and printed what is in printed/. Only the project's own path was
then changed, to /project. The caller and judge of stored/judged were a stand-in server, and its one
label is made up. The voices are Piper's.
"""

import csv
import json
import shutil
from pathlib import Path

import jsonschema
import pytest
import soundfile
from junitparser import JUnitXml

from tests.support.terminal import voicelab_here
from voicelab_gui import api
from voicelab_gui.config.schemas.generator import generate_schema

V1 = Path(__file__).with_name("v1")
RUNS = ("text", "voice", "judged")


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(V1, tmp_path / "project"))


def printed(*arguments):
    return json.loads(voicelab_here(*arguments, "--json").stdout)


def as_released(name):
    return json.loads((V1 / "printed" / f"{name}.json").read_bytes())


def cut_to(now, then):
    """Later releases may add keys. The run's folder has moved."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {
            key: then[key] if key == "run" else cut_to(now[key], then[key])
            for key in then.keys() & now.keys()
        }
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def statuses(summary):
    return [
        (call["id"], call["outcome"], {name: it["status"] for name, it in call["metrics"].items()})
        for call in summary["calls"]
    ]


def test_the_project_is_valid_and_fits_the_schemas():
    shutil.rmtree("printed")
    assert printed("validate", ".") == {"files": 10, "problems": []}
    for path in Path().glob("*/*.json"):
        document = json.loads(path.read_bytes())
        jsonschema.Draft202012Validator(generate_schema(document["kind"])).validate(document)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((f"show-{run}", f"show stored/{run}") for run in RUNS),
        ("agreement", "agreement stored/judged"),
        ("intents-score", "intents score --log stored/evidence.log.jsonl"),
        ("intents-evidence", "intents evidence --log stored/evidence.log.jsonl"),
    ],
)
def test_all_that_the_release_printed_is_still_printed(name, command):
    then = as_released(name)
    assert cut_to(printed(*command.split()), then) == then


@pytest.mark.parametrize("run", ["text", "voice"])
def test_scoring_again_finds_the_same(run):
    assert statuses(printed("rescore", f"stored/{run}")) == statuses(as_released(f"show-{run}"))


def test_a_label_and_a_judges_verdict_outlive_a_new_metric():
    metric = {"version": 1, "kind": "metric", "name": "Ten", "type": "contains", "text": "ten"}
    Path("ten.json").write_text(json.dumps(metric), "utf-8")
    [(_, _, scores)] = statuses(printed("rescore", "stored/judged", "--metric", "ten.json"))
    assert scores == {"Polite": "pass", "Ten": "pass"}
    assert printed("agreement", "stored")["judges"][0]["agreement"]["labels"] == 1


@pytest.mark.parametrize("suite", ["suites/text.json", "ci/text.json"])
def test_the_suite_makes_the_same_calls_and_compares_with_its_old_run(suite):
    new = printed("run", suite, "--out", "new")
    assert statuses(new) == statuses(as_released("show-text"))
    comparison = printed("compare", "stored/text", "new")
    assert (comparison["difference"], comparison["scenarios"]) == (0, 2)
    assert comparison["warnings"] == []


def test_every_report_has_every_call():
    for run in RUNS:
        forms = ("--html", "r.html", "--audio", "--junit", "r.xml", "--csv", "r.csv")
        assert voicelab_here("report", f"stored/{run}", *forms).returncode == 0
        calls, page = as_released(f"show-{run}")["calls"], Path("r.html").read_text("utf-8")
        assert all(turn["text"] in page for call in calls for turn in call["turns"])
        assert ("data:audio/" in page) == (run == "voice")
        assert JUnitXml.fromfile("r.xml").tests == len(calls)
        assert len(list(csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines()))) == len(
            calls
        )


def test_the_spoken_call_has_both_its_tracks():
    [call] = api.read_run("stored/voice").calls
    caller, agent = (soundfile.read(call.conversation.tracks[it])[0] for it in ("caller", "agent"))
    assert len(caller) == len(agent) and min(abs(caller).max(), abs(agent).max()) > 0.1


def test_the_evidence_log_takes_another_run_and_compares_it_utterance_by_utterance():
    log = ("--log", "stored/evidence.log.jsonl")
    printed("run", "intents/bank.yaml", *log)
    assert [run["total"] for run in printed("intents", "evidence", *log)["runs"]] == [3, 3]
    change = printed("intents", "evidence", *log, "--compare", "1", "2")
    assert (change["broke"], change["mended"]) == ([], [])
    assert "Am I overdrawn?" in voicelab_here("intents", "evidence", *log, "--run", "1").stdout
