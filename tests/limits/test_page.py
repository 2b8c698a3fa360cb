"""The manual's page of limits agrees with the constants in the code."""

import re

from tests.support.project import ROOT
from voicelab_gui.agents.transport import faults, streaming_party
from voicelab_gui.audio import media_files
from voicelab_gui.call import tools, utterance
from voicelab_gui.config.loading import project_scanner
from voicelab_gui.config.models import scenario, suite, tool
from voicelab_gui.config.parsing import csv_table, data_file, yaml_file
from voicelab_gui.config.tools import argument_validation
from voicelab_gui.intents import sets
from voicelab_gui.intents.classifiers import http
from voicelab_gui.recordings import sources
from voicelab_gui.reports import html
from voicelab_gui.util import safe_regex

LIMITS = {
    "A file": (data_file.MAX_FILE_MB, "MB"),
    "A YAML file": (yaml_file.MAX_YAML_MB, "MB"),
    "Nesting": (data_file.MAX_NESTING_DEPTH, "levels"),
    "Values in a JSON file": (data_file.MAX_VALUES, ""),
    "Values that YAML": (yaml_file.MAX_ALIASED_VALUES, ""),
    "Text that YAML": (yaml_file.MAX_ALIASED_MB, "MB"),
    "Rows": (csv_table.MAX_ROWS, ""),
    "Calls in a run": (suite.MAX_CALLS, ""),
    "A scenario's": (scenario.MAX_CALL_S / 3600, "hours"),
    "A mock's delay": (tool.MAX_DELAY_MS / 60_000, "minutes"),
    "A pattern": (safe_regex.MAX_PATTERN_CHARACTERS, "characters"),
    "Utterances": (sets.MAX_UTTERANCES, ""),
    "An utterance": (sets.MAX_UTTERANCE_CHARS, "characters"),
    "A recording": (media_files.MAX_RECORDING_HOURS, "hours"),
    "A recording's channels": (media_files.MAX_CHANNELS, ""),
    "A recording to download": (sources.MAX_DOWNLOAD_GB, "GB"),
    "A message": (faults.MAX_MESSAGE_BYTES / 2**20, "MB"),
    "An agent's audio": (streaming_party._MAX_BACKLOG_S / 60, "minutes"),
    "A turn": (utterance.MAX_TURN_CHARACTERS, "characters"),
    "Rounds": (tools.MAX_TOOL_ROUNDS, ""),
    "Tool calls": (tools.MAX_TOOL_CALLS, ""),
    "Reasoning": (utterance._MAX_REASONING_CHARACTERS, "characters"),
    "A search": (safe_regex.MAX_SEARCH_S, "s"),
    "References followed": (argument_validation.MAX_REFERENCES, ""),
    "References within": (argument_validation.MAX_REFERENCE_DEPTH, ""),
    "An answer": (http.MAX_REPLY_MB, "MB"),
    "Levels of folders": (project_scanner.MAX_FOLDER_DEPTH, ""),
    "Transcripts": (html.MAX_TRANSCRIPTS, ""),
    "Audio in": (html.MAX_AUDIO_MB, "MB"),
}


def test_the_manual_states_the_limits_that_the_code_enforces():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+) \| ([\d,]+) ?(\w*) \|$", page, re.MULTILINE)
    for (what, number, unit), (start, limit) in zip(rows, LIMITS.items(), strict=True):
        assert what.startswith(start)
        assert (int(number.replace(",", "")), unit) == limit, what
