"""Measures latency error with many simultaneous `twilio` voice calls, compared with one call.

python benchmarks/voices.py [CALLS ...]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from load.phone_calls import phone_suite, write_turns
from load.processes import StandIn, cost_of, stand_in, voicelab
from load.suites import write_suite

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import find_pacing_event
from voicelab_gui.store.run_folder import RunFolder

TURNS = 10


def measure(agent: StandIn, folder: Path, calls: int) -> None:
    """Run this many calls at once, and print the latency error and the resources used."""
    suite = write_suite(folder, f"at-once-{calls}", **phone_suite(agent.host, calls, TURNS))
    cost = cost_of(voicelab("run", suite, "--out", suite.stem), folder)
    run, seen = RunFolder.open(folder / suite.stem), agent.report()
    errors, active_counts, seconds = [], [], 0.0
    for result in run.load_results():
        found, truths = find_replies(result.record), seen["replies"][result.call.scenario]
        assert len(found) == len(truths) == TURNS, (result.call.id, result.verdict.reason)
        errors += [reply.latency_ms - ms for reply, (ms, _) in zip(found, truths, strict=True)]
        active_counts += [active for _, active in truths]
        seconds += paced.at if (paced := find_pacing_event(result.record)) else 0
    stored = sum(path.stat().st_size for path in run.path.rglob("*") if path.is_file())
    print(
        f"{calls} asked for, {max(active_counts)} at once "
        f"({statistics.median(active_counts):.0f} at the median reply): "
        f"error median {statistics.median(errors):+.1f} ms, 95th percentile "
        f"{np.percentile(np.abs(errors), 95):.1f} ms, worst {max(map(abs, errors)):.0f} ms, "
        f"in {len(errors):,} replies; {run.info.result_text}.\n"
        f"  For each second of call: {1000 * cost.cpu_seconds / seconds:.1f} ms of processor "
        f"(the agent {1000 * seen['cpu_seconds'] / seconds:.1f} ms), "
        f"{stored / seconds / 1e3:.0f} kB stored. "
        f"{cost.megabytes:.0f} MB and {cost.seconds:.0f} s in all.",
        *(f"\n  Voice Lab said: {note}" for note in run.info.notes),
    )


def main() -> None:
    """Measure each number of calls on the command line, or else 1 and 100."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with stand_in("phone_agent.py", write_turns(folder, TURNS)) as agent:
            for calls in map(int, sys.argv[1:] or (1, 100)):
                measure(agent, folder, calls)


if __name__ == "__main__":
    main()
