"""A model's name with a button that tests it, and a voice with a button that plays it."""

from typing import Any

from voicelab_gui.config.models.providers import (
    AudioModel,
    LanguageModel,
    ModelEndpoint,
    SpeechToText,
    TextToSpeech,
)
from voicelab_gui.ui.forms.base import EditorContext
from voicelab_gui.ui.forms.object_editor import find_parent_editor
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.forms.value_editors import SuggestionEditor
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.util.threads import run_in_thread

_ROLES: dict[str, type[ModelEndpoint]] = {
    "audio": AudioModel,
    "chat": LanguageModel,
    "stt": SpeechToText,
    "tts": TextToSpeech,
}


class ModelEditor(SuggestionEditor):
    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(node, value, context)
        self._around = context
        self._role = _ROLES[node.get("x-role")]
        self.button = JobButton("Test", "connection", context.workspace, self._test)
        self.button.setToolTip("Make one small request. An embedded model is fetched first.")
        self.add_button_and_message(self.button, self.button.message_label)

    async def _test(self) -> str:
        from voicelab_gui.workflows.component_trials import check_model

        fields = find_parent_editor(self).fields
        own = {name: value for name, value in fields.items() if name in self._role.model_fields}
        return await self.button.run_in_subprocess(
            check_model, self._around.resolve(self._role, own)
        )


class VoiceEditor(SuggestionEditor):
    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(node, value, context)
        self._around = context
        self.button = JobButton("Preview", "volume-high", context.workspace, self._preview)
        self.add_button_and_message(self.button, self.button.message_label)

    async def _preview(self) -> str:
        from voicelab_gui.audio.devices import find_device, play
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.workflows.component_trials import synthesise_voice_sample

        workspace = self._around.workspace
        persona = self._around.resolve(
            "persona", find_parent_editor(self).fields | {"name": "preview"}
        )
        device, model = workspace.settings.output_device, workspace.active_models().tts
        await run_in_thread(lambda: find_device(device, "output"))
        speech = await self.button.run_in_subprocess(
            synthesise_voice_sample,
            model,
            persona.voice,
            persona.speaking_rate,
            persona.language_code,
        )
        self.button.message_label.show_message("Playing…", "hint")
        await run_in_thread(lambda: play(speech, device))
        return f"Played {len(speech) / SAMPLE_RATE:.1f} s from {model.model}."
