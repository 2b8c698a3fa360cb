import pytest

from voicelab_gui.config.models.tool import Tool
from voicelab_gui.providers.base import ChatRequest
from voicelab_gui.providers.local.tool_calling import ScriptLineParser, parse_grounded_tool_call

REQUEST = ChatRequest(
    [{"role": "user", "content": "I am Ana."}, {"role": "user", "content": "It is 2580."}],
    [Tool(name="find")],
)


@pytest.mark.parametrize(
    ("line", "said", "tools"),
    [
        (" says: At 3:30.", "At 3:30.", []),
        (' uses: find {"id": 1}', "", [("find", '{"id": 1}')]),
        (" uses: find", "", [("find", "")]),
        (" uses: I'll be right back.", "I'll be right back.", []),
    ],
)
def test_a_line_is_words_or_a_tool_call(line, said, tools):
    streamed = []
    parser = ScriptLineParser(REQUEST, streamed.append)
    for character in line:
        parser.feed(character)
    reply = parser.reply()
    assert reply.text == "".join(streamed) == said
    assert [(call.name, call.arguments) for call in reply.tool_requests] == tools


@pytest.mark.parametrize(
    ("line", "is_accepted"),
    [
        ('find {"id": "2580", "name": "Ana"}', True),
        ('find {"id": "12345"}', False),
        ('find {"name": "Ana"}', False),
        ('other {"id": "2580"}', False),
        ("find {}", False),
        ("find it", False),
    ],
)
def test_a_forced_tool_call_is_accepted_only_if_the_caller_said_its_arguments(line, is_accepted):
    assert (parse_grounded_tool_call(line, REQUEST) is not None) == is_accepted
