import csv
import io
import json
import shutil
from contextlib import contextmanager

import pytest
from junitparser import JUnitXml
from playwright.sync_api import sync_playwright

from tests.support.project import contains, model_agent, scenario, script
from tests.support.stored import EVA_RUN, MARKUP, desk_run, spoken_run
from tests.support.terminal import voicelab_here
from voicelab_gui.evaluation.statistics.pass_rates import Tally
from voicelab_gui.reports.html import render_html
from voicelab_gui.reports.markdown import render_markdown
from voicelab_gui.reports.multi_run import MultiRunSummary
from voicelab_gui.reports.report import Report
from voicelab_gui.reports.run_digest import RateEstimate, digest_run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def browser_page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()


def test_html_works_offline_and_markup_stays_text(project):
    runs = desk_run(project), desk_run(project, "pears"), spoken_run(project)
    paths = [run.path for run in runs]
    assert (
        voicelab_here("report", *paths, "--html=r.html", "--audio", cwd=project.folder).returncode
        == 0
    )
    with browser_page() as page:
        check_report(page, project)


def check_report(page, project):
    asked, complaints = [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address := (project.folder / "r.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    length = page.evaluate("""() => new Promise(done => {
        const sound = document.querySelector('audio');
        sound.onloadedmetadata = () => done(sound.duration);
        sound.onerror = () => done(0);
        sound.preload = 'auto';
        sound.load();
    })""")
    assert length == pytest.approx(14, abs=0.3)
    assert [url for url in asked if not url.startswith("data:")] == [address]
    assert complaints == []  # The page's own policy had nothing to block.
    assert page.locator("script, img, b").count() == 0
    text = page.inner_text("body")
    for part in (f"You said {MARKUP}", "0/1 ▼ was 1/1", "Metric: says said", "Rude."):
        assert part in " ".join(text.split())
    assert page.locator("svg[aria-label='Pass rate over time'] circle").count() == 3


def test_csv_junit_and_markdown_reports_count_every_call_and_escape_markup(project):
    before, after = desk_run(project, repeats=5), desk_run(project, "pears", MARKUP, repeats=5)
    (after.call_folder(after.info.calls[0].id).path / "scores.json").unlink()
    files = "--csv=r.csv", "--junit=r.xml", "--markdown=r.md"
    assert (
        voicelab_here("report", before.path, after.path, *files, cwd=project.folder).returncode == 0
    )

    rows = list(csv.DictReader(io.StringIO((project.folder / "r.csv").read_text("utf-8-sig"))))
    assert len(rows) == 40
    assert {row["scenario"] for row in rows} == {"apples", "pears", "'=1+1", MARKUP}
    suites = JUnitXml.fromfile(str(project.folder / "r.xml"))
    assert [(each.tests, each.failures, each.errors) for each in suites] == [
        (20, 0, 0),
        (20, 10, 1),
    ]
    summary = (project.folder / "r.md").read_text("utf-8")
    assert "Broke: pears / desk (passed 5 of 5 before, 0 of 5 now)" in summary
    assert "\\<img" in summary
    assert "http://" not in summary


def test_a_report_that_cannot_be_written_does_not_stop_the_others(project):
    run = desk_run(project)
    done = voicelab_here(
        "report", run.path, "--html=suite.json/r", "--csv=r.csv", cwd=project.folder
    )
    assert done.returncode == 4
    assert (project.folder / "r.csv").exists()


def test_run_writes_html(project):
    assert (
        voicelab_here("run", project.suite(), "--html", "r.html", cwd=project.folder).returncode
        == 0
    )
    assert "You said Hello" in (project.folder / "r.html").read_text("utf-8")


def test_a_changed_prompt_is_named(project, server):
    runs = []
    for prompt in ("Greet. Be brief.", "Greet. Be chatty."):
        agent = model_agent(server.model("bot", "hello"), prompt=prompt)
        project.run(project.suite(agent, scenario()))
        runs.append(project.last_run)
    changes = [(each.place, each.before, each.after) for each in Report(runs).changes]
    assert changes == [("agent › prompt", "Be brief.", "Be chatty.")]
    assert "<td>agent › prompt<td>Be brief.<td>Be chatty." in render_html(Report(runs))


@pytest.mark.parametrize(
    ("fields", "cause", "example"),
    [
        ({"metrics": [contains("a: b")]}, "Failed: says a: b", "The agent never said"),
        ({"metrics": [{"name": "air", "type": "dead_air"}]}, "No metric applied", ""),
        ({"metrics": [contains("hello", advisory=True)]}, "Only advisory metrics applied", ""),
        (
            {"caller": script("Hello", "And?"), "max_turns": 2, "metrics": [contains("hello")]},
            "The caller's script did not finish",
            "",
        ),
    ],
)
def test_calls_that_did_not_pass_are_grouped_by_cause(project, fields, cause, example):
    project.call(**fields)
    [group] = Report([project.last_run]).sections[0].overview.causes
    assert (group.name, group.example.startswith(example)) == (cause, True)


def summarise_agents(project, *agents):
    """Summarise agents given as (name, cost, passes, calls), each over 30 such scenarios."""
    [entry] = digest_run(desk_run(project))[1]
    return MultiRunSummary(
        [
            entry.model_copy(
                update={
                    "system": entry.system.model_copy(update={"agent": name}),
                    "cost_usd": cost,
                    "rate": RateEstimate(value=passes / calls, low=0, high=1, calls=30 * calls),
                    "scenarios": {str(n): Tally(passes, calls) for n in range(30)},
                }
            )
            for name, cost, passes, calls in agents
        ]
    )


def test_the_cheapest_agent_that_is_not_worse_is_named(project):
    summary = summarise_agents(
        project, ("tiny", 0.001, 8, 20), ("mid", 0.01, 19, 20), ("dud", 0.5, 9, 20),
        ("big", 0.1, 20, 21),
    )  # fmt: skip
    assert summary.describe_cheapest_agent().startswith("mid, at $0.010 per call, is the cheapest")
    best = [point.label for point in summary.build_trade_off_plots()[1].points if point.is_best]
    assert best == ["tiny", "mid", "big"]


def test_too_few_calls_name_no_cheapest(project):
    summary = summarise_agents(project, ("cheap", 0.001, 1, 2), ("dear", 0.1, 2, 4))
    assert summary.describe_cheapest_agent().startswith("cheap has the highest pass rate")
    summary = summarise_agents(project, ("cheap", 0.001, 2, 3), ("dear", 0.1, 3, 4))
    assert summary.describe_cheapest_agent().startswith("It is not yet clear whether cheap")


def test_show_gives_evas_own_scores_and_latencies(shared, tmp_path):
    [call] = json.loads(voicelab_here("show", shared / EVA_RUN, "--json", cwd=tmp_path).stdout)[
        "calls"
    ]
    own = json.loads((shared / EVA_RUN / "records/1.1.2/metrics.json").read_bytes())["metrics"]
    assert {name: each["value"] for name, each in call["metrics"].items()} == {
        name: each["score"] for name, each in own.items()
    }
    waits = own["response_speed"]["details"]["per_turn_speeds"]
    assert call["latencies_ms"] == pytest.approx([1000 * wait for wait in waits], abs=1)


@pytest.mark.parametrize(
    "name",
    ["metrics.json", "audit_log.json", "elevenlabs_events.jsonl", "result.json", "config.json"],
)
@pytest.mark.parametrize("is_gone", [True, False])
def test_a_damaged_eva_run_opens_and_says_what_is_missing(shared, tmp_path, name, is_gone):
    from voicelab_gui.workflows.results.loader import open_run

    run = shutil.copytree(shared / EVA_RUN, tmp_path / "run", copy_function=shutil.copyfile)
    [file] = run.rglob(name)
    file.unlink() if is_gone else file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    report = Report([open_run(run)])
    assert any(name in each or "events" in each for each in report.sections[0].head.problems)
    assert len(next(report.runs[0].load_results()).record.turns) >= 10
    assert "EVA" in render_markdown(report)


def test_a_voice_lab_run_with_truncated_files_opens(project):
    run = desk_run(project)
    log = run.call_folder(run.info.calls[0].id).path / "events.jsonl"
    for file in (run.path / "run.json", log):
        file.write_bytes(file.read_bytes()[:-30])
    shown = json.loads(voicelab_here("show", run.path, "--json", cwd=project.folder).stdout)
    assert len(shown["calls"]) == 4
    assert ["run.json" in shown["problems"][0], "events.jsonl" in shown["problems"][1]] == [
        True
    ] * 2
