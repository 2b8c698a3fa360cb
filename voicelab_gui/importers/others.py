"""Says what a file is when no importer takes it, and what to do with it instead."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from voicelab_gui.config.header import KINDS, kind_of
from voicelab_gui.importers.reading import opening_of
from voicelab_gui.importers.shapes import keys_of, some_record_has

READABLE = (
    "Voice Lab imports the files of voice-lab, Fine Voicing and EVA, PersonaHub and TinyTroupe "
    "personas, tool definitions, and transcripts of OpenAI chat messages."
)


class Other(NamedTuple):
    what: str
    fix: str


_AS_IT_IS = "It needs no importing: give it to voicelab run, or open it under Intents."
_DATASET = "Import its dataset, data/DOMAIN_dataset.json."
_RERUN = "Import the dataset, and run its calls here."
_SHOW = "Its run needs no importing: give the run's folder to voicelab show."

NATIVE = Other("a Voice Lab file already", "Use it as it is.")
PROSE = Other("plain text, not JSON or YAML", "If it is a prompt, paste it into an agent.")
EVA_RUN = Other("part of a run of EVA", _SHOW)
_LOG = Other("a log of a call, such as a run of EVA holds", _SHOW)
_INTENTS = Other("an intent test set", _AS_IT_IS)
_LABELLED = Other("a set of phrases labelled by intent", _AS_IT_IS)
_LABELS = Other("a list of names, such as intent labels, with no tests in it", READABLE)
_INTENT_RESULTS = Other(
    "a report or log of intent tests", "voicelab intents evidence --log opens a log."
)
_TIMINGS = Other("a record of who spoke when in a recording", "Give it to analyze as --rttm.")
_JUDGE_SET = Other("a labelled set for checking EVA's judges", "Give it to voicelab measure-judge.")
_AUDIO = Other("a recording", "Give it to voicelab analyze, or open it under Recordings.")
_HOSTED_AGENT = Other(
    "the definition of a Retell or Vapi agent", "Paste its prompt into Draft a suite."
)
_TABLE = Other("a table", 'To make a case of each row, name it as a scenario\'s "variables".')

# Each with how many of its keys a file must have.
_BY_KEYS: list[tuple[int, str, Other]] = [
    (1, "utterances expected_label expected_intent", _INTENTS),
    (2, "test_set_id summary total ambiguous", _INTENT_RESULTS),
    (1, "oos_test oos_train oos_val", _LABELLED),
    (
        1,
        "_current_date reservations journeys session",
        Other("one EVA record's database", _DATASET),
    ),
    (2, "translatable base translations", Other("EVA's other names for one thing", _DATASET)),
    (1, "expected_rating conv_turns user_tts intended_turns", _JUDGE_SET),
    (2, "conversation_trace user_goal user_persona", Other("EVA's demonstration call", _RERUN)),
    (1, "run_id record_id total_records llm_prompts latencies transcribed_user_turns", EVA_RUN),
    (3, "timestamp sequence type data event_type role content processor", _LOG),
    (2, "id history", Other("a set of event histories from EVA's own tests", _DATASET)),
    (
        2,
        "audio channels caller_onset_sec",
        Other("the label of a recording", "Give the recording to voicelab analyze."),
    ),
    (
        1,
        "general_prompt retell_llm_data start_node_id conversation_flow_id",
        _HOSTED_AGENT,
    ),
    (
        2,
        "user_prompt dynamic_variables tool_mocks",
        Other("a set of Retell's test cases", READABLE),
    ),
    (3, "id name members", _HOSTED_AGENT),
    (1, "diarization exclusive_diarization overlaps audio_file", _TIMINGS),
    (1, "requests", Other("a list of captured requests, with no tests in it", READABLE)),
    (
        2,
        "persona agent tested_components system_prompt",
        Other("a voice-lab scenario with no name", 'Write the file as {"NAME": scenario}.'),
    ),
    (
        2,
        "version name",
        Other('not a shape that is imported, and has no "kind" to be Voice Lab\'s', READABLE),
    ),
]
_BY_TEXT: list[tuple[str, Other]] = [
    (r"\A(RIFF|ID3|OggS|fLaC)", _AUDIO),
    (r"\$\{instructions\}", Other("a Fine Voicing prompt", "Import the config.json naming it.")),
    (r"\A=== Robustness|\Atimestamp\Wtest_set_id", _INTENT_RESULTS),
    (r"\ASPEAKER \S+ \d|\A\S+ \d+ \S+ \d+\.\d+ \d+\.\d+ ", _TIMINGS),
    (r"\A(record_id\Wcompleted|prompt\Wresponse\Wprompt_tokens)", EVA_RUN),
    (r"\A\W?(text|utterance)\W+(category|intent|label)\b", _LABELLED),
]
_TELLS_LITTLE = ("", ".txt", ".md", ".log", ".prompt", ".csv", ".tsv")
_BY_SUFFIX = {
    **dict.fromkeys((".wav", ".mp3", ".flac", ".ogg", ".m4a"), _AUDIO),
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), _TABLE),
    **dict.fromkeys((".rttm", ".stm"), _TIMINGS),
    **dict.fromkeys((".zip", ".gz", ".tgz"), Other("an archive", "Unpack it, and import that.")),
}


def other_data(data: Any) -> Other:
    if kind_of(data) in (*KINDS, "run"):
        return NATIVE
    for least, keys, other in _BY_KEYS:
        if some_record_has(data, least, *keys.split()):
            return other
    values = list(data.values()) if isinstance(data, dict) else data
    if not isinstance(values, list) or not values:
        return Other("empty, or a single value", READABLE)
    if some_record_has(values, 2, "speakers", "overlaps", "pauses"):
        return _TIMINGS
    if "en" in keys_of(data) and all(isinstance(value, str) for value in values):
        return Other("EVA's greetings, which come with an agent", "Import an agent beside it.")
    if isinstance(data, list) and _is_words(data):
        return _LABELS
    if all(map(_is_words, values)):
        return _LABELS if isinstance(data, dict) else _LABELLED
    if all(isinstance(rows, list) and rows and _is_words(rows[0]) for rows in values):
        return _LABELLED
    return Other("not a shape that Voice Lab imports", READABLE)


def other_file(path: Path) -> Other:
    """For a file that is not JSON or YAML."""
    opening = opening_of(path) if path.suffix.lower() in _TELLS_LITTLE else ""
    by_text = next((other for pattern, other in _BY_TEXT if re.search(pattern, opening)), None)
    return by_text or _BY_SUFFIX.get(path.suffix.lower(), PROSE)


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
