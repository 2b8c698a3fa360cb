"""Reads voice-lab's web-chat scenarios and conversations. Their sites are never contacted."""

from typing import Any

from voicelab_gui.core.problems import Place
from voicelab_gui.importers.importer import Source, warn_of_no_model
from voicelab_gui.importers.reading import within
from voicelab_gui.importers.shapes import field_of, key_in, keys_of, records_in, some_record_has
from voicelab_gui.importers.voice_lab_metrics import metrics_beside
from voicelab_gui.importers.voice_lab_shapes import ChatMessage, ChatScenario, Conversation

_LIST = "test_scenarios"


def _holds_scenarios(data: Any) -> bool:
    return some_record_has(data, 2, *ChatScenario.model_fields)


def is_web_conversation(data: Any) -> bool:
    keys = keys_of(data)
    return "messages" in keys and not keys.isdisjoint({"conversation_id", "metadata"})


class WebChatImporter:
    def recognises(self, data: Any) -> bool:
        listed = field_of(data, _LIST)
        has_list = isinstance(listed, list) or _holds_scenarios(listed)
        return has_list or _holds_scenarios(data) or is_web_conversation(data)

    def convert(self, source: Source) -> None:
        data = source.data
        if is_web_conversation(data):
            _conversation(source)
            return
        key = key_in(data, _LIST)
        records = list(
            records_in(data[key], (key,)) if _LIST in keys_of(data) else records_in(data)
        )
        if not records:
            source.fail((key,), "This list is empty.", "Add a scenario.")
            return
        metrics = metrics_beside(source)
        entries = {
            place: entry for place, _ in records if (entry := source.read(ChatScenario, place))
        }
        for place, entry in entries.items():
            _scenario(source, place, entry, metrics)
        if any(entry.chatbot_url for entry in entries.values()):
            source.warn(
                (),
                "The chatbots' addresses and selectors were left out, and no site is contacted.",
                "Each agent is its prompt on a model instead.",
            )
        warn_of_no_model(source, (), "This file")


def _scenario(source: Source, place: Place, entry: ChatScenario, metrics: list[str]) -> None:
    name, person = entry.scenario_id, entry.user_persona
    persona = source.add(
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
        source.add(place, "scenario", name, first_speaker="caller", caller=caller, **checks)
    ]
    if replay := _replay(entry.mock_messages):
        scenarios.append(source.add(place, "scenario", f"{name} replay", **replay, **checks))
    prompt = "\n\n".join(filter(None, [entry.agent_system_prompt, _guide(source, place, entry)]))
    agent = source.add(place, "agent", f"{name} agent", type="model", prompt=prompt)
    source.add(
        place, "suite", name, mode="text", agents=[agent], scenarios=scenarios, metrics=metrics
    )


def _guide(source: Source, place: Place, entry: ChatScenario) -> str:
    if not entry.guidelines.strip():
        return ""
    name = entry.guidelines.replace("\\", "/").removeprefix("./").removeprefix("faqs/")
    folder = source.path.resolve().parent
    for parent in (folder, *folder.parents[:2]):
        if (path := within(parent / "faqs", name)) and path.is_file():
            return f"Follow these guidelines:\n\n{source.text_of(path)}"
    source.warn(
        (*place, "guidelines"),
        f'There is no "{name}" in a faqs folder, so the agent\'s prompt has no guidelines.',
        "Put it in faqs/, beside this file or above it, and import again.",
    )
    return ""


def _replay(messages: list[ChatMessage]) -> dict[str, Any] | None:
    spoken = [each for each in messages if each.content.strip() and each.role != "system"]
    if not (lines := [each.content for each in spoken if each.role == "user"]):
        return None
    return {
        "tags": ["replay"],
        "first_speaker": "caller" if spoken[0].role == "user" else "agent",
        "caller": {"type": "script", "lines": lines},
    }


def _conversation(source: Source) -> None:
    if not (conversation := source.read(Conversation)):
        return
    if not (replay := _replay(conversation.messages)):
        source.fail(("messages",), "The user says nothing here.", "Add a message of theirs.")
        return
    source.add((), "scenario", conversation.conversation_id.strip() or source.path.stem, **replay)
    source.warn(
        (),
        "The user's messages became a script. A conversation has no agent and nothing to check.",
        "Give the scenario a metric, and add it to a suite.",
    )
