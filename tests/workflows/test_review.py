import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.judged import judged_run
from tests.support.terminal import voicelab_here
from voicelab_gui.evaluation.statistics.agreement import compute_agreement
from voicelab_gui.store.labels import ReviewLabel
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.workflows.review.judge_review import collect_judge_reviews


def test_kappa_of_a_table_worked_by_hand():
    pairs = [(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15
    found = compute_agreement(pairs)
    assert (found.accuracy, found.baseline, found.kappa) == (0.7, 0.5, 0.4)
    assert found.interval == pytest.approx((0.14, 0.63), abs=0.04)


def test_few_or_alike_labels_prove_little():
    assert compute_agreement([(1, 1), (0, 0)] * 3).interval[0] < 0.3
    assert compute_agreement([(1, 1)] * 50).kappa is None


def test_the_interval_covers_the_true_kappa():
    chance, covered = random.Random(6), 0
    for _ in range(300):
        labels = [chance.random() < 0.5 for _ in range(40)]
        low, high = compute_agreement(
            [(each, each ^ (chance.random() < 0.15)) for each in labels]
        ).interval
        covered += low <= 0.7 <= high
    assert covered >= 0.92 * 300


@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from([1, 2, 3, None])), min_size=1))
def test_kappa_lies_in_its_interval(pairs):
    found = compute_agreement(pairs)
    assert found.kappa is None or -1 <= found.interval[0] <= found.kappa <= found.interval[1] <= 1


def label_all(run):
    [review], _ = collect_judge_reviews([run])
    for each in review.unlabelled_calls():
        review.set_label(
            each, ReviewLabel(rating="fail" if "rude" in each.call.scenario else "pass")
        )


def test_the_command_gives_agreement_disagreements_and_a_training_set(project, server):
    label_all(judged_run(project, server))
    done = voicelab_here("agreement", "--json", "--fine-tune", "tune.jsonl", cwd=project.folder)
    [found] = json.loads(done.stdout)["judges"]
    assert (found["agreement"]["accuracy"], found["agreement"]["kappa"]) == (0.5, 0)
    assert len(found["disagreements"]) == 12
    assert "too lenient" in found["advice"]
    examples = map(json.loads, (project.folder / "tune.jsonl").read_text().splitlines())
    asked = [request["messages"] for request in server.requests["judge"]]
    for *prompt, answer in (example["messages"] for example in examples):
        asked.remove(prompt)
        is_rude, taught = "rude" in prompt[-1]["content"], json.loads(answer["content"])
        assert (taught["verdict"], taught["reason"]) == (
            ("fail", "") if is_rude else ("pass", "Seems fine.")
        )
    assert not asked


def test_labels_survive_rescoring_and_a_damaged_file_is_reported_and_kept(project, server):
    run = judged_run(project, server, 4)
    label_all(run)
    better = {
        "name": "polite",
        "type": "judge",
        "criterion": "Polite.",
        "examples": [{"text": "Go away", "rating": "fail"}],
    }
    project.file("better.json", "metric", **better)
    voicelab_here("rescore", run.path, "--metric", "better.json", cwd=project.folder)
    [review], _ = collect_judge_reviews([RunFolder.open(run.path)])
    assert review.agreement().kappa == 1
    damaged = review.calls[0].folder.path / "labels.json"
    damaged.write_text("{")
    [review], [error] = collect_judge_reviews([RunFolder.open(run.path)])
    assert str(damaged) in error
    assert (review.agreement().labels, damaged.read_text()) == (3, "{")


def test_any_judge_is_measured_on_evas_labelled_sets(project, server, shared):
    model = server.model("judge", json.dumps({"reason": "-", "score": 3, "verdict": "pass"}))
    arguments = ("measure-judge", shared / "data/eva/judge_validation", "--json")
    arguments += ("--model", model["model"], "--api-base", model["api_base"], "--answers", "kept")
    done = voicelab_here(*arguments, cwd=project.folder)
    found = json.loads(done.stdout)
    counts = {
        each["name"]: (
            each["rating"]["labels"],
            each["rating"]["accuracy"],
            each["rating"]["kappa"],
        )
        for each in found["sets"]
    }
    assert counts == {  # It always gives the best rating, so these are the shares of that label.
        "conciseness": (276, round(198 / 276, 4), 0),
        "conversation_progression": (81, round(34 / 81, 4), 0),
        "faithfulness": (83, round(35 / 83, 4), 0),
        "key_entity_transcription": (355, round(236 / 355, 4), 0),
    }
    assert "audio" in found["skipped"][0]
    assert "expected_rating" not in str(server.requests["judge"])
    asked = len(server.requests["judge"])
    assert voicelab_here(*arguments, cwd=project.folder).stdout == done.stdout
    assert len(server.requests["judge"]) == asked


def test_a_judge_is_measured_on_a_small_labelled_set_and_its_answers_are_reused(project, server):
    def rate(request):
        is_long = "on and on" in request["messages"][-1]["content"]
        return json.dumps({"reason": "-", "score": 1 if is_long else 3})

    labels = {"Yes.": 3, "Well, yes.": 2, "It goes on and on.": 1, "No.": 1}
    records = [
        {
            "conv_turns": [
                {"role": "user", "content": "Hi"},
                {"role": "agent", "content": reply, "expected_rating": label},
            ]
        }
        for reply, label in labels.items()
    ]
    project.write("sets/replies.jsonl", "\n".join(map(json.dumps, records)))
    project.write("sets/audio.jsonl", json.dumps({"intended_turns": {}}))
    project.suite(models={"judge": server.model("judge", rate)})
    arguments = ("measure-judge", "sets", "--suite", "suite.json", "--answers", "answers", "--json")

    done = voicelab_here(*arguments, cwd=project.folder)

    report = json.loads(done.stdout)
    [measured], [skipped] = report["sets"], report["skipped"]
    assert (done.returncode, measured["name"], measured["unanswered"]) == (0, "replies", 0)
    assert (measured["rating"]["accuracy"], measured["verdict"]["accuracy"]) == (0.5, 0.75)
    assert "audio.jsonl" in skipped
    limited = voicelab_here(*arguments, "--limit", 2, cwd=project.folder)
    [measured] = json.loads(limited.stdout)["sets"]
    assert (measured["records"], measured["of_records"]) == (2, 4)
    assert len(server.requests["judge"]) == 4


def test_an_answer_that_cannot_be_read_counts_as_wrong(project, server):
    turns = [
        {"role": "user", "content": "Hi"},
        {"role": "agent", "content": "Yes?", "expected_rating": 3},
    ]
    project.write("set.jsonl", json.dumps({"conv_turns": turns}))
    project.suite(models={"judge": server.model("judge", "No idea")})
    done = voicelab_here(
        "measure-judge", "set.jsonl", "--suite", "suite.json", "--json", cwd=project.folder
    )
    [found] = json.loads(done.stdout)["sets"]
    assert (done.returncode, found["unanswered"], found["rating"]["accuracy"]) == (3, 1, 0)
