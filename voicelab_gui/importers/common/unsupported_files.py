"""Identifies files that no importer recognises, and tells the user what to do with them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.header import DOCUMENT_KINDS, get_document_kind
from voicelab_gui.importers.common.files import read_file_start
from voicelab_gui.importers.common.models import any_record_has_keys, get_normalised_keys

SUPPORTED_FORMATS_HINT = (
    "Voice Lab imports files from voice-lab, Fine Voicing and EVA, personas from PersonaHub and "
    "TinyTroupe, tool definitions, and transcripts in OpenAI's chat format."
)


@dataclass(frozen=True, eq=False)
class UnsupportedFile:
    """A kind of file that cannot be imported, such as an archive, with advice for the user.

    Each kind is a constant in this module, so compare kinds with `is`.
    """

    description: str
    """The words that complete the sentence "This file is …"."""
    advice: str = ""
    """What the user can do with such a file. It is empty if Voice Lab has no use for the file."""

    @property
    def fix(self) -> str:
        """What to tell a user who tries to import this kind of file.

        If there is no specific advice, the text lists the formats that can be imported.
        """
        return self.advice or SUPPORTED_FORMATS_HINT


_RUN_AS_INTENT_SET = (
    "You do not need to import it. Pass it to voicelab run, or open it under Intents."
)
_IMPORT_EVA_DATASET = "Import EVA's dataset instead: data/DOMAIN_dataset.json."
_SHOW_EVA_RUN = "You do not need to import an EVA run. Pass the run's folder to voicelab show."

NATIVE_FILE = UnsupportedFile("already a Voice Lab file", "Use it without importing it.")
PLAIN_TEXT_FILE = UnsupportedFile(
    "plain text, not JSON or YAML", "If it is a prompt, paste it into an agent's prompt field."
)
UNPARSABLE_FILE = UnsupportedFile(
    "invalid JSON or YAML that does not resemble a supported format",
    "To see the syntax error, import only this file instead of its folder.",
)
EVA_RUN_FILE = UnsupportedFile("part of an EVA run", _SHOW_EVA_RUN)

_EMPTY_FILE = UnsupportedFile("empty, or contains only a single value")
_UNKNOWN_FORMAT = UnsupportedFile("not in a format that Voice Lab imports")
_MISSING_KIND = UnsupportedFile(
    'not in a supported format, and lacks the "kind" field of a Voice Lab file'
)
_EVA_CALL_LOG = UnsupportedFile("a call log, such as an EVA run contains", _SHOW_EVA_RUN)
_EVA_DATABASE = UnsupportedFile("the database of one EVA record", _IMPORT_EVA_DATASET)
_EVA_ALIASES = UnsupportedFile("an EVA list of aliases and translations", _IMPORT_EVA_DATASET)
_EVA_HISTORIES = UnsupportedFile(
    "a set of event histories from EVA's unit tests", _IMPORT_EVA_DATASET
)
_EVA_DEMO_CALL = UnsupportedFile(
    "EVA's demonstration call", "Import EVA's dataset instead, and run its scenarios in Voice Lab."
)
_EVA_GREETINGS = UnsupportedFile(
    "a list of EVA greetings",
    "Import an EVA agent file from the same folder instead. The agent's greeting is then read "
    "from this list.",
)
_EVA_LABELLED_SET = UnsupportedFile(
    "a labelled set for checking EVA's judges",
    "To test a judge against these ratings, pass the file to voicelab measure-judge.",
)
_INTENT_SET = UnsupportedFile("an intent test set", _RUN_AS_INTENT_SET)
_LABELLED_PHRASES = UnsupportedFile("a set of phrases labelled by intent", _RUN_AS_INTENT_SET)
_LABEL_LIST = UnsupportedFile("a list of names, such as intent labels, with no tests in it")
_INTENT_RESULTS = UnsupportedFile(
    "a report or log of intent tests", "To open a log, use voicelab intents evidence --log FILE."
)
_SPEAKER_SEGMENTS = UnsupportedFile(
    "a list of who spoke when in a recording", "Pass it to voicelab analyze with --rttm."
)
_RECORDING = UnsupportedFile(
    "a recording", "Pass it to voicelab analyze, or open it under Recordings."
)
_RECORDING_LABEL = UnsupportedFile(
    "the annotation of a recording", "Pass the recording itself to voicelab analyze."
)
_HOSTED_AGENT = UnsupportedFile(
    "the definition of a Retell or Vapi agent",
    'Paste the agent\'s prompt into the "Draft a suite" dialog.',
)
_RETELL_TEST_CASES = UnsupportedFile("a set of Retell test cases")
_CAPTURED_REQUESTS = UnsupportedFile("a list of captured requests, with no tests in it")
_UNNAMED_SCENARIO = UnsupportedFile(
    "a voice-lab scenario with no name", 'Put the scenario under its name: {"NAME": {...}}.'
)
_FINE_VOICING_PROMPT = UnsupportedFile(
    "a Fine Voicing prompt", "Import the config.json that refers to this prompt."
)
_TABLE = UnsupportedFile(
    "a table", 'To run a scenario once for each row, set the scenario\'s "variables" to this file.'
)
_ARCHIVE = UnsupportedFile("an archive", "Unpack it, and import the unpacked folder.")

# Each entry gives how many of the keys a file must have, the keys, and the kind of file.
_KINDS_BY_KEYS: list[tuple[int, str, UnsupportedFile]] = [
    (1, "utterances expected_label expected_intent", _INTENT_SET),
    (2, "test_set_id summary total ambiguous", _INTENT_RESULTS),
    (1, "oos_test oos_train oos_val", _LABELLED_PHRASES),
    (1, "_current_date reservations journeys session", _EVA_DATABASE),
    (2, "translatable base translations", _EVA_ALIASES),
    (1, "expected_rating conv_turns user_tts intended_turns", _EVA_LABELLED_SET),
    (2, "conversation_trace user_goal user_persona", _EVA_DEMO_CALL),
    (
        1,
        "run_id record_id total_records llm_prompts latencies transcribed_user_turns",
        EVA_RUN_FILE,
    ),
    (3, "timestamp sequence type data event_type role content processor", _EVA_CALL_LOG),
    (2, "id history", _EVA_HISTORIES),
    (2, "audio channels caller_onset_sec", _RECORDING_LABEL),
    (1, "general_prompt retell_llm_data start_node_id conversation_flow_id", _HOSTED_AGENT),
    (2, "user_prompt dynamic_variables tool_mocks", _RETELL_TEST_CASES),
    (3, "id name members", _HOSTED_AGENT),
    (1, "diarization exclusive_diarization overlaps audio_file", _SPEAKER_SEGMENTS),
    (1, "requests", _CAPTURED_REQUESTS),
    (2, "persona agent tested_components system_prompt", _UNNAMED_SCENARIO),
    (2, "version name", _MISSING_KIND),
]
_KINDS_BY_PATTERN: list[tuple[str, UnsupportedFile]] = [
    (r"\A(RIFF|ID3|OggS|fLaC)", _RECORDING),
    (r"\$\{instructions\}", _FINE_VOICING_PROMPT),
    # These are the first lines of Memoriant's report and of its exported log.
    (r"\A=== Robustness|\Atimestamp\Wtest_set_id", _INTENT_RESULTS),
    (r"\ASPEAKER \S+ \d|\A\S+ \d+ \S+ \d+\.\d+ \d+\.\d+ ", _SPEAKER_SEGMENTS),
    (r"\A(record_id\Wcompleted|prompt\Wresponse\Wprompt_tokens)", EVA_RUN_FILE),
    (r"\A\W?(text|utterance)\W+(category|intent|label)\b", _LABELLED_PHRASES),
]
_KINDS_BY_SUFFIX = {
    **dict.fromkeys((".wav", ".mp3", ".flac", ".ogg", ".m4a"), _RECORDING),
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), _TABLE),
    **dict.fromkeys((".rttm", ".stm"), _SPEAKER_SEGMENTS),
    **dict.fromkeys((".zip", ".gz", ".tgz"), _ARCHIVE),
}
# These extensions say little about a file, so its content is checked first.
_GENERIC_SUFFIXES = ("", ".txt", ".md", ".log", ".prompt", ".csv", ".tsv")


def identify_unsupported_data(data: Any) -> UnsupportedFile:
    """Identify a parsed JSON or YAML file that no importer recognises, from its structure."""
    if get_document_kind(data) in (*DOCUMENT_KINDS, "run"):
        return NATIVE_FILE
    for min_count, keys, kind in _KINDS_BY_KEYS:
        if any_record_has_keys(data, min_count, *keys.split()):
            return kind
    values = list(data.values()) if isinstance(data, dict) else data
    if not isinstance(values, list) or not values:
        return _EMPTY_FILE
    if any_record_has_keys(values, 2, "speakers", "overlaps", "pauses"):
        return _SPEAKER_SEGMENTS
    if "en" in get_normalised_keys(data) and _is_string_list(values):
        return _EVA_GREETINGS
    if _is_string_list(data):
        return _LABEL_LIST
    if all(map(_is_string_list, values)):
        return _LABEL_LIST if isinstance(data, dict) else _LABELLED_PHRASES
    if all(isinstance(rows, list) and rows and _is_string_list(rows[0]) for rows in values):
        return _LABELLED_PHRASES
    return _UNKNOWN_FORMAT


def identify_unsupported_file(path: Path) -> UnsupportedFile:
    """Identify a file that is not JSON or YAML, from its first bytes or its extension."""
    suffix = path.suffix.lower()
    start = read_file_start(path) if suffix in _GENERIC_SUFFIXES else ""
    for pattern, kind in _KINDS_BY_PATTERN:
        if re.search(pattern, start):
            return kind
    return _KINDS_BY_SUFFIX.get(suffix, PLAIN_TEXT_FILE)


def _is_string_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
