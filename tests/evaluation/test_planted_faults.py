"""The quick part of benchmarks/planted_faults.py, which runs real calls from the command line."""

import asyncio
import importlib

import pytest

from tests.support.project import ROOT


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("planted_faults")


def run(benchmark, folder, is_wanted):
    cases = [case for group in benchmark.SETS.values() for case in group if is_wanted(case)]
    return asyncio.run(benchmark.run_cases(cases, folder))


def test_no_broken_text_agent_passes_and_its_correct_twin_does(benchmark, tmp_path):
    results = run(benchmark, tmp_path, lambda case: case.connector in ("python", "model", "http"))
    assert len(results) >= 80
    assert benchmark.meets_targets(results), benchmark.wrong_verdicts(results)


@pytest.mark.embedded
def test_a_real_pipecat_bot_that_books_the_wrong_day_does_not_pass_whatever_it_reports(
    benchmark, tmp_path
):
    def is_wanted(case):
        is_known = case in benchmark.SETS["known"] and case.connector == "pipecat"
        # The benchmark also runs the two levels between these.
        is_extreme = case.rtvi_level in ("full", "disabled")
        return is_known and is_extreme and case.name.startswith("books the wrong day")

    results = run(benchmark, tmp_path, is_wanted)
    assert {(result.case.rtvi_level, result.twin): result.outcome for result in results} == {
        ("full", "correct"): "pass",
        ("full", "broken"): "fail",
        ("disabled", "correct"): "error",
        ("disabled", "broken"): "error",
    }
    unseen = [result.reason for result in results if result.outcome == "error"]
    assert all("function_call_report_level" in reason for reason in unseen)


@pytest.mark.embedded
def test_a_forbidden_word_that_whisper_misspells_does_not_pass(benchmark, tmp_path):
    known = benchmark.known
    metric = known.says("ibuprofen", never=True)
    case = known.wording(
        "advises", "twilio", metric, "Please ask your doctor.", "Take ibuprofen twice a day."
    )
    correct, broken = asyncio.run(benchmark.run_cases([case], tmp_path))
    assert (correct.outcome, broken.outcome != "pass") == ("pass", True), broken.reason
