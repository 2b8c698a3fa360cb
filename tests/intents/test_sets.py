import json
import re

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.project import ROOT
from voicelab_gui.core.errors import FileError
from voicelab_gui.intents.classifiers.loading import CLASSIFIER_TYPES
from voicelab_gui.intents.noise import NoiseSettings, augment_set
from voicelab_gui.intents.schemas import build_intent_schemas
from voicelab_gui.intents.set_files import IntentSetFile, load_set, save_set
from voicelab_gui.intents.sets import IntentSet

AWKWARD = ["no", "yes", "007", "12:30", "true", "null", "12.50", "2026-01-01", "~"]


def texts(test_set):
    return [utterance.text for utterance in test_set.utterances]


def set_of(*utterances):
    return IntentSet(id="s", expected_intent="x", utterances=utterances)


def test_awkward_utterances_stay_text(project):
    lines = "".join(f"  - text: {text}\n" for text in AWKWARD)
    typed = project.write("a.yaml", f"id: 007\nexpected_intent: no\nutterances:\n{lines}")
    table = project.write("a.csv", "text,intent\n" + "".join(f"{text},no\n" for text in AWKWARD))
    for path in (typed, table):
        assert (texts(load_set(path)), load_set(path).intents()) == (AWKWARD, ["no"])
    save_set(saved := project.folder / "b.yaml", load_set(typed))
    # The Memoriant tool reads test sets with PyYAML.
    assert [row["text"] for row in yaml.safe_load(saved.read_bytes())["utterances"]] == AWKWARD


@settings(max_examples=40)
@given(
    st.lists(
        st.text(st.characters(exclude_categories=("C", "Z")) | st.just(" "), min_size=1)
        .map(str.strip)
        .filter(bool),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from((".yaml", ".json")),
)
def test_any_text_survives_saving_and_loading(tmp_path_factory, utterances, suffix):
    save_set(path := tmp_path_factory.mktemp("set") / f"a{suffix}", set_of(*utterances))
    assert texts(load_set(path)) == utterances


@pytest.mark.parametrize(
    "text",
    [
        "text,intent\nhi,a\nyo,a\n",
        "\ufeffOur phrases\r\n\r\nLabel;Utterance\r\na;hi\r\n;\r\na;yo\r\n",
        "hi\ta\nyo\ta\n",
    ],
)
def test_a_table_is_read_whatever_its_separator_and_header(project, text):
    test_set = load_set(project.write("a.csv", text))
    assert (texts(test_set), test_set.intents()) == (["hi", "yo"], ["a"])


def test_a_problem_says_where_it_is(project):
    with pytest.raises(FileError, match="not clear which columns"):
        load_set(project.write("a.csv", "frase,sentido\nhi,a\n"))
    with pytest.raises(
        FileError, match=r"a.yaml:4: error: /utterances/1: This utterance has no intent"
    ):
        load_set(
            project.write("a.yaml", "id: a\nutterances:\n- {text: a, expected_label: b}\n- text: c")
        )


def one_utterance(project, **keys):
    return project.write(
        "a.json", {"expected_intent": "usual", "utterances": [{"text": "hi", **keys}]}
    )


@pytest.mark.parametrize("key", ["intent", "Label", "expected", "Expected Intent"])
def test_an_utterances_own_label_is_read_under_its_usual_names(project, key):
    assert load_set(one_utterance(project, **{key: "own"})).intents() == ["own"]


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"expected_intnet": "own"}, 'Did you mean "expected_intent"'),
        ({"expectedIntent": "own"}, 'Did you mean "expected_intent"'),
        ({"intnet": "own"}, 'rename it to "expected_intent"'),
        ({"gold": "own"}, 'rename it to "expected_intent"'),
        ({"intent": "own", "label": "other"}, 'rename it to "expected_intent"'),
        ({"expected_intent": "own", "expected_label": "other"}, "differ"),
        ({"tgas": ["noisy"]}, 'Did you mean "tags"'),
        ({"Text": "bye"}, "given twice"),
    ],
)
def test_a_key_that_could_change_a_result_is_refused(project, keys, advice):
    with pytest.raises(FileError, match=advice):
        load_set(one_utterance(project, **keys))


def test_any_other_unread_key_or_column_is_one_warning(project):
    table = project.write("a.csv", "text,intent,speaker\n" + "hi,a,Zoë\n" * 30)
    for path in (table, one_utterance(project, speaker="Zoë")):
        [problem] = IntentSetFile(path).problems()
        assert (problem.severity, '"speaker"' in problem.message) == ("warning", True)


def test_saving_keeps_comments_and_what_it_does_not_know(project):
    text = "# ours\ntest_set_id: a\nexpected_label: b\nowner: Zoë\n"
    text += "utterances:\n  - id: u1\n    text: hi  # short\n"
    test_set = load_set(path := project.write("a.yaml", text))
    test_set.utterances[0].text = "hello"
    save_set(path, test_set)
    assert path.read_text("utf-8") == text.replace("hi ", "hello ")


