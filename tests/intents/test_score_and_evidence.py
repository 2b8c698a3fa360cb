import json
import subprocess
import sys

import pytest

from voicelab_gui.core.errors import InputError
from voicelab_gui.intents import history
from voicelab_gui.intents.evidence_log import (
    EvidenceLog,
    format_entries_csv,
    format_results_csv,
    new_run_id,
)
from voicelab_gui.intents.results import UtteranceResult
from voicelab_gui.intents.score import (
    PART_WEIGHTS,
    Proportion,
    compute_robustness_score,
    compute_weighted_score,
    get_letter_grade,
)


def result(name, outcome, *tags, source=""):
    predicted = {"pass": "a", "fail": "b", "ambiguous": "ambiguous"}.get(outcome)
    return UtteranceResult(name, f"={name}", "a", tags, source, predicted, 0.9, outcome)


def test_the_documented_parts_score_76_4():
    assert (
        compute_weighted_score(dict(zip(PART_WEIGHTS, (88, 71, 68, 80, 85), strict=True))) == 76.4
    )
    assert [get_letter_grade(score) for score in (90, 89.9, 76.4, 60, 59.9)] == list("ABCDF")


def test_each_part_has_its_own_utterances():
    score = compute_robustness_score(
        [
            result("1", "pass", "clean"), result("2", "fail"), result("3", "error"),
            result("4", "pass", "noise:low", source="1"),
            result("5", "ambiguous", "noisy", source="1"),
            result("6", "fail", "filler", source="2"),
            result("7", "pass", "fast", source="1")._replace(text="=1"),
        ]
    )  # fmt: skip
    assert list(score.parts.values()) == [
        Proportion(1, 2),
        Proportion(1, 2),
        Proportion(0, 1),
        Proportion(3, 5),
        Proportion(2, 3),
    ]
    assert score.confusion == {("a", "a"): 2, ("a", "b"): 2, ("a", "ambiguous"): 1}


def test_a_part_with_no_data_is_named_and_not_counted():
    score = compute_robustness_score([result("1", "pass"), result("2", "fail")])
    assert (score.value, score.missing_parts) == (50.0, ["noise", "disfluency", "consistency"])
    assert compute_robustness_score([result("1", "error")]).value is None


def test_one_more_mistake_never_raises_the_score():
    def value(*misses):
        outcomes = [*misses, *["pass"] * (1000 - len(misses))]
        return compute_robustness_score(
            [result(str(n), outcome) for n, outcome in enumerate(outcomes)]
        ).value

    assert value() >= value("fail") >= value("fail", "ambiguous") >= value("fail", "fail") > 99


@pytest.mark.parametrize(
    ("tag", "part"),
    [
        ("Street_Noise", "noise"),
        ("background:high", "noise"),
        ("very disfluent", "disfluency"),
        ("noise:none", "clean"),
        ("no-noise", "clean"),
        ("accent:regional", "clean"),
        ("uncommon_phrasing", None),
    ],
)
def test_a_tag_selects_its_part_however_it_is_spelt(tag, part):
    parts = compute_robustness_score([result("1", "pass", tag)]).parts
    assert [name for name, share in parts.items() if share.count] == ([part] if part else [])


def test_an_utterance_and_its_variants_have_one_vote_in_a_comparison():
    def run(outcome, source):
        return [result(str(n), outcome, source=source) for n in range(12)]

    assert history.compare_results(run("pass", ""), run("fail", "")).verdict == "worse"
    assert history.compare_results(run("pass", "u"), run("fail", "u")).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (["fail"] * 8, ["pass"] * 8, "better"),
        (["pass"] * 8, ["pass"] * 8, "same"),
        (["fail"] * 8, ["pass"] * 7 + ["error"], "inconclusive"),
        (["pass"] * 8, ["fail"] * 7 + ["error"], "worse"),
    ],
)
def test_a_comparison_with_errors_can_be_worse_but_never_better(before, after, verdict):
    runs = ([result(str(n), outcome) for n, outcome in enumerate(run)] for run in (before, after))
    assert history.compare_results(*runs).verdict == verdict


