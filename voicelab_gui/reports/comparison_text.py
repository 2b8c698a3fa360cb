"""A comparison in sentences, the same in a terminal, the window and a report."""

from collections.abc import Iterator
from typing import Any

from voicelab_gui.util.text import format_count

_TONES = {"better": "pass", "same": "pass", "worse": "fail", "inconclusive": "warning"}
_FIGURES = (("latency_ms", "Latency", "{:+,.0f} ms"), ("cost_usd", "Cost", "{:+.4f} USD"))


def format_comparison_lines(comparison: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with its tone: pass, fail, warning or none. The first is the verdict."""
    verdict, (before, after) = comparison["verdict"], comparison["pass_rates"]
    line = f"{verdict.capitalize()}."
    if regressed := comparison["regressed"]:
        line += f" {format_count(len(regressed), 'scenario')} broke by more than chance explains."
    if comparison["scenarios"]:
        line += (
            f" Over {format_count(comparison['scenarios'], 'scenario')} the pass rate went from "
            f"{before:.0%} to {after:.0%}: {_change(comparison, '{:+.0%}')}."
        )
    yield line, _TONES[verdict]
    if verdict == "same":
        yield f"That is within the margin of {100 * comparison['margin']:g} points.", ""
    elif verdict == "inconclusive":
        yield _how_to_settle(comparison), ""
    for each in regressed:
        yield f"Broke: {_scenario_change(each)}", "fail"
    is_named = {(each["scenario"], each["agent"]) for each in regressed}
    for each in comparison["broke"]:
        if (each["scenario"], each["agent"]) not in is_named:
            yield f"Broke: {_scenario_change(each)}, but chance could explain that.", "warning"
    for each in comparison["mended"]:
        yield f"Mended: {_scenario_change(each)}", "pass"
    for key, name, form in _FIGURES:
        if figure := comparison[key]:
            yield f"{name}: {figure['verdict']}, {_change(figure, form)}", ""
    yield from ((warning, "warning") for warning in comparison["warnings"])


def _how_to_settle(comparison: dict[str, Any]) -> str:
    if comparison["needs_judged_calls"]:
        return "The calls that were not judged could change the verdict. Make them again."
    more = format_count(comparison["more_calls_needed"], "more call")
    how = " Add scenarios: these disagree." if comparison["needs_more_scenarios"] else ""
    return f"About {more}, shared between the two, would settle it.{how}"


def _scenario_change(change: dict[str, Any]) -> str:
    before, after = map("{} of {}".format, change["passes"], change["calls"])
    return f"{change['scenario']} / {change['agent']} ({before} to {after})"


def _change(figure: dict[str, Any], form: str) -> str:
    step, low, high = map(form.format, (figure["difference"], *figure["interval"]))
    return f"{step} (95% interval {low} to {high})"
