"""A small Pipecat bot, with nothing in it for Voice Lab: `python pipecat_bot.py`.

It needs pipecat-ai[runner,webrtc,websocket], and a server with OpenAI's interface for hearing,
thinking and speaking. Set OPENAI_API_KEY, STT_MODEL, LLM_MODEL and TTS_MODEL, and for a server
other than OpenAI's, OPENAI_BASE_URL.
"""

import os

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frameworks.rtvi import RTVIFunctionCallReportLevel, RTVIObserverParams
from pipecat.runner.run import main
from pipecat.runner.types import RunnerArguments
from pipecat.runner.utils import create_transport, parse_telephony_websocket
from pipecat.serializers.protobuf import ProtobufFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.workers.runner import WorkerRunner

SOUND = {"audio_in_enabled": True, "audio_out_enabled": True}
PROMPT = "You answer a bicycle shop's phone, in one short sentence. Look up its hours."


async def opening_hours(params: FunctionCallParams, day: str) -> None:
    """Look up when the shop is open.

    Args:
        day: A day of the week.
    """
    await params.result_callback({"from": 10 if day == "Sunday" else 9, "until": 16})


async def transport_for(arguments: RunnerArguments) -> BaseTransport:
    socket = getattr(arguments, "websocket", None)
    if socket is None:
        return await create_transport(arguments, {"webrtc": lambda: TransportParams(**SOUND)})
    serializer = ProtobufFrameSerializer()
    if arguments.transport_type != "websocket":
        _, call = await parse_telephony_websocket(socket)
        # Otherwise it would ask Twilio itself to hang up.
        local = TwilioFrameSerializer.InputParams(auto_hang_up=False)
        serializer = TwilioFrameSerializer(call["stream_id"], params=local)
    return FastAPIWebsocketTransport(socket, FastAPIWebsocketParams(serializer=serializer, **SOUND))


async def bot(arguments: RunnerArguments) -> None:
    transport = await transport_for(arguments)
    ears = OpenAISTTService(settings=OpenAISTTService.Settings(model=os.environ["STT_MODEL"]))
    voice = OpenAITTSService(settings=OpenAITTSService.Settings(model=os.environ["TTS_MODEL"]))
    brain = OpenAILLMService(
        settings=OpenAILLMService.Settings(model=os.environ["LLM_MODEL"], system_instruction=PROMPT)
    )
    context = LLMContext(tools=[opening_hours])
    user, assistant = LLMContextAggregatorPair(
        context, user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    stages = [transport.input(), ears, user, brain, voice, transport.output(), assistant]
    # Without this, Pipecat tells its clients that a tool was called, but not which.
    level = {"*": RTVIFunctionCallReportLevel.FULL}
    worker = PipelineWorker(
        Pipeline(stages), rtvi_observer_params=RTVIObserverParams(function_call_report_level=level)
    )
    runner = WorkerRunner(handle_sigint=False)

    @transport.event_handler("on_client_connected")
    async def greet(*_: object) -> None:
        await worker.queue_frame(TTSSpeakFrame("Hill Cycles, how can I help?"))

    @transport.event_handler("on_client_disconnected")
    async def stop(*_: object) -> None:
        await runner.cancel()

    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    main()
