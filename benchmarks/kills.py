"""Kills runs at seeded random moments, resumes each, and checks what was lost or made twice.

python benchmarks/kills.py [KILLS]
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from load.processes import StandIn, cost_of, stand_in, voicelab
from load.suites import http_agent, three_turns, write_suite

from voicelab_gui.store.run_folder import RunFolder

CALLS, AT_ONCE = 120, 8
FAILURES = (
    "finished calls lost or changed",
    "finished calls made again",
    "calls that did not pass",
)
"""The counts that must all be zero for the benchmark to pass."""
StoredCalls = dict[str, list[bytes]]


def read_finished_calls(out: Path) -> StoredCalls:
    """Return the stored bytes of each finished call, by the caller's first line."""
    if not (out / "run.json").exists():
        return {}
    run = RunFolder.open(out)
    return {
        call.scenario: [path.read_bytes() for path in sorted(folder.path.glob("*.json*"))]
        for call in run.info.calls
        if (folder := run.call_folder(call.id)).load_final_verdict()
    }


def kill_after(seconds: float, command: list[str], *, with_workers: bool) -> bool:
    """Start a command and kill it after `seconds`. Return False if it had already ended."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with suppress(psutil.TimeoutExpired):
        process.wait(seconds)
        return False
    for each in (process, *(process.children() if with_workers else ())):
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()
    return True


def kill_and_resume(
    agent: StandIn, suite: Path, seconds: float, seed: int, max_kills: int
) -> Counter[str]:
    """Kill and resume one run until it finishes, and return counts of what happened."""
    rng = random.Random(seed)
    out = suite.parent / f"run-{seed}"
    tally = Counter[str]()
    command = voicelab("run", suite, "--out", out, "--resume", "--workers", 1 + seed % 2)
    stored: StoredCalls = {}
    was_killed = True
    while was_killed:
        moment = rng.uniform(0, seconds) if tally["kills"] < max_kills else 600
        was_killed = kill_after(moment, command, with_workers=rng.random() < 0.5)
        now = read_finished_calls(out)
        lines_said = agent.report()["said"]
        tally["kills"] += was_killed
        tally["kills in mid-call"] += was_killed and bool(lines_said) and len(now) < CALLS
        tally["finished calls lost or changed"] += sum(
            now.get(line) != stored[line] for line in stored
        )
        tally["finished calls made again"] += sum(lines_said.get(line, 0) for line in stored)
        stored = now | stored
    tally["runs"] += 1
    tally["calls that did not pass"] += CALLS - (RunFolder.open(out).info.counts or {})["pass"]
    return tally


def main(kills: int) -> None:
    """Kill runs `kills` times in all, and exit with 1 if a call was lost, repeated or failed."""
    with tempfile.TemporaryDirectory() as name, stand_in("desk.py", 0.05) as agent:
        scenarios = [three_turns(line := f"My order is {n}", line) for n in range(CALLS)]
        fields = {"agents": [http_agent(agent.host)], "concurrency": AT_ONCE}
        suite = write_suite(Path(name), "killed", scenarios=scenarios, **fields)
        uninterrupted_s = cost_of(voicelab("run", suite), Path(name)).seconds
        agent.report()
        tally = Counter[str]()
        while (left := kills - tally["kills"]) > 0:
            tally.update(kill_and_resume(agent, suite, 0.7 * uninterrupted_s, tally["runs"], left))
    print("; ".join(f"{what}: {count}" for what, count in tally.items()))
    sys.exit(any(tally[failure] for failure in FAILURES))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
