"""A model's name with a button that tests it, and a voice with a button that plays it."""

from typing import Any

from voicelab_gui.config.models import (
    AudioModel,
    Endpoint,
    LanguageModel,
    SpeechToText,
    TextToSpeech,
)
from voicelab_gui.core.threads import in_thread
from voicelab_gui.ui.forms.editor import Surroundings
from voicelab_gui.ui.forms.objects import owner_of
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.forms.values import SuggestionEditor
from voicelab_gui.ui.jobs import JobButton

_ROLES: dict[str, type[Endpoint]] = {
    "audio": AudioModel,
    "chat": LanguageModel,
    "stt": SpeechToText,
    "tts": TextToSpeech,
}


class ModelEditor(SuggestionEditor):
    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(node, value, around)
        self._around = around
        self._role = _ROLES[node.get("x-role")]
        self.button = JobButton("Test", "connection", around.workspace, self._test)
        self.button.setToolTip("Make one small request. An embedded model is fetched first.")
        self.beside(self.button, self.button.remark)

    async def _test(self) -> str:
        from voicelab_gui.workflows.trying import check_model

        fields = owner_of(self).fields
        own = {name: value for name, value in fields.items() if name in self._role.model_fields}
        return await self.button.errand(check_model, self._around.resolve(self._role, own))


class VoiceEditor(SuggestionEditor):
    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(node, value, around)
        self._around = around
        self.button = JobButton("Preview", "volume-high", around.workspace, self._preview)
        self.beside(self.button, self.button.remark)

    async def _preview(self) -> str:
        from voicelab_gui.audio.devices import find_device, play
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.workflows.trying import voice_sample

        workspace = self._around.workspace
        persona = self._around.resolve("persona", owner_of(self).fields | {"name": "preview"})
        device, model = workspace.settings.output_device, workspace.models().tts
        await in_thread(lambda: find_device(device, "output"))
        speech = await self.button.errand(
            voice_sample, model, persona.voice, persona.speaking_rate, persona.language_code
        )
        self.button.remark.say("Playing…", "hint")
        await in_thread(lambda: play(speech, device))
        return f"Played {len(speech) / SAMPLE_RATE:.1f} s from {model.model}."
