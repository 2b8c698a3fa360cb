"""Writes runs as JUnit XML, with one test case per call. Failures and errors are kept distinct."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

from voicelab_gui.reports.metric_coverage import MetricCoverageCounter
from voicelab_gui.store.run_folder import NO_PLAN_MESSAGE, CallResult, RunFolder
from voicelab_gui.util.printable import make_printable

_ILLEGAL_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def render_junit(runs: Sequence[RunFolder], *, strict: bool = False) -> str:
    """Return a JUnit XML document with one test suite per run.

    With `strict`, each metric that applied to no call adds a test case with an error.
    """
    report = JUnitXml()
    for run in runs:
        # add_testsuite would merge two runs of one suite.
        report.append(_build_suite(run, strict=strict))  # type: ignore[no-untyped-call]
    report.update_statistics()  # type: ignore[no-untyped-call]
    xml = ElementTree.tostring(report._elem, encoding="unicode")
    # Jenkins and GitLab would publish any file that a transcript names in an attachment marker.
    xml = make_printable(_ILLEGAL_IN_XML.sub("\ufffd", xml)).replace(
        "[[ATTACHMENT|", "[ [ATTACHMENT|"
    )
    return '<?xml version="1.0" encoding="utf-8"?>\n' + xml


def _build_suite(run: RunFolder, *, strict: bool) -> TestSuite:
    counter = MetricCoverageCounter()
    cases = []
    for result in run.load_results():
        counter.add(run, result.call, result.verdict)
        cases.append(_build_call_case(run, result))
    coverage = counter.summary()
    for metric in coverage.strict_errors if strict else ():
        name = f"{metric.scenarios[0]}: the metric {metric.name} applied"
        cases.append(_build_error_case(name, f"{run.info.name}.{metric.agent}", str(metric)))
    if not run.has_plan:
        cases.append(_build_error_case("The run is complete", run.info.name, NO_PLAN_MESSAGE))

    suite = TestSuite(run.info.name)
    suite.timestamp = run.info.started.isoformat(timespec="seconds")
    suite.add_property("checks_ran", str(coverage.ran))
    suite.add_property("checks_total", str(coverage.total))
    suite.add_testcases(cases)
    messages = (metric.message(strict=strict) for metric in coverage.never_applied)
    ElementTree.SubElement(suite._elem, "system-out").text = "\n".join([str(coverage), *messages])
    return suite


def _build_error_case(name: str, group: str, message: str) -> TestCase:
    case = TestCase(name, group, 0)
    case.result = [Error(message, "error")]
    return case


def _build_call_case(run: RunFolder, result: CallResult) -> TestCase:
    call, record, verdict = result.call, result.record, result.verdict
    seconds = record.end_event.at if record.end_event else 0
    case = TestCase(f"{call.scenario} #{call.repeat}", f"{run.info.name}.{call.agent}", seconds)
    if not record.start_event.timed:
        del case._elem.attrib["time"]
    if verdict.outcome != "pass":
        problem = (Failure if verdict.outcome == "fail" else Error)(verdict.reason, verdict.outcome)
        problem.text = "\n".join(
            f"{score.status}{' (advisory)' if score.advisory else ''}: {name}: {score.reason}"
            for name, score in verdict.scores.items()
        )
        case.result = [problem]
    transcript = [f"{turn.number} {turn.speaker}: {turn.text}" for turn in record.turns]
    case.system_out = "\n".join([*transcript, f"Stored in {run.call_folder(call.id).path}"])
    return case
