from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.store.index import Cell, Query, Row, RunIndex

WORDS = st.text(st.sampled_from("aAb \"'%_*ßÉ東"), max_size=8)
CALLS = st.lists(st.tuples(st.sampled_from(OUTCOMES), st.none() | st.integers(0, 5), WORDS))


def row(number, outcome, value):
    texts = dict.fromkeys(("scenario", "agent", "reason", "cause", "persona", "line"), "")
    return Row(
        id=str(number), repeat=1, outcome=outcome, tags=[], seconds=value, latencies_ms=[],
        latency_ms=None, cost_usd=None, costs={}, means={}, composites={},
        scores={} if value is None else {"it's": Cell(status="pass", value=value)}, **texts,
    )  # fmt: skip


@settings(max_examples=60)
@given(CALLS, WORDS, st.sampled_from(("", *OUTCOMES)), st.booleans(), st.booleans())
def test_it_finds_and_sorts_as_a_plain_list_would(calls, search, outcome, by_metric, descending):
    index = RunIndex(Path("run"))
    index.write([(row(n, *call[:2]), call[2]) for n, call in enumerate(calls)], {})
    order = "it's" if by_metric else "seconds"
    query = Query(search, outcome, order=order, by_metric=by_metric, descending=descending)
    wanted = sorted(
        (value is None, (value or 0) * (-1 if descending else 1), number)
        for number, (its, value, words) in enumerate(calls)
        if outcome in ("", its) and search.strip().casefold() in words.casefold()
    )
    assert index.count(query) == len(wanted)
    assert [int(each.id) for each in index.page(query, 1, 100)] == [n for *_, n in wanted[1:]]