WRITER = """
import sys
from pathlib import Path
from voicelab_gui.intents.evidence_log import EvidenceLog, new_run_id
from voicelab_gui.intents.results import UtteranceResult
while True:
    rows = [UtteranceResult(str(n), sys.argv[2] * 50, "a", outcome="pass") for n in range(500)]
    EvidenceLog(Path(sys.argv[1])).append(rows, test_set_id=sys.argv[2], run_id=new_run_id())
    print(flush=True)
"""


def test_the_log_survives_concurrent_writers_that_are_killed(tmp_path):
    evidence = EvidenceLog(tmp_path / "evidence.log.jsonl")
    commands = ([sys.executable, "-c", WRITER, evidence.path, name] for name in "xy")
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    for writer in writers:
        assert all(writer.stdout.readline() for _ in range(3))
    for writer in writers:
        writer.kill()
        writer.communicate()
    for path in (evidence.path, evidence.utterance_log_path):
        with path.open("ab") as file:
            file.write(b'{"run_id":"torn')
    evidence.append([result("1", "fail", "t")], test_set_id="z", run_id=new_run_id())
    *earlier, last = evidence.read_entries()
    assert (len(earlier) >= 6, len(evidence.damaged_lines)) == (True, 1)
    assert evidence.read_results(last) == [result("1", "fail", "t")]
    for entry in earlier:
        assert {row.text for row in evidence.read_results(entry)} == {entry.test_set_id * 50}
    archived = EvidenceLog(evidence.archive())
    assert (evidence.read_entries(), len(archived.read_results(last))) == ([], 1)
    assert b"'=1" in format_results_csv(archived.read_results(last))


def test_real_memoriant_logs_open(shared, tmp_path):
    tool = EvidenceLog(shared / "data/nlu/reference/evidence.log.jsonl")
    assert [(entry.passes, entry.classifier_label) for entry in tool.read_entries()] == [
        (n, "rule") for n in (4, 5, 9, 2)
    ]
    with pytest.raises(InputError, match="only its totals"):
        tool.read_results(tool.read_entries()[0])
    export = shared / "data/nlu/skill/evidence-export.csv"
    exported = (
        format_entries_csv(EvidenceLog(export).read_entries()).decode("utf-8-sig").splitlines()
    )
    assert all(map(str.startswith, exported, export.read_text("utf-8").splitlines()))


def test_a_log_in_the_memoriant_tools_format_opens_with_its_totals(project):
    totals = {"total": 5, "passes": 3, "fails": 1, "ambiguous": 1, "note": "classifier=llm"}
    line = json.dumps({"timestamp": "2025-04-02T08:00:00+00:00", "test_set_id": "hours", **totals})
    log = EvidenceLog(project.write("evidence.log.jsonl", line))
    [entry] = log.read_entries()
    assert (entry.pass_rate, entry.classifier_label) == (0.6, "llm")
    with pytest.raises(InputError, match="only its totals"):
        log.read_results(entry)


def test_a_csv_in_the_memoriant_skills_format_is_exported_with_the_same_columns_first(project):
    header = "timestamp,test_set_id,classifier,total,pass,fail,ambiguous,pass_rate,note"
    row = "2025-04-02T08:00:00Z,hours,llm,8,6,1,1,0.75,monday"
    entries = EvidenceLog(project.write("export.csv", f"{header}\n{row}\n")).read_entries()
    exported = format_entries_csv(entries).decode("utf-8-sig").splitlines()
    assert exported == [f"{header},errors,score", f"{row},0,"]


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_a_log_saved_with_other_line_endings_opens_whole(tmp_path, ending):
    evidence = EvidenceLog(tmp_path / "evidence.log.jsonl")
    runs = [[result("1", "pass"), result("2", "fail")], [result("3", "pass")]]
    for results in runs:
        evidence.append(results, test_set_id="s", run_id=new_run_id())
    for path in (evidence.path, evidence.utterance_log_path):
        path.write_bytes((path.read_bytes() + b"torn\n").replace(b"\n", ending))
    assert [evidence.read_results(entry) for entry in evidence.read_entries()] == runs
    assert evidence.damaged_lines == [3]
