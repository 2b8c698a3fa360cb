"""Imports the website chatbot tests and saved chats of voice-lab, another testing tool.

The websites are never contacted.
"""

from typing import Any

from voicelab_gui.core.problems import KeyPath
from voicelab_gui.importers.common.base import ImportSource, warn_missing_model
from voicelab_gui.importers.common.files import resolve_inside
from voicelab_gui.importers.common.models import (
    any_record_has_keys,
    find_key,
    get_field,
    get_normalised_keys,
    iter_records,
)
from voicelab_gui.importers.voice_lab.metrics import import_sibling_metrics
from voicelab_gui.importers.voice_lab.models import (
    WebChatConversation,
    WebChatMessage,
    WebChatScenario,
)

_SCENARIO_LIST_KEY = "test_scenarios"


def _has_scenarios(data: Any) -> bool:
    return any_record_has_keys(data, 2, *WebChatScenario.model_fields)


def is_web_conversation(data: Any) -> bool:
    """Return whether a parsed file is a website chat saved by voice-lab, another testing tool."""
    keys = get_normalised_keys(data)
    return "messages" in keys and not keys.isdisjoint({"conversation_id", "metadata"})


class WebChatImporter:
    """Imports the website chatbot tests of voice-lab, another testing tool.

    Each scenario becomes a suite, and a saved chat becomes a scripted scenario.
    """

    def recognises(self, data: Any) -> bool:
        scenarios = get_field(data, _SCENARIO_LIST_KEY)
        has_list = isinstance(scenarios, list) or _has_scenarios(scenarios)
        return has_list or _has_scenarios(data) or is_web_conversation(data)

    def convert(self, source: ImportSource) -> None:
        data = source.data
        if is_web_conversation(data):
            _convert_conversation(source)
            return
        key = find_key(data, _SCENARIO_LIST_KEY)
        records = list(
            iter_records(data[key], (key,))
            if _SCENARIO_LIST_KEY in get_normalised_keys(data)
            else iter_records(data)
        )
        if not records:
            source.fail((key,), "The list of scenarios is empty.", "Add a scenario.")
            return
        metrics = import_sibling_metrics(source)
        entries = {
            place: entry
            for place, _ in records
            if (entry := source.parse_as(WebChatScenario, place))
        }
        for place, entry in entries.items():
            _convert_scenario(source, place, entry, metrics)
        if any(entry.chatbot_url for entry in entries.values()):
            source.warn(
                (),
                "The chatbots' URLs and page element selectors were not imported, so the tests "
                "will not contact their websites.",
                "Instead, each imported agent is a language model with the chatbot's prompt.",
            )
        warn_missing_model(source, (), "This file")


def _convert_scenario(
    source: ImportSource, place: KeyPath, entry: WebChatScenario, metrics: list[str]
) -> None:
    name = entry.scenario_id
    person = entry.user_persona
    persona = source.add_document(
        place,
        "persona",
        person.profession.strip() or f"{name} user",
        role=person.profession,
        mood=person.emotional_state,
        style=person.chat_style,
    )
    outcome = entry.successful_outcome
    scoring_fields: dict[str, Any] = {
        "expected_outcome": outcome,
        "metrics": [{"name": "successful outcome", "type": "judge", "criterion": outcome}],
    }
    caller = {
        "type": "simulated",
        "goal": f"Get help with this, which is your situation: {person.context}",
        "persona": persona,
        "may_invent": True,
        "opening_line": person.initial_message,
    }
    scenarios = [
        source.add_document(
            place, "scenario", name, first_speaker="caller", caller=caller, **scoring_fields
        )
    ]
    if replay := _build_replay(entry.mock_messages):
        scenarios.append(
            source.add_document(place, "scenario", f"{name} replay", **replay, **scoring_fields)
        )
    guidelines = _read_guidelines(source, place, entry)
    prompt = "\n\n".join(filter(None, [entry.agent_system_prompt, guidelines]))
    agent = source.add_document(place, "agent", f"{name} agent", type="model", prompt=prompt)
    source.add_document(
        place, "suite", name, mode="text", agents=[agent], scenarios=scenarios, metrics=metrics
    )


def _read_guidelines(source: ImportSource, place: KeyPath, entry: WebChatScenario) -> str:
    """Return the chatbot's guidelines, such as an FAQ, as text to append to the agent's prompt.

    The result is "" if the scenario names no guidelines file, or if that file is missing.
    """
    if not entry.guidelines.strip():
        return ""
    name = entry.guidelines.replace("\\", "/").removeprefix("./").removeprefix("faqs/")
    folder = source.path.resolve().parent
    for parent in (folder, *folder.parents[:2]):
        if (path := resolve_inside(parent / "faqs", name)) and path.is_file():
            return f"Follow these guidelines:\n\n{source.read_related_text(path)}"
    source.warn(
        (*place, "guidelines"),
        f'There is no "{name}" in a faqs folder, so the agent\'s prompt has no guidelines.',
        "Put that file in a faqs folder next to this file or up to two levels higher, "
        "and import again.",
    )
    return ""


def _build_replay(messages: list[WebChatMessage]) -> dict[str, Any] | None:
    """Return the fields of a scenario that replays the user's messages, if there are any."""
    spoken = [
        message for message in messages if message.content.strip() and message.role != "system"
    ]
    if not (lines := [message.content for message in spoken if message.role == "user"]):
        return None
    return {
        "tags": ["replay"],
        "first_speaker": "caller" if spoken[0].role == "user" else "agent",
        "caller": {"type": "script", "lines": lines},
    }


def _convert_conversation(source: ImportSource) -> None:
    if not (conversation := source.parse_as(WebChatConversation)):
        return
    if not (replay := _build_replay(conversation.messages)):
        message = "This conversation has no message from the user."
        source.fail(("messages",), message, 'Add a message with the role "user".')
        return
    source.add_document(
        (), "scenario", conversation.conversation_id.strip() or source.path.stem, **replay
    )
    source.warn(
        (),
        "The user's messages were imported as a scenario with a scripted caller. "
        "The scenario has no agent or metrics yet.",
        "Give the scenario a metric, and add it to a suite.",
    )
