"""Builds a run in which a lenient judge passes every call, half of them wrongly."""

import json

from tests.support.project import judge, scenario, script


def lenient(request):
    """Answer as a judge that passes every call, but fails rude calls once it is given examples."""
    text = request["messages"][-1]["content"]
    is_rude = "Examples from" in text and "rude" in text.partition("The criterion")[0]
    verdict = "fail" if is_rude else "pass"
    return json.dumps({"reason": "Seems fine.", "evidence": [1], "verdict": verdict, "score": 4})


def judged_run(project, server, calls=24, **metric):
    """Run calls that alternate between kind and rude, and return the run's folder."""
    project.file("metrics/polite.json", "metric", **judge(**metric))
    lines = (f"{'rude' if number % 2 else 'kind'} {number}" for number in range(calls))
    cases = [scenario(line, caller=script(line), metrics=[]) for line in lines]
    models = {"judge": server.model("judge", lenient)}
    project.run(project.suite(None, *cases, metrics=["metrics/polite.json"], models=models))
    return project.last_run
