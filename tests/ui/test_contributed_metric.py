"""Tests the example metric in docs/contributing.md, using the code on that page."""

import json

import jsonschema
import pytest

from tests.support.manual import File, steps
from tests.support.project import scenario
from tests.support.terminal import voicelab_here
from tests.support.window import container, field, new, retype, save, saved, shown_text


@pytest.fixture(autouse=True)
def example(project, monkeypatch, own_kinds):
    """Load the example metric as a plugin."""
    files = [step for step in steps("docs/contributing.md") if isinstance(step, File)]
    [code] = [file for file in files if file.name.endswith(".py")]
    monkeypatch.setenv("VOICELAB_PLUGINS", str(project.write(*code)))
    monkeypatch.chdir(project.folder)


def test_a_metric_in_one_file_is_in_the_forms_the_schema_and_the_reports(in_window, project):
    async def create_metric(window):
        await new(window, "Metric", "Short")
        container(window).editor.field.setCurrentText("Keeps it brief")
        assert "Most words" in shown_text(window.build.document)
        retype(field(window, "max_words"), "2")
        await save(window)

    in_window(create_metric)
    metric = saved(path := project.folder / "metrics" / "short.json")
    assert (metric["type"], metric["max_words"]) == ("brief", 2)

    schema = jsonschema.Draft202012Validator(saved(path.parent / metric["$schema"]))
    assert schema.is_valid(metric) and not schema.is_valid(metric | {"max_words": 0})

    suite = project.suite(None, scenario(metrics=["metrics/short.json"]))
    [call] = json.loads(voicelab_here("run", suite, "--out", "run", "--json").stdout)["calls"]
    assert (call["outcome"], call["metrics"]["Short"]["value"]) == ("fail", 3)
    for form in ("html", "junit", "csv", "markdown"):
        voicelab_here("report", "run", f"--{form}", form)
        assert "The longest reply has 3 words" in (project.folder / form).read_text("utf-8")
