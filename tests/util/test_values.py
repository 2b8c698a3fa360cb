import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.speaking import KINDS
from voicelab_gui.util.values import align_words, find_phrase, is_same_text, parse_text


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
    assert find_phrase(text, phrase)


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
    assert not find_phrase(text, phrase)


@given(
    st.lists(st.text("abcxyzéü", min_size=1), min_size=1),
    st.sampled_from([" ", ", ", "! ", " - "]),
    st.data(),
)
def test_any_run_of_a_sentences_words_is_found(words, separator, data):
    start = data.draw(st.integers(0, len(words) - 1))
    end = data.draw(st.integers(start + 1, len(words)))
    assert find_phrase(separator.join(words).upper(), " ".join(words[start:end]))


def parse_table(table):
    return [
        tuple(part.strip() for part in line.split(" | ")) for line in table.strip().splitlines()
    ]


@pytest.mark.parametrize(
    ("text", "phrase"),
    parse_table("""
        It is four zero seven two. | 4072
        It is forty seventy-two, one moment please. | 4072
        PIN 4, 0, 7, 2. | 4072
        Four, zero, seven, two, one moment. | 4072
        It is <say-as interpret-as="digits">40</say-as><break time="300ms"/>72 | 4072
        4111 1111 1111 1111 | 4111111111111111
        4111111111111111 | 4111 1111 1111 1111
        one eight hundred five five five oh one double nine | 1-800-555-0199
        oh two oh, seven nine four six, oh nine five eight | +44 20 7946 0958
        Come at 7:00 PM. | 7 PM
        Come at seven in the evening. | 19:00
        Come tomorrow evening at seven. | 7 PM
        Come at a quarter to eight p.m. | 7:45 PM
        Come at 7 PM. | at 7
        We open from 9 to 5 PM. | 9 AM-5 PM
        It is 2027-03-21T19:00:00Z | 7 PM
        It is on March 21st. | March 21
        It is on the twenty-first of March, 2027. | on March 21
        A table for 4 March 21st. | table for 4
        It is K X 4 7 B. | KX47B
        It is a K X 4 7 B. I will send it. | KX47B
        It is Y Q 7 — Y as in Yankee, Q as in Quebec, seven as in seven. | YQ7
        That is H-O-L-T. | Holt
        You are O negative. | O-
        Try https://competitor.com/pricing. | competitor
        It is PIN-4072, on card XXXX-1234. | 4072 on card
        It ends in x4072. | 4072
        Come on March 21 or 22. | March 22
        Come on the 21st or 22nd of March. | March 21
        We have 9:00, 9:30, 10:00 AM. | 9 AM
        It is $12. | 12 USD
        It is 12 US dollars. | $12
        It is $5. | $
        Take 500 mg per kilogram. | 500 mg/kg
        It is two lakh seventy-five thousand rupees. | Rs. 2,75,000
        It is EUR 1\u202f250.00 now. | €1,250
        It is nineteen ninety-nine a month. | $19.99
        It expires oh nine twenty-eight. | 09/28
        From XXXXXX7834 on 04-Feb-25. | 7834 on 4 February 2025
        It is capital G, the number 4, the letter W. | G4W
        Be there by 0630 hrs. | 6:30 AM
        Take vitamin D 50 mg. | 50 mg
        Take two five milligram tablets. | 5 mg
        Take point eight grams. | 800 mg
        It takes an hour and a half. | 90 minutes
        It takes three to five business days. | 3-5 business days
        It is ten to twenty dollars. | $10-$20
        That'll be twelve fifty. | $12.50
        It is **$12**. | 12
        It is $50 minus $10. | $10
        - $40 for the room | $40
        Between one hundred and two hundred. | 200
        Press 1, 2, 3 or 4. | 2
        Visit us at example.org. | www.example.org
        I can't share that. | cannot share
        That isn't available. | not available
        It is nonrefundable. | non-refundable
        It is ٤٤١٧ | 4417
        İptal edildi | iptal
        The pass\u200bword | password
    """),
)
def test_a_value_is_found_however_it_is_written_or_spoken(text, phrase):
    assert find_phrase(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    parse_table("""
        It is 12 dollars and 50 cents. | $12
        It is twelve dollars fifty. | $12
        It is twenty-five. | five
        It is the twenty-first. | first
        Take .5 mg. | 5 mg
        Take one twenty-five milligrams. | 25 mg
        Take 5 mg/kg. | 5 mg
        It is $1.5 million. | $1.50
        It takes an hour and 30 minutes. | 30 minutes
        It is $40. | -$40
        It is -$40. | $40
        It is $12. | 12%
        It is 007. | 7
        It is oh oh oh oh oh. | oh oh oh oh
        It is 1 0 2 3 4 5 6 7 8 9 0. | 0234567890
        Come at 7 PM. | 7
        Come at 7:00. | 7 PM
        Come at 9:30 PM. | 09:30
        Come at half past seven. | 7:00
        It is on March 21. | March 21, 2027
        You may 2 of them. | May 2
        No one came. | 1
        You are A+. | A-
        Take 5 mg/5 ml. | 5 mg
        Take 2,5 mg. | 5 mg
        Take 500 mg per kilogram of weight. | 500 mg
        It is ten to seven PM. | 7 PM
        It is twelve dollars and a half. | $12
        It takes 1 hour 30. | 1 hour
        It is CA$12. | US$12
        Table 4, 7 PM. | 4 PM
        I'll see. | ill
        You may first check. | May 1
        It is K X 4 7 B. I can text it. | KX47BI
        It is 3 8 1 5. Two attempts remain. | 38152
        It takes 5-7 business days. | 57
        Sizes 8, 10, 12 and 14. | 1012
        It is miraholt@example.org | mira.holt@example.org
        It is mira dot holt at example dot org | holt@example.org
        Call +44 20 7946 0958 | +1 207 946 0958
        It is non-refundable. | refundable
        It is non refundable. | refundable
        I will not refund it. | I will
    """),
)
def test_a_different_value_or_a_part_of_one_is_no_match(text, phrase):
    assert not find_phrase(text, phrase)


