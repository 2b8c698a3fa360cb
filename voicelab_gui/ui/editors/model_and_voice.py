"""Form fields for choosing an AI model and a text-to-speech voice by name."""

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
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread

_MODEL_CLASS_BY_ROLE: dict[str, type[ModelEndpoint]] = {
    "audio": AudioModel,
    "chat": LanguageModel,
    "stt": SpeechToText,
    "tts": TextToSpeech,
}


class ModelEditor(SuggestionEditor):
    """A form field for an AI model's name, with a button that sends the model a test request."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(node, value, context)
        self._context = context
        self._model_class = _MODEL_CLASS_BY_ROLE[node.get("x-role")]
        self.button = JobButton("Test model", "connection", context.workspace, self._test)
        self.button.setToolTip(
            "Send the model a small test request. A built-in model may need downloading first."
        )
        self.add_button_and_message(self.button, self.button.message_label)

    async def _test(self) -> str:
        from voicelab_gui.workflows.component_trials import check_model

        fields = find_parent_editor(self).fields
        model_fields = {
            name: value for name, value in fields.items() if name in self._model_class.model_fields
        }
        return await self.button.run_in_subprocess(
            check_model, self._context.resolve(self._model_class, model_fields)
        )


class VoiceEditor(SuggestionEditor):
    """A form field for a simulated caller's voice, with a button that plays a sample."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(node, value, context)
        self._context = context
        self.button = JobButton("Preview", "volume-high", context.workspace, self._preview)
        self.add_button_and_message(self.button, self.button.message_label)

    async def _preview(self) -> str:
        from voicelab_gui.audio.devices import find_device, play
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.workflows.component_trials import synthesise_voice_sample

        workspace = self._context.workspace
        persona = self._context.resolve(
            "persona", find_parent_editor(self).fields | {"name": "preview"}
        )
        device = workspace.settings.output_device
        model = workspace.active_models().tts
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
        return f"Played {format_duration(len(speech) / SAMPLE_RATE)} of speech from {model.model}."
