"""Asks a language model about sound, once it has shown that sound reaches it."""

import base64
import random
from collections.abc import Sequence

from voicelab_gui.audio.frames import Samples, decode_audio, encode_wav
from voicelab_gui.config.models.providers import AudioModel
from voicelab_gui.core.errors import RunFaultError
from voicelab_gui.providers.base import ChatRequest, Message, UsageMeter
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.util.secrets import redact_and_truncate
from voicelab_gui.util.words import split_words

# Two words of each clip in resources/audio, by its number.
_CLUES = {0: "open sunday", 2: "order today", 3: "ready noon", 4: "delivery cost", 6: "left stock"}


class AudioJudge:
    def __init__(self, settings: AudioModel, pool: ModelPool, meter: UsageMeter) -> None:
        self._settings, self._pool, self._meter = settings, pool, meter

    async def verify_audio_input(self) -> None:
        """A server may drop the sound and answer all the same. Raises CallFaultError."""
        if self._settings in self._pool.verified_audio_models:
            return
        for number in random.sample(sorted(_CLUES), 2):
            clip = decode_audio(RESOURCES_DIR / "audio" / f"line-{number}.ogg")
            answer = await self._ask(
                clip, [{"role": "user", "content": "Write down what is said."}]
            )
            if set(_CLUES[number].split()) <= set(split_words(answer)):
                self._pool.verified_audio_models.add(self._settings)
                return
        raise RunFaultError(
            f"{self._settings.model} could not repeat a spoken sentence, so sound does not reach "
            f'it. It answered: "{redact_and_truncate(" ".join(answer.split()), 120)}" '
            "Name a model that takes audio."
        )

    async def judge(self, clip: Samples, question: str, verdicts: str) -> str:
        await self.verify_audio_input()
        asked = self._pool.prompts.render_messages("listen", question=question, verdicts=verdicts)
        return await self._ask(clip, asked)

    async def _ask(self, clip: Samples, messages: Sequence[Message]) -> str:
        sound = {"data": base64.b64encode(encode_wav(clip)).decode(), "format": "wav"}
        # For Mistral, litellm silently drops sound that shares its message with text.
        alone = {"role": "user", "content": [{"type": "input_audio", "input_audio": sound}]}
        request = ChatRequest([alone, *messages])
        return (await self._pool.chat(self._settings).reply(request, self._meter)).text
