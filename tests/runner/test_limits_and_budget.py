from itertools import pairwise

import pytest
from aiohttp import web

from tests.support.desk import cases
from tests.support.project import model_agent, scenario

ONE_CALL_USD = 100 * 2.5e-6 + 10 * 1e-5


@pytest.mark.parametrize("workers", [1, 2])
def test_a_limit_on_requests_at_once_holds_over_all_workers(project, desk, workers):
    desk.delay_s = 0.05
    limits = [{"provider": desk.url, "concurrency": 3}]
    suite = project.suite(desk.agent(), *cases(12), concurrency=12, limits=limits)

    assert project.run(suite, workers=workers)["counts"]["pass"] == 12
    assert desk.max_busy in (2, 3)


def test_requests_are_spaced_to_the_rate_and_the_wait_is_not_the_agents(project, desk):
    limits = [{"provider": "http", "requests_per_minute": 600}]
    summary = project.run(project.suite(desk.agent(), *cases(6), limits=limits))

    assert desk.times[-1] - desk.times[1] > 0.85
    waited_ms = 1000 * sum(event.seconds for event in project.events("waited"))
    assert sum(ms for call in summary["calls"] for ms in call["latencies_ms"]) < waited_ms / 2


def test_one_retry_after_header_delays_every_call_to_that_server(project, desk):
    async def busy_once(request, body):
        if len(desk.requests) == 1:
            return web.Response(status=429, headers={"Retry-After": "1"})
        return None

    desk.before = busy_once
    limits = [{"provider": desk.host, "requests_per_minute": 300}]
    summary = project.run(project.suite(desk.agent(), *cases(2), limits=limits))

    assert summary["counts"]["pass"] == 2
    assert next(b - a for a, b in pairwise(desk.times)) > 0.95


def test_a_budget_cuts_off_repeats_and_a_larger_budget_resumes_the_run(project, server):
    agent = model_agent(server.model("gpt-4o", "Hello"))
    suite = project.suite(agent, scenario("a"), scenario("b"), repeats=10, concurrency=8)

    summary = project.run(suite, budget_usd=5.5 * ONE_CALL_USD)

    made = [call for call in summary["calls"] if call["outcome"] == "pass"]
    assert len(server.requests["gpt-4o"]) == len(made) == 6 and summary["unfinished"] == 14
    assert [call["scenario"] for call in made] == [*"aaabbb"]
    assert summary["stopped"] == (
        "The budget of $0.001925 was reached: the run has spent $0.0021. "
        "A larger budget is needed to continue."
    )
    assert project.run(suite, resume=True)["counts"]["pass"] == 6
    assert project.run(suite, resume=True, budget_usd=1)["counts"]["pass"] == 20
    assert len(server.requests["gpt-4o"]) == 20


def test_a_budget_warns_of_a_model_with_no_price(project, server):
    summary = project.run(project.suite(model_agent(server.model("own", "Hello")), budget_usd=1))

    assert summary["notes"] == ["openai/own has no known price, so the budget does not include it."]


def test_a_mistyped_limit_is_pointed_out(project, desk):
    limits = [{"provider": name, "concurrency": 3} for name in ("http", "htpp")]
    summary = project.run(project.suite(desk.agent(), *cases(1), limits=limits))
    [note] = summary["notes"]
    assert '"htpp" has no effect' in note and '"http"' in note
