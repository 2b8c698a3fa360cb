"""Describes a comparison of two runs in sentences, for the terminal, the window and reports."""

from collections.abc import Callable, Iterator
from typing import Any

from voicelab_gui.util.text import format_count, format_duration

_TONES = {"better": "pass", "same": "pass", "worse": "fail", "inconclusive": "warning"}


def format_comparison_lines(comparison: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each line that describes a comparison, starting with the verdict.

    Each line comes with the tone to show it in: "pass", "fail", "warning" or "" for neutral.
    """
    verdict = comparison["verdict"]
    before, after = comparison["pass_rates"]
    line = f"{verdict.capitalize()}."
    if regressed := comparison["regressed"]:
        count = format_count(len(regressed), "scenario")
        line += f" {count} got worse by more than chance explains."
    if comparison["scenarios"]:
        line += (
            f" Over {format_count(comparison['scenarios'], 'scenario')} the pass rate went from "
            f"{before:.0%} to {after:.0%}: {_format_difference(comparison, '{:+.0%}'.format)}."
        )
    yield line, _TONES[verdict]
    if verdict == "same":
        margin = 100 * comparison["margin"]
        yield f"The change is within the margin of {margin:g} percentage points.", ""
    elif verdict == "inconclusive":
        yield _advise_on_inconclusive(comparison), ""
    for change in regressed:
        yield f"Broke: {_format_scenario_change(change)}", "fail"
    listed = {(change["scenario"], change["agent"]) for change in regressed}
    for change in comparison["broke"]:
        if (change["scenario"], change["agent"]) not in listed:
            text = _format_scenario_change(change)
            yield f"Broke: {text}, but chance could explain that.", "warning"
    for change in comparison["mended"]:
        yield f"Fixed: {_format_scenario_change(change)}", "pass"
    if latency := comparison["latency_ms"]:
        yield f"Latency: {latency['verdict']}, {_format_difference(latency, _format_signed_ms)}", ""
    if cost := comparison["cost_usd"]:
        yield f"Cost: {cost['verdict']}, {_format_difference(cost, '{:+.4f} USD'.format)}", ""
    yield from ((warning, "warning") for warning in comparison["warnings"])


def _advise_on_inconclusive(comparison: dict[str, Any]) -> str:
    if comparison["needs_judged_calls"]:
        return "Calls that neither passed nor failed could change the verdict. Run them again."
    more = format_count(comparison["more_calls_needed"], "more call")
    advice = f"About {more}, split between the two runs, would give a conclusive result."
    if comparison["needs_more_scenarios"]:
        advice += (
            " Add scenarios rather than repeats, because the change varies widely from one "
            "scenario to another."
        )
    return advice


def _format_scenario_change(change: dict[str, Any]) -> str:
    before, after = map("{} of {}".format, change["passes"], change["calls"])
    return f"{change['scenario']} / {change['agent']} (passed {before} before, {after} now)"


def _format_difference(figure: dict[str, Any], format_value: Callable[[float], str]) -> str:
    difference, low, high = map(format_value, (figure["difference"], *figure["interval"]))
    return f"{difference} (95% interval {low} to {high})"


def _format_signed_ms(milliseconds: float) -> str:
    sign = "-" if round(milliseconds) < 0 else "+"
    return f"{sign}{format_duration(abs(milliseconds) / 1000)}"
