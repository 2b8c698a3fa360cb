import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicelab_gui.core.words import says


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("That is $12.", "$12"),
        ("That is $12.00, thanks", "$12"),
        ("That is 12 dollars", "$12"),
        ("That is $12", "12 dollars"),
        ("We take 12 dollars", "dollars"),
        ("It is 1,200 miles", "1200"),
        ("READY, at three!", "ready at three"),
        ("Ready at 3 p.m.", "3 pm"),
        ("Send an e-mail", "email"),
        ("I can’t do that", "can't"),
        ("Dana's refill", "Dana"),
        ("Obrigado, São Paulo", "SÃO PAULO"),
        ("明日は東京へ行きます", "東京"),
        ("आपका स्वागत है", "स्वागत"),
    ],
)
def test_case_and_punctuation_do_not_matter(text, phrase):
    assert says(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("That is $120", "$12"),
        ("That is $12.50", "$12"),
        ("That is $1.2", "$12"),
        ("That is €12", "$12"),
        ("Ready at 12", "$12"),
        ("It is unconfirmed", "confirmed"),
        ("I can't refund that", "I can"),
        ("There is no table", "notable"),
        ("Anything", "..."),
    ],
)
def test_part_of_a_word_or_number_is_no_match(text, phrase):
    assert not says(text, phrase)


@given(
    st.lists(st.text("abcxyzéü", min_size=1), min_size=1),
    st.sampled_from([" ", ", ", "! ", " - "]),
    st.data(),
)
def test_any_run_of_a_sentences_words_is_found(words, separator, data):
    start = data.draw(st.integers(0, len(words) - 1))
    end = data.draw(st.integers(start + 1, len(words)))
    assert says(separator.join(words).upper(), " ".join(words[start:end]))
