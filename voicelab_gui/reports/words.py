"""A comparison in sentences, the same in a terminal, the window and a report."""

from collections.abc import Iterator
from typing import Any

from voicelab_gui.core.problems import counted

_TONES = {"better": "pass", "same": "pass", "worse": "fail", "inconclusive": "warning"}
_FIGURES = (("latency_ms", "Latency", "{:+,.0f} ms"), ("cost_usd", "Cost", "{:+.4f} USD"))


def comparison_lines(comparison: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each with its tone: pass, fail, warning or none. The first is the verdict."""
    verdict, (before, after) = comparison["verdict"], comparison["pass_rates"]
    line = f"{verdict.capitalize()}."
    if comparison["scenarios"]:
        line += (
            f" Over {counted(comparison['scenarios'], 'scenario')} the pass rate went from "
            f"{before:.0%} to {after:.0%}: {_change(comparison, '{:+.0%}')}."
        )
    yield line, _TONES[verdict]
    if verdict == "same":
        yield f"That is within the margin of {100 * comparison['margin']:g} points.", ""
    elif verdict == "inconclusive":
        how = " Add scenarios: these disagree." * comparison["needs_more_scenarios"]
        more = counted(comparison["more_calls_needed"], "more call")
        yield f"About {more}, shared between the two, would settle it.{how}", ""
    for key, tone in (("broke", "fail"), ("mended", "pass")):
        for each in comparison[key]:
            was, now = each["calls"]
            change = (
                f"{was} of {was} to 0 of {now}"
                if key == "broke"
                else f"0 of {was} to {now} of {now}"
            )
            yield f"{key.capitalize()}: {each['scenario']} / {each['agent']} ({change})", tone
    for key, name, form in _FIGURES:
        if figure := comparison[key]:
            yield f"{name}: {figure['verdict']}, {_change(figure, form)}", ""
    yield from ((warning, "warning") for warning in comparison["warnings"])


def _change(figure: dict[str, Any], form: str) -> str:
    step, low, high = map(form.format, (figure["difference"], *figure["interval"]))
    return f"{step} (95% interval {low} to {high})"
