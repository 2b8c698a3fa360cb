import re

from tests.support.project import ROOT
from voicelab_gui.agents.link import faults, streamer
from voicelab_gui.audio import media
from voicelab_gui.call import tools, utterance
from voicelab_gui.config import (
    argument_check,
    datafile,
    patterns,
    project,
    scenario,
    suite,
    table,
    tool,
    yamlfile,
)
from voicelab_gui.intents import sets
from voicelab_gui.intents.classifiers import http
from voicelab_gui.recordings import sources
from voicelab_gui.reports import html

LIMITS = {
    "A file": (datafile.LARGEST_FILE_MB, "MB"),
    "A YAML file": (yamlfile.LARGEST_YAML_MB, "MB"),
    "Nesting": (datafile.DEEPEST_NESTING, "levels"),
    "Values in a JSON file": (datafile.MOST_VALUES, ""),
    "Values that YAML": (yamlfile.MOST_ALIASED_VALUES, ""),
    "Text that YAML": (yamlfile.MOST_ALIASED_MB, "MB"),
    "Rows": (table.MOST_ROWS, ""),
    "Calls in a run": (suite.MOST_CALLS, ""),
    "A scenario's": (scenario.LONGEST_CALL_S / 3600, "hours"),
    "A mock's delay": (tool.LONGEST_DELAY_MS / 60_000, "minutes"),
    "A pattern": (patterns.LARGEST_PATTERN, "characters"),
    "Utterances": (sets.MOST_UTTERANCES, ""),
    "An utterance": (sets.LONGEST_UTTERANCE, "characters"),
    "A recording": (media.LONGEST_HOURS, "hours"),
    "A recording's channels": (media.MOST_CHANNELS, ""),
    "A recording to download": (sources.LARGEST_DOWNLOAD_GB, "GB"),
    "A message": (faults.LARGEST_MESSAGE / 2**20, "MB"),
    "An agent's sound": (streamer._LONGEST_BACKLOG_S / 60, "minutes"),
    "A turn": (utterance.LONGEST_TURN_CHARACTERS, "characters"),
    "Rounds": (tools.MOST_TOOL_ROUNDS, ""),
    "Tool calls": (tools.MOST_TOOL_CALLS, ""),
    "Reasoning": (utterance._LONGEST_REASONING, "characters"),
    "A search": (patterns.LONGEST_SEARCH_S, "s"),
    "References followed": (argument_check.MOST_REFERENCES, ""),
    "References within": (argument_check.DEEPEST_REFERENCE, ""),
    "An answer": (http.LARGEST_REPLY_MB, "MB"),
    "Levels of folders": (project.DEEPEST_FOLDER, ""),
    "Transcripts": (html.MOST_TRANSCRIPTS, ""),
    "Sound in": (html.MOST_AUDIO_MB, "MB"),
}


def test_the_manual_states_the_limits_that_the_code_keeps():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+) \| ([\d,]+) ?(\w*) \|$", page, re.MULTILINE)
    for (what, number, unit), (start, limit) in zip(rows, LIMITS.items(), strict=True):
        assert what.startswith(start)
        assert (int(number.replace(",", "")), unit) == limit, what