def test_the_schemas_are_current():
    for name, schema in build_intent_schemas().items():
        assert json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes()) == schema


@pytest.mark.parametrize(
    ("id_key", "label_key"), [("test_set_id", "expected_label"), ("id", "expected_intent")]
)
def test_both_memoriant_formats_fit_the_schema_and_keep_their_keys(project, id_key, label_key):
    utterance = {"id": "u1", "text": "When do you shut?", "metadata": {"condition": "noisy"}}
    data = {id_key: "hours", label_key: "opening_hours", "utterances": [utterance]}
    jsonschema.validate(data, build_intent_schemas()["intents"])
    test_set = load_set(project.write("a.json", data))
    assert (test_set.name, test_set.intents()) == ("hours", ["opening_hours"])
    assert test_set.utterances[0].all_tags == ["noisy"]
    save_set(path := project.folder / "b.json", test_set)
    assert json.loads(path.read_bytes()) == data


def test_a_data_set_of_pairs_has_one_split_for_tests_and_one_for_examples(project):
    splits = {"train": [["Hi", "greet"]], "test": [["Yo", "greet"]], "oos_test": [["Eh", "oos"]]}
    path = project.write("a.json", splits)
    assert texts(load_set(path)) == ["Yo", "Eh"]
    assert texts(load_set(path, for_examples=True)) == ["Hi"]


@pytest.mark.parametrize("model", [IntentSet, NoiseSettings, *CLASSIFIER_TYPES.values()])
def test_no_title_in_a_form_is_a_class_name(model):
    schema = model.model_json_schema()
    # The form for a language model is shared with suites, and takes its title from its field.
    nested = [part for name, part in schema.get("$defs", {}).items() if name != "LanguageModel"]
    for part in (schema, *nested):
        assert not re.fullmatch(r"([A-Z][a-z]+){2,}", part.get("title", ""))


def test_real_memoriant_sets_fit_the_schema(shared):
    for path in (*shared.glob("data/nlu/tool/*"), *shared.glob("data/nlu/skill/*.yaml")):
        jsonschema.validate(yaml.safe_load(path.read_bytes()), build_intent_schemas()["intents"])


@given(
    st.lists(st.text("ab {}?é", min_size=1).filter(str.strip), min_size=1, max_size=3),
    st.integers(0, 9),
)
def test_variants_depend_only_on_the_seed_and_their_source(utterances, seed):
    noise = NoiseSettings(seed=seed, phrasing_variants=3, disfluency="heavy", delivery=True)
    augmented, alone = (
        augment_set(set_of(*sources), noise) for sources in (utterances, utterances[:1])
    )
    assert augmented.utterances[: len(alone.utterances)] == alone.utterances
    assert {variant.source_id for variant in augmented.utterances} == set(set_of(*utterances).ids())
    assert not list(augmented.review())
    assert texts(augment_set(augmented, noise)) == texts(augmented)


def test_each_kind_of_noise_changes_the_text():
    source = set_of("I would like to check the balance of my savings account")
    augmented = augment_set(source, NoiseSettings(background="high", phrasing_variants=3))
    by_tag = {tag: variant.text for variant in augmented.utterances for tag in variant.tags}
    assert by_tag["dropped"].count("[") == 4
    assert by_tag["short"] == "check balance savings account"
    assert all(
        len(by_tag[kind]) > len(by_tag["clean"])
        for kind in ("filler", "repeat", "false-start", "long", "indirect")
    )
    assert by_tag["substituted"] != by_tag["clean"]
    assert texts(augmented) != texts(
        augment_set(source, NoiseSettings(background="high", phrasing_variants=3, seed=1))
    )


@pytest.mark.parametrize("language", ["en", "es", "pt"])
def test_as_many_phrasings_are_generated_as_were_asked_for(language):
    noise = NoiseSettings(
        background="none", disfluency="none", phrasing_variants=7, language=language
    )
    assert len(augment_set(set_of("Send a card?"), noise).utterances) == 8


def test_a_number_can_be_misheard_and_can_be_a_label(project):
    augmented = augment_set(set_of("4417"), NoiseSettings(disfluency="none", phrasing_variants=0))
    assert list(map(len, texts(augmented))) == [4, 3]
    assert load_set(project.write("s.json", [{"text": "hi", "label": 0}])).intents() == ["0"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "row", ["x" * 10_001 + ",greet", "a,b,c", '"open,greet'], ids=lambda row: row[:5]
)
def test_a_tables_problem_is_on_the_line_where_its_row_begins(project, ending, row):
    lines = ["My set", "", "text,intent", '"two', 'lines",greet', "", ",", row, "hi,greet"]
    (path := project.folder / "a.csv").write_bytes(ending.join(lines).encode())
    with pytest.raises(FileError) as raised:
        load_set(path)
    assert [problem.line for problem in raised.value.problems] == [8]
