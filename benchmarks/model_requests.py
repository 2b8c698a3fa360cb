"""Measures the processor time of a chat request, with and without litellm's own bookkeeping.

This is the evidence for `providers/unlogged.py`, which depends on litellm's internals. Remove that
module if it ever saves less than about 10% compared with litellm's public switches.

Each variant runs in a fresh process. The stand-in server runs in this process, so its time is not
counted.
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

REQUESTS = 200
WARM_UP_REQUESTS = 10
ROUNDS = 3
VARIANTS = ("defaults", "public switches", "unlogged.py")
MODEL = "gpt-4o-mini"
REPLY = "Your order of two large pizzas will be ready for pickup in about twenty minutes."
MESSAGES = [
    {"role": "system", "content": "You take orders for a pizza shop. Be brief. " * 20},
    *[
        {"role": "user", "content": "When will my order be ready?"},
        {"role": "assistant", "content": REPLY},
    ]
    * 3,
    {"role": "user", "content": "Could you say that again?"},
]


async def measure_variant(variant: str, address: str) -> dict[str, float]:
    """Return the mean processor time of a streamed and of a whole request, in milliseconds."""
    from voicelab_gui.config.models.providers import LanguageModel
    from voicelab_gui.providers import remote
    from voicelab_gui.providers.base import ChatRequest, make_null_meter
    from voicelab_gui.providers.rate_limits import RateLimiter

    if variant == "defaults":
        remote.unlogged = lambda arguments: arguments | {"no-log": False}
    elif variant == "public switches":
        remote.litellm.turn_off_message_logging = True
        remote.litellm.disable_streaming_logging = True
        remote.unlogged = lambda arguments: arguments | {"no-log": True}
    chat = remote.RemoteChat(
        LanguageModel(model=f"openai/{MODEL}", api_base=address), RateLimiter()
    )
    request, meter = ChatRequest(MESSAGES), make_null_meter("agent")

    async def time_requests(count: int, *, streamed: bool) -> float:
        start = time.process_time()
        for _ in range(count):
            reply = await chat.reply(request, meter, (lambda text: None) if streamed else None)
            assert reply.text == REPLY
        await asyncio.sleep(0.5)  # litellm finishes its bookkeeping in the background.
        return 1000 * (time.process_time() - start) / count

    times = {}
    for kind in ("streamed", "whole"):
        await time_requests(WARM_UP_REQUESTS, streamed=kind == "streamed")
        times[kind] = await time_requests(REQUESTS, streamed=kind == "streamed")
    return times


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from tests.support.model_server import ModelServer

    results: dict[str, list[dict[str, float]]] = {variant: [] for variant in VARIANTS}
    with ModelServer() as server:
        server.model(MODEL, REPLY)
        for _ in range(ROUNDS):
            for variant in VARIANTS:
                command = [sys.executable, __file__, variant, server.url]
                results[variant].append(json.loads(subprocess.check_output(command)))
    print(f"Processor time per request: the median of {ROUNDS} rounds of {REQUESTS} requests")
    for kind in ("streamed", "whole"):
        times = {name: [result[kind] for result in rounds] for name, rounds in results.items()}
        medians = {name: statistics.median(values) for name, values in times.items()}
        for name, values in times.items():
            print(
                f"{kind}, {name}: {medians[name]:.2f} ms ({min(values):.2f} to {max(values):.2f})"
            )
        saving = 1 - medians["unlogged.py"] / medians["public switches"]
        print(f"{kind}: unlogged.py saves {saving:.0%} compared with the public switches")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(asyncio.run(measure_variant(*sys.argv[1:]))))
    else:
        main()
