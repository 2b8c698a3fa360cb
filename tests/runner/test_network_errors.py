"""An error in a provider or the network never counts as the agent's failure."""

import asyncio
import json
import random
import time
from collections import Counter

from aiohttp import web

from tests.support.desk import cases
from tests.support.model_server import Refusal, Stream
from tests.support.project import contains, judge, model_agent, scenario, script

FAULTS = ("429", "500", "cut", "hang")
PASSED = json.dumps({"reason": "Fine.", "evidence": [1], "verdict": "pass"})


def one_in_five(fault_counts, seed):
    chance = random.Random(seed)

    def draw():
        fault_counts[fault := chance.choice(FAULTS) if chance.random() < 0.2 else None] += 1
        return fault

    return draw


def test_an_http_agent_behind_a_bad_network_fails_no_call(project, desk):
    draw = one_in_five(fault_counts := Counter(), seed=1)

    async def spoil(request, body):
        match draw():
            case "429":
                return web.Response(status=429, headers={"Retry-After": "0"})
            case "500":
                return web.Response(status=500)
            case "cut":
                stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
                await stream.prepare(request)
                await stream.write(b'data: {"reply": "You sa"}\n\n')
                await asyncio.sleep(0.02)
                request.transport.abort()
                return stream
            case "hang":
                await asyncio.sleep(600)
        return None

    desk.before = spoil
    counts = project.run(project.suite(desk.agent(timeout_s=2), *cases(80), concurrency=20))[
        "counts"
    ]

    assert all(fault_counts[fault] for fault in FAULTS)
    assert counts["fail"] == 0 and counts["pass"] + counts["error"] == 80
    assert (
        counts["error"] >= fault_counts["500"] + fault_counts["cut"] + fault_counts["hang"]
        and counts["pass"] > 40
    )


def test_models_behind_a_bad_network_fail_no_call(project, server):
    draw = one_in_five(fault_counts := Counter(), seed=2)

    def spoiled(answer):
        def serve(request):
            match draw():
                case "429":
                    return Refusal(429, headers={"retry-after-ms": "10"})
                case "500":
                    return Refusal(500)
                case "cut":
                    return (
                        Stream([{"content": answer[:4]}], None) if request.get("stream") else b"{"
                    )
                case "hang":
                    time.sleep(5)
            return answer

        return serve

    suite = project.suite(
        model_agent(server.model("agent", spoiled("That is booked."), timeout_s=2)),
        scenario(caller=script("Book it"), metrics=[contains("booked"), judge()]),
        models={"judge": server.model("judge", spoiled(PASSED), timeout_s=2)},
        repeats=60,
        concurrency=20,
    )
    summary = project.run(suite)

    assert all(fault_counts[fault] for fault in FAULTS)
    assert [call["reason"] for call in summary["calls"] if call["outcome"] == "fail"] == []
    assert summary["counts"]["pass"] > 40 and not summary["stopped"]
