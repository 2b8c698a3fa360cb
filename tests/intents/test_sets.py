import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.project import ROOT
from voicelab_gui.core.errors import FileError
from voicelab_gui.intents.noise import NoiseSettings, augment_set
from voicelab_gui.intents.schemas import build_intent_schemas
from voicelab_gui.intents.set_files import IntentSetFile, load_set, save_set
from voicelab_gui.intents.sets import IntentSet

AWKWARD = ["no", "yes", "007", "12:30", "true", "null", "12.50", "2026-01-01", "~"]


def texts(test_set):
    return [each.text for each in test_set.utterances]


def set_of(*said):
    return IntentSet(id="s", expected_intent="x", utterances=said)


def test_awkward_utterances_stay_text(project):
    lines = "".join(f"  - text: {each}\n" for each in AWKWARD)
    typed = project.write("a.yaml", f"id: 007\nexpected_intent: no\nutterances:\n{lines}")
    table = project.write("a.csv", "text,intent\n" + "".join(f"{each},no\n" for each in AWKWARD))
    for path in (typed, table):
        assert (texts(load_set(path)), load_set(path).intents()) == (AWKWARD, ["no"])
    save_set(saved := project.folder / "b.yaml", load_set(typed))
    # The original tool reads with PyYAML.
    assert [each["text"] for each in yaml.safe_load(saved.read_bytes())["utterances"]] == AWKWARD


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
def test_any_text_comes_back(tmp_path_factory, said, suffix):
    save_set(path := tmp_path_factory.mktemp("set") / f"a{suffix}", set_of(*said))
    assert texts(load_set(path)) == said


@pytest.mark.parametrize(
    "text",
    [
        "text,intent\nhi,a\nyo,a\n",
        "\ufeffOur phrases\r\n\r\nLabel;Utterance\r\na;hi\r\n;\r\na;yo\r\n",
        "hi\ta\nyo\ta\n",
    ],
)
def test_a_table_as_people_save_it(project, text):
    found = load_set(project.write("a.csv", text))
    assert (texts(found), found.intents()) == (["hi", "yo"], ["a"])


def test_faults_have_a_place(project):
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
        ({"intnet": "own"}, 'call it "expected_intent"'),
        ({"gold": "own"}, 'call it "expected_intent"'),
        ({"intent": "own", "label": "other"}, 'call it "expected_intent"'),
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
    found = load_set(path := project.write("a.yaml", text))
    found.utterances[0].text = "hello"
    save_set(path, found)
    assert path.read_text("utf-8") == text.replace("hi ", "hello ")


def test_the_schemas_are_current_and_take_the_real_files(shared):
    for name, schema in build_intent_schemas().items():
        assert json.loads((ROOT / f"schemas/{name}.schema.json").read_bytes()) == schema
    for path in (*shared.glob("data/nlu/tool/*"), *shared.glob("data/nlu/skill/*.yaml")):
        jsonschema.validate(yaml.safe_load(path.read_bytes()), build_intent_schemas()["intents"])


@given(
    st.lists(st.text("ab {}?é", min_size=1).filter(str.strip), min_size=1, max_size=3),
    st.integers(0, 9),
)
def test_variants_hang_on_the_seed_and_their_own_source(said, seed):
    noise = NoiseSettings(seed=seed, phrasing_variants=3, disfluency="heavy", delivery=True)
    made, alone = (augment_set(set_of(*each), noise) for each in (said, said[:1]))
    assert made.utterances[: len(alone.utterances)] == alone.utterances
    assert {each.source_id for each in made.utterances} == set(set_of(*said).ids())
    assert not list(made.review())
    assert texts(augment_set(made, noise)) == texts(made)


def test_each_kind_of_noise():
    source = set_of("I would like to check the balance of my savings account")
    made = augment_set(source, NoiseSettings(background="high", phrasing_variants=3))
    by_tag = {tag: each.text for each in made.utterances for tag in each.tags}
    assert by_tag["dropped"].count("[") == 4
    assert by_tag["short"] == "check balance savings account"
    assert all(
        len(by_tag[way]) > len(by_tag["clean"])
        for way in ("filler", "repeat", "false-start", "long", "indirect")
    )
    assert by_tag["substituted"] != by_tag["clean"]
    assert texts(made) != texts(
        augment_set(source, NoiseSettings(background="high", phrasing_variants=3, seed=1))
    )


@pytest.mark.parametrize("language", ["en", "es", "pt"])
def test_as_many_phrasings_as_were_asked_for(language):
    noise = NoiseSettings(
        background="none", disfluency="none", phrasing_variants=7, language=language
    )
    assert len(augment_set(set_of("Send a card?"), noise).utterances) == 8


def test_a_number_can_be_misheard_and_can_be_a_label(project):
    made = augment_set(set_of("4417"), NoiseSettings(disfluency="none", phrasing_variants=0))
    assert list(map(len, texts(made))) == [4, 3]
    assert load_set(project.write("s.json", [{"text": "hi", "label": 0}])).intents() == ["0"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "row", ["x" * 10_001 + ",greet", "a,b,c", '"open,greet'], ids=lambda row: row[:5]
)
def test_a_tables_fault_is_on_the_line_where_its_row_begins(project, ending, row):
    lines = ["My set", "", "text,intent", '"two', 'lines",greet', "", ",", row, "hi,greet"]
    (path := project.folder / "a.csv").write_bytes(ending.join(lines).encode())
    with pytest.raises(FileError) as refusal:
        load_set(path)
    assert [problem.line for problem in refusal.value.problems] == [8]
