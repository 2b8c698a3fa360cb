import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.project import contains, scenario
from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.store.index import IndexCell, IndexQuery, IndexRow, RunIndex
from voicelab_gui.workflows.results.catalogue import IndexedRun

WORDS = st.text(st.sampled_from("aAb \"'%_*ßÉ東"), max_size=8)
CALLS = st.lists(st.tuples(st.sampled_from(OUTCOMES), st.none() | st.integers(0, 5), WORDS))


def make_row(number, outcome, value):
    texts = dict.fromkeys(("scenario", "agent", "reason", "cause", "persona", "line"), "")
    return IndexRow(
        id=str(number), repeat=1, outcome=outcome, tags=[], seconds=value, latencies_ms=[],
        latency_ms=None, cost_usd=None, costs={}, means={}, composites={},
        scores={} if value is None else {"it's": IndexCell(status="pass", value=value)}, **texts,
    )  # fmt: skip


@settings(max_examples=60)
@given(CALLS, WORDS, st.sampled_from(("", *OUTCOMES)), st.booleans(), st.booleans())
def test_the_index_filters_and_sorts_as_a_plain_list_would(
    calls, search, outcome, by_metric, descending
):
    index = RunIndex(Path("run"))
    index.write([(make_row(n, *call[:2]), call[2]) for n, call in enumerate(calls)], {})
    order = "it's" if by_metric else "seconds"
    query = IndexQuery(search, outcome, sort_by=order, by_metric=by_metric, descending=descending)
    wanted = sorted(
        (value is None, (value or 0) * (-1 if descending else 1), number)
        for number, (call_outcome, value, words) in enumerate(calls)
        if outcome in ("", call_outcome) and search.strip().casefold() in words.casefold()
    )
    assert index.count(query) == len(wanted)
    assert [int(row.id) for row in index.read_page(query, 1, 100)] == [n for *_, n in wanted[1:]]


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: b"not a database" * 500,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:8192] + b"\xff" * (len(whole) - 8192),
    ],
    ids=["emptied", "overwritten", "cut", "later pages"],
)
def test_a_damaged_index_is_built_again(project, damage, is_open):
    agent = project.python_agent("def reply(text):\n    return 'We open at nine'")
    project.run(project.suite(agent, scenario(metrics=[contains("nine")]), repeats=3))
    run, query = IndexedRun(project.last_run.path), IndexQuery("open at")
    before = run.index.read_page(query, 0, 10)
    [file] = Path(os.environ["VOICELAB_HOME"], "index").glob("*.sqlite")
    file.write_bytes(damage(file.read_bytes()))
    run = run if is_open else IndexedRun(run.path)
    assert run.index.read_page(query, 0, 10) == before and len(before) == 3
    assert len(run.entries) == 1
