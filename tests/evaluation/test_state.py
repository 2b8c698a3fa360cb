import asyncio
import random

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from tests.support.project import contains, scenario
from tests.support.standins.bot import StandIn
from voicelab_gui.core.errors import FileError
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.runner.request import RunRequest, SuiteFile
from voicelab_gui.runner.run import Run
from voicelab_gui.util.state_diff import StateComparer

STATE = {"orders": {"a.1": {"toppings": ["olive"]}}}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from("ab"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
)


def agent(project, *calls):
    return project.python_agent(
        f"def reply(text, call):\n    return str([call.tool(n, **a) for n, a in {calls!r}])\n"
    )


def final(toppings, **more):
    expected = {"orders": {"a.1": {"toppings": toppings}}}
    return {"name": "state", "type": "final_state", "expected": expected, **more}


def topping(name, order="a.1"):
    return "top", {"order": order, "name": name}


RULES = {
    "name": "top",
    "mock": {"adds": {"orders.{order}.toppings": "{name}"}, "reads": "orders.{order}"},
}


@pytest.mark.parametrize(
    ("added", "more", "reason"),
    [
        (["basil"], {}, "as expected"),
        (["basil"], {"ordered": ["*.toppings"]}, 'toppings[0] is "olive", not "basil"'),
        (["basil", "olive"], {}, 'orders.a.1.toppings has an extra "olive"'),
        ([], {}, 'toppings is missing the item "basil"'),
    ],
)
def test_list_order_is_ignored_unless_asked_and_an_extra_item_is_named(
    project, added, more, reason
):
    case = scenario(tools=[RULES], state=STATE, metrics=[final(["basil", "olive"], **more)])
    for call in project.run(project.suite(agent(project, *map(topping, added)), case, repeats=2))[
        "calls"
    ]:
        assert reason in call["metrics"]["state"]["reason"]
        assert call["outcome"] == ("pass" if reason == "as expected" else "fail")


def test_a_rule_on_something_that_is_not_there_is_an_error_for_the_agent(project):
    project.write("state.yaml", "orders: {a.1: {toppings: [olive]}}")
    call = project.call(
        agent(project, topping("x", "b")),
        tools=[RULES],
        state_file="state.yaml",
        metrics=[final(["olive"])],
    )
    assert (call["outcome"], call["tool_calls"][0]["result"]) == (
        "pass",
        {"error": "orders.b was not found."},
    )


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        (
            "def top(order, name, state):\n    state['orders'][order]['toppings'].append(name)",
            "pass",
        ),
        (
            (
                "def top(params, db, call_index):\n    "
                "db['orders']['a.1']['toppings'] += [params['name']] * call_index"
            ),
            "pass",
        ),
        ("def top(order):\n    pass", "fail"),
        ("async def top(order, name):\n    1 / 0", "error"),
    ],
)
def test_code_changes_the_state_and_its_own_crash_is_not_the_agents(project, code, outcome):
    project.write("tools.py", code)
    tool = {"name": "top", "mock": {"source": "tools.py"}}
    call = project.call(
        agent(project, topping("basil")),
        tools=[tool],
        state=STATE,
        metrics=[final(["olive", "basil"])],
    )
    assert call["outcome"] == outcome, call["reason"]


def test_a_webhook_changes_the_state(project):
    class Hook(StandIn):
        def routes(self):
            return [web.post("/", self.answer)]

        async def answer(self, request):
            body = await request.json()
            body["state"]["orders"]["a.1"]["toppings"].append(body["arguments"]["name"])
            return web.json_response({"result": "done", "state": body["state"]})

    async def run_suite():
        async with Hook().serving() as hook:
            tool = {"name": "top", "mock": {"webhook": hook.url}}
            case = scenario(
                tools=[tool], state=STATE, metrics=[final(["olive", "basil"]), contains("done")]
            )
            suite = project.suite(agent(project, topping("basil")), case)
            return await Run(RunRequest(SuiteFile(suite), project.folder)).execute()

    assert build_run_summary(asyncio.run(run_suite()))["counts"]["pass"] == 1


def test_with_no_state_nothing_passes_and_an_empty_metric_is_refused(project):
    assert project.call(metrics=[final([])])["metrics"]["state"]["status"] == "error"
    with pytest.raises(FileError, match="No expected state is given"):
        project.call(metrics=[{"name": "state", "type": "final_state"}])


def shuffled(value):
    if isinstance(value, dict):
        return {key: shuffled(item) for key, item in value.items()}
    return (
        random.Random(0).sample([*map(shuffled, value)], len(value))
        if isinstance(value, list)
        else value
    )


@given(JSON, JSON)
def test_a_difference_is_found_exactly_where_there_is_one(one, other):
    assert not any(StateComparer().find_differences(one, shuffled(one)))
    in_order = StateComparer(is_ordered=lambda path: True)
    assert any(in_order.find_differences(one, other)) == (repr(normal(one)) != repr(normal(other)))
    assert any(StateComparer().find_differences([one], [one, other]))


def normal(value):
    if isinstance(value, dict):
        return {key: normal(value[key]) for key in sorted(value)}
    return [*map(normal, value)] if isinstance(value, list) else value


def test_partial_items_are_paired_in_whatever_way_works():
    expected, actual = [{"a": 1}, {"a": 1, "b": 2}], [{"a": 1, "b": 2, "c": 0}, {"a": 1, "c": 0}]
    assert not any(StateComparer(allows_extra_keys=True).find_differences(expected, actual))
