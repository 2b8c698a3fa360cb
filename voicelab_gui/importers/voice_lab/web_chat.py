"""Reads voice-lab's web-chat scenarios and conversations. Their sites are never contacted."""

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

_LIST = "test_scenarios"


def _holds_scenarios(data: Any) -> bool:
    return any_record_has_keys(data, 2, *WebChatScenario.model_fields)


def is_web_conversation(data: Any) -> bool:
    keys = get_normalised_keys(data)
    return "messages" in keys and not keys.isdisjoint({"conversation_id", "metadata"})


class WebChatImporter:
    def recognises(self, data: Any) -> bool:
        listed = get_field(data, _LIST)
        has_list = isinstance(listed, list) or _holds_scenarios(listed)
        return has_list or _holds_scenarios(data) or is_web_conversation(data)

    def convert(self, source: ImportSource) -> None:
        data = source.data
        if is_web_conversation(data):
            _conversation(source)
            return
        key = find_key(data, _LIST)
        records = list(
            iter_records(data[key], (key,))
            if _LIST in get_normalised_keys(data)
            else iter_records(data)
        )
        if not records:
            source.fail((key,), "This list is empty.", "Add a scenario.")
            return
        metrics = import_sibling_metrics(source)
        entries = {
            place: entry
            for place, _ in records
            if (entry := source.parse_as(WebChatScenario, place))
        }
        for place, entry in entries.items():
            _scenario(source, place, entry, metrics)
        if any(entry.chatbot_url for entry in entries.values()):
            source.warn(
                (),
                "The chatbots' addresses and selectors were left out, and no site is contacted.",
                "Each agent is its prompt on a model instead.",
            )
        warn_missing_model(source, (), "This file")


def _scenario(
    source: ImportSource, place: KeyPath, entry: WebChatScenario, metrics: list[str]
) -> None:
    name, person = entry.scenario_id, entry.user_persona
    persona = source.add_document(
        place,
        "persona",
        person.profession.strip() or f"{name} user",
        role=person.profession,
        mood=person.emotional_state,
        style=person.chat_style,
    )
    outcome = entry.successful_outcome
    checks: dict[str, Any] = {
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
            place, "scenario", name, first_speaker="caller", caller=caller, **checks
        )
    ]
    if replay := _replay(entry.mock_messages):
        scenarios.append(
            source.add_document(place, "scenario", f"{name} replay", **replay, **checks)
        )
    prompt = "\n\n".join(filter(None, [entry.agent_system_prompt, _guide(source, place, entry)]))
    agent = source.add_document(place, "agent", f"{name} agent", type="model", prompt=prompt)
    source.add_document(
        place, "suite", name, mode="text", agents=[agent], scenarios=scenarios, metrics=metrics
    )


def _guide(source: ImportSource, place: KeyPath, entry: WebChatScenario) -> str:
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
        "Put it in faqs/, beside this file or above it, and import again.",
    )
    return ""


def _replay(messages: list[WebChatMessage]) -> dict[str, Any] | None:
    spoken = [each for each in messages if each.content.strip() and each.role != "system"]
    if not (lines := [each.content for each in spoken if each.role == "user"]):
        return None
    return {
        "tags": ["replay"],
        "first_speaker": "caller" if spoken[0].role == "user" else "agent",
        "caller": {"type": "script", "lines": lines},
    }


def _conversation(source: ImportSource) -> None:
    if not (conversation := source.parse_as(WebChatConversation)):
        return
    if not (replay := _replay(conversation.messages)):
        source.fail(("messages",), "The user says nothing here.", "Add a message of theirs.")
        return
    source.add_document(
        (), "scenario", conversation.conversation_id.strip() or source.path.stem, **replay
    )
    source.warn(
        (),
        "The user's messages became a script. A conversation has no agent and nothing to check.",
        "Give the scenario a metric, and add it to a suite.",
    )
