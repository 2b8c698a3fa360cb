"""A real Pipecat bot that uses the benchmark's server for its models.

The body of the request that starts a call configures the bot.
"""

from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import EndWorkerFrame, FunctionCallResultProperties
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.processors.frameworks.rtvi import RTVIFunctionCallReportLevel, RTVIObserverParams
from pipecat.runner.run import main
from pipecat.runner.types import RunnerArguments
from pipecat.runner.utils import create_transport
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.openai.stt import OpenAISTTService
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner


async def answer(params: FunctionCallParams) -> None:
    """Answer a tool call, and hang up if the tool is `end_call`."""
    if params.function_name != "end_call":
        await params.result_callback({"status": "ok"})
        return
    await params.result_callback({}, properties=FunctionCallResultProperties(run_llm=False))
    await params.llm.push_frame(EndWorkerFrame(), FrameDirection.UPSTREAM)


async def bot(arguments: RunnerArguments) -> None:
    """Run the bot's pipeline for one call."""
    body = arguments.body
    sound = TransportParams(audio_in_enabled=True, audio_out_enabled=True)
    transport = await create_transport(arguments, {"webrtc": lambda: sound})
    stt = OpenAISTTService(settings=OpenAISTTService.Settings(model="stt"))
    tts = OpenAITTSService(settings=OpenAITTSService.Settings(model="tts"))
    llm = OpenAILLMService(settings=OpenAILLMService.Settings(model=body["model"]))
    llm.register_function(None, answer)
    tools = [FunctionSchema(name, name, {}, []) for name in body["tools"]]
    user, assistant = LLMContextAggregatorPair(
        LLMContext(tools=ToolsSchema(tools)),
        user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer()),
    )
    stages = [transport.input(), stt, user, llm, tts, transport.output(), assistant]
    level = {"*": RTVIFunctionCallReportLevel(body["level"])}
    # "none" is tested as Pipecat's default, with no setting at all.
    rtvi = RTVIObserverParams(function_call_report_level=level) if body["level"] != "none" else None
    worker = PipelineWorker(Pipeline(stages), rtvi_observer_params=rtvi)
    runner = WorkerRunner(handle_sigint=False)

    @transport.event_handler("on_client_disconnected")
    async def stop(*_: object) -> None:
        await runner.cancel()

    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    main()
