"""Asks a language model questions about audio, after verifying that the model receives audio."""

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

# These two words are spoken in the clip resources/audio/line-N.ogg, where N is the key.
_TEST_WORDS = {
    0: "open sunday",
    2: "order today",
    3: "ready noon",
    4: "delivery cost",
    6: "left stock",
}


class AudioJudge:
    """A language model that listens to a clip of audio and answers a question about it."""

    def __init__(self, settings: AudioModel, pool: ModelPool, meter: UsageMeter) -> None:
        self._settings = settings
        self._pool = pool
        self._meter = meter

    async def verify_audio_input(self) -> None:
        """Check that the AI model really receives audio, by asking it to transcribe a known clip.

        This is needed because some servers discard audio and answer anyway. Raises RunFaultError if
        the model cannot transcribe the clip. A model that succeeds is not tested again.
        """
        if self._settings in self._pool.verified_audio_models:
            return
        for number in random.sample(sorted(_TEST_WORDS), 2):
            clip = decode_audio(RESOURCES_DIR / "audio" / f"line-{number}.ogg")
            answer = await self._ask(
                clip, [{"role": "user", "content": "Write down what is said."}]
            )
            if set(_TEST_WORDS[number].split()) <= set(split_words(answer)):
                self._pool.verified_audio_models.add(self._settings)
                return
        raise RunFaultError(
            f"{self._settings.model} could not transcribe a test clip, so it is not receiving "
            f'audio. It answered: "{redact_and_truncate(" ".join(answer.split()), 120)}" '
            "Choose a model that accepts audio."
        )

    async def judge(self, clip: Samples, question: str, verdicts: str) -> str:
        """Return the model's raw answer to a question. `verdicts` describes the allowed answers."""
        await self.verify_audio_input()
        prompt = self._pool.prompts.render_messages("listen", question=question, verdicts=verdicts)
        return await self._ask(clip, prompt)

    async def _ask(self, clip: Samples, messages: Sequence[Message]) -> str:
        audio = {"data": base64.b64encode(encode_wav(clip)).decode(), "format": "wav"}
        # For Mistral, litellm silently drops audio that is in the same message as text.
        audio_message = {"role": "user", "content": [{"type": "input_audio", "input_audio": audio}]}
        request = ChatRequest([audio_message, *messages])
        return (await self._pool.chat(self._settings).reply(request, self._meter)).text
