"""Problems name a field by its label in the form, and give its key where the user must type it."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field, ValidationError, field_validator

from tests.support.project import contains, scenario
from voicelab_gui import api
from voicelab_gui.config.loading.loader import ConfigLoader, InvalidObjectError
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.config.schemas.generator import generate_schema


def only_problem(path):
    [problem] = validate_paths([path])[1]
    return problem


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"time_limit_s": 0}, '"Time limit (s)" is too small. Make it more than 0.'),
        ({"max_turns": "many"}, '"Maximum turns" should be a whole number.'),
        ({"first_speaker": "both"}, '"Who speaks first" is not one of the allowed choices.'),
        ({"name": " "}, '"Name" is empty. Fill it in.'),
        ({"caller": "script"}, '"Caller" should be an object.'),
        ({"tags": ["a", []]}, 'Item 2 of "Tags" should be text.'),
        ({"thresholds": {"a": "b"}}, 'A value in "Threshold overrides" should be a number.'),
        ({"tools": [{"name": "t", "mock": {"delay_ms": -1}}]}, '"Delay (ms)" is too small.'),
        (
            {"tools": [{"name": "t", "mock": {"webhook": "nowhere"}}]},
            '"Webhook URL" is not a web address.',
        ),
        (
            {"tools": [{"name": "t", "mock": {"cases": [{}]}}]},
            '"When the arguments include" ("when" in the file) is missing.',
        ),
        ({"caller": {}}, '"Type" ("type" in the file) is missing.'),
        (
            {"time_limit": 5},
            '"time_limit" is not a setting here. '
            'Did you mean "time_limit_s" ("Time limit (s)" in the form)?',
        ),
        ({"tgas": []}, '"tgas" is not a setting here. Did you mean "tags"?'),
    ],
)
def test_a_problem_names_its_field_by_its_label(project, fields, expected):
    path = project.file("a.json", "scenario", **scenario() | fields)
    assert only_problem(path).message_with_fix.startswith(expected)


def test_a_printed_problem_has_both_the_pointer_and_the_label(project):
    problem = only_problem(project.suite(None, scenario(time_limit_s=0)))
    assert 'error: /scenarios/0/time_limit_s: "Time limit (s)" is too small.' in str(problem)


def test_advice_to_set_a_field_gives_its_label_and_key(project):
    agent = {"name": "a", "type": "websocket", "url": "ws://localhost:1"}
    problems = validate_paths([project.suite(agent, mode="text")])[1]
    assert 'Set "Mode" ("mode" in the file) to "voice".' in [problem.fix for problem in problems]


class Window(BaseModel, extra="forbid"):
    start_s: float = Field(ge=0, title="Start (s)")


@pytest.fixture
def plug_in_metric(own_kinds):
    @api.register
    class ShortReplies(api.Metric):
        type: Literal["short"]
        max_words: int = Field(ge=1, title="Word limit")
        min_words: int = 0
        windows: list[Window] = Field([], title="Time windows")

        @field_validator("max_words")
        @classmethod
        def _reject_odd(cls, value):
            if value % 2:
                raise ValueError("it must be even")
            return value

        def check(self, call): ...

    return {"name": "m", "type": "short"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, '"Word limit" ("max_words" in the file) is missing.'),
        ({"max_words": 0}, '"Word limit" is too small.'),
        ({"max_words": 3}, '"Word limit" is not valid: it must be even.'),
        ({"max_words": 2, "min_words": "x"}, '"Min Words" should be a whole number.'),
        ({"max_words": 2, "windows": [{"start_s": -1}]}, '"Start (s)" is too small.'),
        ({"max_words": 2, "windows": [{}]}, '"Start (s)" ("start_s" in the file) is missing.'),
        (
            {"max_words": 2, "windows": [{"start_s": 1, "start": 1}]},
            '"start" is not a setting here. Did you mean "start_s" ("Start (s)" in the form)?',
        ),
    ],
)
def test_a_plug_ins_fields_are_named_by_their_labels(project, plug_in_metric, fields, expected):
    path = project.file("m.json", "metric", **plug_in_metric, **fields)
    assert only_problem(path).message_with_fix.startswith(expected)


def test_a_plug_in_without_titles_gets_readable_ones(plug_in_metric):
    schema = generate_schema("metric")["$defs"]["ShortReplies"]
    assert schema["title"] == "Short replies"
    assert schema["properties"]["min_words"]["title"] == "Min Words"


def test_a_model_that_has_no_form_is_explained_by_key():
    with pytest.raises(ValidationError) as refusal:
        Window.model_validate({})
    [(place, message, _)] = explain_validation_error(refusal.value)
    assert (place, message) == (("start_s",), '"start_s" is missing.')


def test_an_inline_objects_problems_each_name_their_field_once(tmp_path):
    settings = {"model": "local/none", "timeout_s": 0}
    with pytest.raises(InvalidObjectError) as refusal:
        ConfigLoader().validate_inline(LanguageModel, settings, tmp_path / "a.json")
    assert refusal.value.causes == (
        'Model: There is no embedded model called "local/none" for this role. '
        '"Timeout (s)" is too small.'
    )


@pytest.mark.parametrize(("name", "mentions_plug_ins"), [("contain", False), ("zzz", True)])
def test_plug_ins_are_suggested_only_if_no_type_is_spelt_alike(project, name, mentions_plug_ins):
    problem = only_problem(project.file("m.json", "metric", **contains("a", type=name)))
    assert ("VOICELAB_PLUGINS" in problem.fix) == mentions_plug_ins
