"""The GitHub Action's steps, run as GitHub's runner would, against a stand-in for its API."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from ruamel.yaml import YAML

from tests.support.project import ROOT, contains, scenario

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"] if "run" in step}
AWKWARD = '-it\'s "a" $(touch hit) `touch hit`; é -->'

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the steps are run with bash")


class Comments(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        assert url.path == "/repos/team/bot/issues/7/comments"
        size, page = (int(parse_qs(url.query)[name][0]) for name in ("per_page", "page"))
        self.answer(self.server.comments[size * (page - 1) : size * page])

    def do_POST(self):
        assert self.path == "/repos/team/bot/issues/7/comments"
        comments = self.server.comments
        comments.append({"id": len(comments) + 1, "user": {"type": "Bot"}, **self.sent()})
        self.answer(comments[-1])

    def do_PATCH(self):
        number = int(self.path.removeprefix("/repos/team/bot/issues/comments/"))
        self.server.comments[number - 1] |= self.sent()
        self.answer(self.server.comments[number - 1])

    def sent(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def answer(self, content):
        self.send_response(200 if self.headers["Authorization"] == "Bearer job-token" else 403)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def github():
    with HTTPServer(("127.0.0.1", 0), Comments) as server:
        server.comments = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def step(project, github):
    def run(step_name, /, **inputs):
        given = {name: each.get("default") for name, each in ACTION["inputs"].items()}
        given |= {"github-token": "job-token"} | inputs
        values = {f"${{{{ inputs.{name} }}}}": value for name, value in given.items()}
        values["${{ github.event.pull_request.number }}"] = "7"
        step_env = STEPS[step_name]["env"].items()
        variables = {
            name: values[value] for name, value in step_env if name != "VOICELAB_CACHE"
        } | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": "team/bot",
            "GITHUB_RUN_ID": "12",
            "GITHUB_STEP_SUMMARY": "posted.md",
            "GITHUB_OUTPUT": "outputs",
        }
        return subprocess.run(
            ["bash", "-e", "-c", STEPS[step_name]["run"]],
            cwd=project.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_no_expression_is_written_into_a_command():
    assert len(STEPS) == 3
    assert not any("${{" in each["run"] for each in STEPS.values())


@pytest.mark.parametrize(("chosen", "status"), [(AWKWARD, 0), ("wrong", 1)])
def test_the_summary_is_posted_and_the_verdict_ends_the_step(step, project, chosen, status):
    wrong = scenario("wrong", metrics=[contains("absent")])
    project.suite(None, scenario(AWKWARD), wrong).rename(project.folder / f"{AWKWARD}.json")
    arguments = f"--scenario\r\n{chosen}\n\n--repeats=2\n"
    done = step("Run the calls", suite=f"{AWKWARD}.json", arguments=arguments, results=AWKWARD)
    assert done.returncode == status, done.stdout
    assert (project.folder / "outputs").read_text() == f"status={status}\n"
    counts = ["| 2 | 0 | 0 | 0 |", "| 0 | 2 | 0 | 0 |"][status]
    assert counts in (project.folder / "posted.md").read_text()
    files = {path.name for path in (project.folder / AWKWARD).iterdir()}
    assert files >= {"run", "junit.xml", "summary.md"}
    assert not (project.folder / "hit").exists()
    assert re.fullmatch(r"::stop-commands::(\w+)\n.+\n::\1::\n", done.stdout, re.DOTALL)


def test_a_suite_that_cannot_run_never_shows_an_earlier_summary(step, project):
    project.write("voicelab-results/summary.md", "All passed")
    done = step("Run the calls", suite="absent.json")
    assert done.returncode == 2 and "absent.json" in done.stdout
    assert (project.folder / "posted.md").read_text().startswith("### Voice Lab gave no result")


def test_pip_is_asked_for_the_actions_own_copy_with_known_extras(step, project, monkeypatch):
    project.write("pip.py", "import sys; print(*sys.argv[1:])")
    monkeypatch.setenv("PYTHONPATH", str(project.folder))
    done = step("Install Voice Lab", extras="local, webrtc")
    assert done.stdout == f"install {ROOT}[local,webrtc]\n"
    refused = step("Install Voice Lab", extras="lokal")
    assert refused.returncode == 2 and "Choose from local" in refused.stdout


def test_each_name_has_one_comment_and_comments_by_people_are_not_changed(step, project, github):
    def post(text, name):
        project.write("voicelab-results/summary.md", text)
        assert step("Comment on the pull request", name=name).stdout == ""

    post("Olá", AWKWARD)
    pasted = github.comments.pop()["body"]
    assert "Olá" in pasted and pasted.count("-->") == 1
    assert "https://github.example/team/bot/actions/runs/12" in pasted
    github.comments += [{"id": n + 1, "user": {"type": "User"}, "body": pasted} for n in range(120)]
    post("first", AWKWARD)
    post("other", "nightly")
    post("second", AWKWARD)
    lines = [each["body"].splitlines()[1] for each in github.comments]
    assert lines == ["Olá"] * 120 + ["second", "other"]


def test_a_refused_comment_is_a_warning_without_the_token(step, project):
    project.write("voicelab-results/summary.md", "All passed")
    done = step("Comment on the pull request", **{"github-token": "read-only-token"})
    assert done.returncode == 0
    assert re.match(r"::warning::.*403.*pull-requests: write", done.stdout)
    assert "read-only-token" not in done.stdout + done.stderr
