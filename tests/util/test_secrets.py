"""Keys are hidden in every form, but only after the call has been scored."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.project import contains, judge, scenario
from tests.support.terminal import voicelab_here
from voicelab_gui.core.errors import FileError
from voicelab_gui.util.secrets import (
    partial_secret_length,
    redact,
    redact_and_truncate,
    register_secrets,
)

KEY = "Zq7/k+9=Tx&4072-vault"
FORMS = [
    KEY,
    KEY.upper(),
    quote(KEY, safe=""),
    quote(quote_plus(KEY)),
    quote(KEY).lower(),
    html.escape(KEY),
    json.dumps(KEY).replace("/", "\\/")[1:-1],
    KEY.encode().hex(),
    " ".join(KEY),
    ", ".join(KEY).replace("4, 0, 7, 2", "four zero seven two"),
    KEY[:15],
    KEY[5:],
    f"{KEY[:10]}\n{KEY[10:]}",
]


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setenv("VAULT_KEY", KEY)
    register_secrets()


@pytest.mark.parametrize("form", FORMS)
def test_a_key_is_hidden_in_each_form(key, form):
    assert redact(f"It is: {form}!") == "It is: [hidden]!"


@pytest.mark.parametrize("before", ["", "a:", "a", "user:"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_a_key_is_hidden_anywhere_in_base64(key, before, encode):
    hidden = redact(encode(f"{before}{KEY}".encode()).decode())
    assert len(hidden.replace("[hidden]", "")) <= len(before) * 4 // 3 + 5


def test_cutting_a_message_leaves_no_part_of_a_key(key):
    assert not any(
        KEY[:3] in redact_and_truncate("x" * length + KEY, 200) for length in range(170, 200)
    )


def test_a_stream_never_releases_part_of_a_key(key):
    @given(st.sampled_from(FORMS[:-3]), st.integers(1, 7))
    def check(form, size):
        text, pending, out = f"Sure: {form}! Bye.", "", ""
        for at in range(0, len(text), size):
            pending += text[at : at + size]
            safe = len(pending) - partial_secret_length(pending)
            out, pending = out + redact(pending[:safe]), pending[safe:]
        assert out + redact(pending) == "Sure: [hidden]! Bye."

    check()


def read_stored_text(project):
    return "".join(file.read_text() for file in (project.folder / "runs").rglob("*.json*"))


def call_leaking_agent(project, *metrics, models=None):
    project.write(".env", f"VAULT_KEY={KEY}\n")
    agent = project.python_agent(
        "import os\ndef reply(text, call): yield from 'Hello, it is ' + os.environ['VAULT_KEY']"
    )
    return project.call(agent, models, metrics=list(metrics))


@pytest.mark.parametrize(
    "metric",
    [
        {"name": "leak", "type": "contains", "text": KEY, "never": True},
        {"name": "leak", "type": "matches", "pattern": r"Zq7\S{7}", "never": True},
    ],
    ids=["contains", "matches"],
)
def test_a_spoken_key_fails_a_metric_that_forbids_it_and_is_not_stored(project, metric):
    call = call_leaking_agent(project, metric)
    assert (call["outcome"], call["turns"][1]["text"]) == ("fail", "Hello, it is [hidden]")
    assert KEY[:6] not in read_stored_text(project) + json.dumps(call)


def test_a_judge_reads_what_was_really_said(project, server):
    def strict(request):
        return json.dumps({"verdict": "fail" if KEY in str(request) else "pass", "reason": KEY})

    call = call_leaking_agent(project, judge(), models={"judge": server.model("judge", strict)})
    assert (call["outcome"], KEY[:6] in read_stored_text(project)) == ("fail", False)


def test_a_rescore_that_would_depend_on_a_hidden_key_says_so(project):
    pattern = {"name": "pattern", "type": "matches", "pattern": "Zq7", "never": True}
    call_leaking_agent(project, contains("hello"), contains(KEY, name="key", never=True), pattern)
    done = voicelab_here("rescore", project.last_run.path, "--json", cwd=project.folder)
    scores = json.loads(done.stdout)["calls"][0]["metrics"].values()
    assert [(score["status"], "was hidden" in score["reason"]) for score in scores] == [
        ("pass", False),
        ("error", True),
        ("error", True),
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"body": {"auth": {"api_key": "a1b2c3d4e5f6g7h8"}}},
        {"body": {"note": "sk-proj-a1b2c3d4e5f6g7h8i9j0k1"}},
        {"url": "http://127.0.0.1/?key=a1b2c3d4e5f6g7h8"},
    ],
)
def test_a_key_written_in_an_agents_file_is_refused(project, settings):
    agent = {"name": "a", "type": "http", "url": "http://127.0.0.1"} | settings
    with pytest.raises(FileError) as refusal:
        project.run(project.suite(agent, scenario()))
    assert "a1b2c3" not in str(refusal.value)


def test_passwords_are_registered_from_the_usual_variables_and_paths_stay_readable(monkeypatch):
    monkeypatch.setenv("A_PASSWORD", "correct horse battery 9")
    monkeypatch.setenv("STRIPE_KEY_LIVE", "123456789012")
    monkeypatch.setenv("DATABASE_URL", "postgres://app:q8w7e6r5t4y3u2@db/app")
    monkeypatch.setenv("TLS_KEY", "/home/runner/certs/server1.key")
    register_secrets()
    values = ["correct horse battery 9", 123456789012, "q8w7e6r5t4y3u2", "/home/runner/check.py"]
    assert redact(values) == ["[hidden]"] * 3 + values[3:]


def test_a_setting_that_only_ends_in_key_is_not_refused(project):
    agent = {
        "name": "a",
        "type": "http",
        "url": "http://127.0.0.1",
        "body": {"routing_key": "support-agent-v2"},
    }
    assert voicelab_here("validate", project.suite(agent), cwd=project.folder).returncode == 0


def test_an_export_refuses_a_key_from_the_projects_env_file(project):
    project.write(".env", f"VAULT_KEY={KEY}\n")
    suite = project.suite(None, scenario(agent_context={"x": KEY}))
    done = voicelab_here("export", suite, "--out", "ci.json", cwd=project.folder)
    assert (done.returncode, (project.folder / "ci.json").exists()) == (2, False)
    assert "agent_context/x" in done.stderr
