"""Says what a file is when no importer takes it, and what to do with it instead."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from voicelab_gui.config.parsing.header import DOCUMENT_KINDS, get_document_kind
from voicelab_gui.importers.common.files import read_file_start
from voicelab_gui.importers.common.models import any_record_has_keys, get_normalised_keys

SUPPORTED_FORMATS_HINT = (
    "Voice Lab imports the files of voice-lab, Fine Voicing and EVA, PersonaHub and TinyTroupe "
    "personas, tool definitions, and transcripts of OpenAI chat messages."
)


class UnsupportedFile(NamedTuple):
    description: str
    fix: str


_AS_IT_IS = "It needs no importing: give it to voicelab run, or open it under Intents."
_DATASET = "Import its dataset, data/DOMAIN_dataset.json."
_RERUN = "Import the dataset, and run its calls here."
_SHOW = "Its run needs no importing: give the run's folder to voicelab show."

NATIVE_FILE = UnsupportedFile("a Voice Lab file already", "Use it as it is.")
PLAIN_TEXT_FILE = UnsupportedFile(
    "plain text, not JSON or YAML", "If it is a prompt, paste it into an agent."
)
EVA_RUN_FILE = UnsupportedFile("part of a run of EVA", _SHOW)
_LOG = UnsupportedFile("a log of a call, such as a run of EVA holds", _SHOW)
_INTENTS = UnsupportedFile("an intent test set", _AS_IT_IS)
_LABELLED = UnsupportedFile("a set of phrases labelled by intent", _AS_IT_IS)
_LABELS = UnsupportedFile(
    "a list of names, such as intent labels, with no tests in it", SUPPORTED_FORMATS_HINT
)
_INTENT_RESULTS = UnsupportedFile(
    "a report or log of intent tests", "voicelab intents evidence --log opens a log."
)
_TIMINGS = UnsupportedFile(
    "a record of who spoke when in a recording", "Give it to analyze as --rttm."
)
_JUDGE_SET = UnsupportedFile(
    "a labelled set for checking EVA's judges", "Give it to voicelab measure-judge."
)
_AUDIO = UnsupportedFile("a recording", "Give it to voicelab analyze, or open it under Recordings.")
_HOSTED_AGENT = UnsupportedFile(
    "the definition of a Retell or Vapi agent", "Paste its prompt into Draft a suite."
)
_TABLE = UnsupportedFile(
    "a table", 'To make a case of each row, name it as a scenario\'s "variables".'
)

# Each with how many of its keys a file must have.
_BY_KEYS: list[tuple[int, str, UnsupportedFile]] = [
    (1, "utterances expected_label expected_intent", _INTENTS),
    (2, "test_set_id summary total ambiguous", _INTENT_RESULTS),
    (1, "oos_test oos_train oos_val", _LABELLED),
    (
        1,
        "_current_date reservations journeys session",
        UnsupportedFile("one EVA record's database", _DATASET),
    ),
    (
        2,
        "translatable base translations",
        UnsupportedFile("EVA's other names for one thing", _DATASET),
    ),
    (1, "expected_rating conv_turns user_tts intended_turns", _JUDGE_SET),
    (
        2,
        "conversation_trace user_goal user_persona",
        UnsupportedFile("EVA's demonstration call", _RERUN),
    ),
    (
        1,
        "run_id record_id total_records llm_prompts latencies transcribed_user_turns",
        EVA_RUN_FILE,
    ),
    (3, "timestamp sequence type data event_type role content processor", _LOG),
    (2, "id history", UnsupportedFile("a set of event histories from EVA's own tests", _DATASET)),
    (
        2,
        "audio channels caller_onset_sec",
        UnsupportedFile("the label of a recording", "Give the recording to voicelab analyze."),
    ),
    (
        1,
        "general_prompt retell_llm_data start_node_id conversation_flow_id",
        _HOSTED_AGENT,
    ),
    (
        2,
        "user_prompt dynamic_variables tool_mocks",
        UnsupportedFile("a set of Retell's test cases", SUPPORTED_FORMATS_HINT),
    ),
    (3, "id name members", _HOSTED_AGENT),
    (1, "diarization exclusive_diarization overlaps audio_file", _TIMINGS),
    (
        1,
        "requests",
        UnsupportedFile("a list of captured requests, with no tests in it", SUPPORTED_FORMATS_HINT),
    ),
    (
        2,
        "persona agent tested_components system_prompt",
        UnsupportedFile(
            "a voice-lab scenario with no name", 'Write the file as {"NAME": scenario}.'
        ),
    ),
    (
        2,
        "version name",
        UnsupportedFile(
            'not a shape that is imported, and has no "kind" to be Voice Lab\'s',
            SUPPORTED_FORMATS_HINT,
        ),
    ),
]
_BY_TEXT: list[tuple[str, UnsupportedFile]] = [
    (r"\A(RIFF|ID3|OggS|fLaC)", _AUDIO),
    (
        r"\$\{instructions\}",
        UnsupportedFile("a Fine Voicing prompt", "Import the config.json naming it."),
    ),
    (r"\A=== Robustness|\Atimestamp\Wtest_set_id", _INTENT_RESULTS),
    (r"\ASPEAKER \S+ \d|\A\S+ \d+ \S+ \d+\.\d+ \d+\.\d+ ", _TIMINGS),
    (r"\A(record_id\Wcompleted|prompt\Wresponse\Wprompt_tokens)", EVA_RUN_FILE),
    (r"\A\W?(text|utterance)\W+(category|intent|label)\b", _LABELLED),
]
_TELLS_LITTLE = ("", ".txt", ".md", ".log", ".prompt", ".csv", ".tsv")
_BY_SUFFIX = {
    **dict.fromkeys((".wav", ".mp3", ".flac", ".ogg", ".m4a"), _AUDIO),
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), _TABLE),
    **dict.fromkeys((".rttm", ".stm"), _TIMINGS),
    **dict.fromkeys(
        (".zip", ".gz", ".tgz"), UnsupportedFile("an archive", "Unpack it, and import that.")
    ),
}


def identify_unsupported_data(data: Any) -> UnsupportedFile:
    if get_document_kind(data) in (*DOCUMENT_KINDS, "run"):
        return NATIVE_FILE
    for least, keys, other in _BY_KEYS:
        if any_record_has_keys(data, least, *keys.split()):
            return other
    values = list(data.values()) if isinstance(data, dict) else data
    if not isinstance(values, list) or not values:
        return UnsupportedFile("empty, or a single value", SUPPORTED_FORMATS_HINT)
    if any_record_has_keys(values, 2, "speakers", "overlaps", "pauses"):
        return _TIMINGS
    if "en" in get_normalised_keys(data) and all(isinstance(value, str) for value in values):
        return UnsupportedFile(
            "EVA's greetings, which come with an agent", "Import an agent beside it."
        )
    if isinstance(data, list) and _is_words(data):
        return _LABELS
    if all(map(_is_words, values)):
        return _LABELS if isinstance(data, dict) else _LABELLED
    if all(isinstance(rows, list) and rows and _is_words(rows[0]) for rows in values):
        return _LABELLED
    return UnsupportedFile("not a shape that Voice Lab imports", SUPPORTED_FORMATS_HINT)


def identify_unsupported_file(path: Path) -> UnsupportedFile:
    """For a file that is not JSON or YAML."""
    opening = read_file_start(path) if path.suffix.lower() in _TELLS_LITTLE else ""
    by_text = next((other for pattern, other in _BY_TEXT if re.search(pattern, opening)), None)
    return by_text or _BY_SUFFIX.get(path.suffix.lower(), PLAIN_TEXT_FILE)


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
