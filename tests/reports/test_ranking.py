from tests.support.stored import desk_run
from voicelab_gui.reports.ranking import rank_agents
from voicelab_gui.reports.run_digest import digest_run


def renamed(entry, agent, **changes):
    system = entry.system.model_copy(update={"agent": agent})
    return entry.model_copy(update={"system": system, **changes})


def test_a_lead_that_could_be_luck_is_not_called_a_win(project):
    [good], [flawed] = (digest_run(desk_run(project, *wrong))[1] for wrong in ((), ("pears",)))
    broken = renamed(good, "broken", rate=None, scenarios={})
    twin, apart = renamed(good, "twin"), renamed(flawed, "apart", scenarios={})

    [found] = rank_agents([renamed(flawed, "flawed"), good])
    assert found.conclusion == (
        "desk has the highest pass rate, but these calls do not show that it is better than flawed."
    )
    assert found.agents[1].comparison_text.startswith("Inconclusive: needs")

    [found] = rank_agents([broken, apart, good, twin])
    assert "desk shares the lead" in found.conclusion
    assert [(each.name, each.comparison_text) for each in found.agents[2:]] == [
        ("apart", "No comparable scenarios"),
        ("broken", "No call passed or failed"),
    ]
    assert "nothing to rank" in next(rank_agents([broken])).conclusion