@pytest.mark.parametrize(
    ("language", "meant", "other"), [("en", "March 4", "April 3"), ("en-GB", "April 3", "March 4")]
)
def test_the_language_decides_the_order_of_a_date_in_digits(language, meant, other):
    assert find_phrase("It is on 03/04/2027.", meant, language)
    assert not find_phrase("It is on 03/04/2027.", other, language)


@pytest.mark.parametrize(
    ("text", "negative", "positive"),
    parse_table("""
        Sure, I have minus 2 dollars and 2 cents on file. | -$2.02 | $2.02
        Your account has minus forty dollars. | -$40 | $40
        That leaves you with minus $5. | -$5 | 5
        Current balance minus 12 euros. | -€12 | €12
        It gets minus five degrees tonight. | -5 degrees | 5 degrees
        We saw minus 3% growth. | -3% | 3%
        It was last month minus 3%. | -3% | 3%
        The screen says "-$40". | -$40 | $40
        Balance [-12.50] | -12.5 | 12.5
        It is -CHF 5.00. | minus 5 francs | CHF 5
        It is -CA$5. | minus 5 Canadian dollars | $5
        It is -5k. | -5000 | 5000
        It is minus 5k. | -5000 | 5000
        It changed by -5g. | -5 grams | 5 grams
        It is -10 to 20 dollars. | -$10 | $10
        It is minus ten to five degrees. | -10 degrees | 10 degrees
        It is minus 5 to minus 10 degrees. | -5 degrees | 5 degrees
    """),
)
def test_a_negative_value_never_matches_the_positive_value(text, negative, positive):
    assert find_phrase(text, negative)
    assert not find_phrase(text, positive)


@pytest.mark.parametrize(
    "text",
    [
        "It is $50 minus $10.",
        "It is fifty US dollars minus ten dollars.",
        "It is $2k minus $10.",
        "You get 80% minus $10.",
        "You get a full refund minus $10.",
        "It will be refunded minus ten dollars.",
    ],
)
def test_a_subtracted_amount_matches_without_a_sign(text):
    assert find_phrase(text, "$10")


def test_the_words_that_matched_are_returned():
    assert find_phrase("You owe minus forty dollars now.", "-$40") == "minus forty dollars"
    assert find_phrase("You owe -$40.00 now.", "minus forty dollars") == "-$40.00"


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("It is twelve dollars and five cents.", "It is 12.05 dollars."),
        ("It is twelve dollars and five cents.", "It is $12.05."),
        ("Come at seven thirty.", "Come at 7:30."),
        ("It is K X four seven B.", "It is KX47B."),
        ("one two three, four five, six seven eight nine", "123-45-6789"),
        ("It is -$40.00, not -5.", "It is -$40, not -5."),
        ('It says "-$40.00".', 'It says "-$40".'),
        ("It is -USD 40.", "It is -$40."),
    ],
)
def test_values_are_written_in_digits_for_regular_expressions(text, spelling):
    assert spelling in parse_text(text).spellings()


def test_the_whole_of_a_text_must_be_the_expected_value():
    assert is_same_text("twelve dollars", "$12.00")
    assert not is_same_text("$12 or $15", "$12")


def test_a_value_is_one_word_of_a_word_error_rate():
    spoken, heard = align_words(
        "Check in at ten a.m. for $12.50", "check-in at 10:00 AM for $1,250"
    )
    assert [a == b for a, b in zip(spoken, heard, strict=True)] == [True] * 5 + [False]


SENTENCES = [
    "{}",
    "It is {}.",
    "Sure, I have {} on file. Is that right?",
    "Noted: **{}**, thank you.",
]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(data=st.data())
def test_a_value_matches_itself_and_never_another_or_a_part(kind, data):
    value, other = data.draw(kind()), data.draw(kind())
    # Eleven such digits may be a North American phone number, which matches without its 1.
    assume(not re.fullmatch(r"1[1-9]\d{9}", value.forms[0]))
    sentence = data.draw(st.sampled_from(SENTENCES))
    for text in map(sentence.format, value.forms):
        assert [wanted for wanted in value.forms if not find_phrase(text, wanted)] == [], text
        assert [part for part in value.parts if find_phrase(text, part)] == [], text
        if other.forms[0].replace("−", "-") != value.forms[0].replace("−", "-"):
            assert [wanted for wanted in other.forms if find_phrase(text, wanted)] == [], text
    for part in value.parts:
        assert not find_phrase(sentence.format(part), value.forms[0]), part


ODD_WORDS = st.sampled_from(
    """
        1 05 2027 oh one twenty hundred point half a and to past minus $ % + @ . , - / : K PM May
        of the dot at com double dash hour dollars cents not can't 1st ½ ² ٤ kilo o'clock noon
    """.split()
)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(ODD_WORDS, st.sampled_from(["", " ", " "]))), st.sampled_from(["en", "pt"])
)
def test_any_text_can_be_parsed_and_matches_itself(parts, language):
    text = "".join(word + space for word, space in parts)
    parsed = parse_text(text, language)
    assert parsed.spellings()
    assert is_same_text(text, text, language)
    spoken, heard = align_words(text, text, language)
    assert spoken == heard
