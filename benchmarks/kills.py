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
Stored = dict[str, list[bytes]]


def finished(out: Path) -> Stored:
    """The stored bytes of each call that is over, by its first line."""
    if not (out / "run.json").exists():
        return {}
    run = RunFolder.open(out)
    return {
        call.scenario: [path.read_bytes() for path in sorted(folder.path.glob("*.json*"))]
        for call in run.info.calls
        if (folder := run.call_folder(call.id)).load_final_verdict()
    }


def killed_after(seconds: float, command: list[str], *, with_workers: bool) -> bool:
    """False if it was over sooner."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with suppress(psutil.TimeoutExpired):
        process.wait(seconds)
        return False
    for each in (process, *(process.children() if with_workers else ())):
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()
    return True


def one_run(desk: StandIn, suite: Path, seconds: float, seed: int, most: int) -> Counter[str]:
    chance, out, tally = random.Random(seed), suite.parent / f"run-{seed}", Counter[str]()
    command = voicelab("run", suite, "--out", out, "--resume", "--workers", 1 + seed % 2)
    kept: Stored = {}
    is_going = True
    while is_going:
        moment = chance.uniform(0, seconds) if tally["kills"] < most else 600
        is_going = killed_after(moment, command, with_workers=chance.random() < 0.5)
        now, said = finished(out), desk.report()["said"]
        tally["kills"] += is_going
        tally["kills in mid-call"] += is_going and bool(said) and len(now) < CALLS
        tally["finished calls lost or changed"] += sum(now.get(it) != kept[it] for it in kept)
        tally["finished calls made again"] += sum(said.get(it, 0) for it in kept)
        kept = now | kept
    tally["runs"] += 1
    tally["calls that did not pass"] += CALLS - (RunFolder.open(out).info.counts or {})["pass"]
    return tally


def main(kills: int) -> None:
    with tempfile.TemporaryDirectory() as name, stand_in("desk.py", 0.05) as desk:
        scenarios = [three_turns(line := f"My order is {n}", line) for n in range(CALLS)]
        fields = {"agents": [http_agent(desk.host)], "concurrency": AT_ONCE}
        suite = write_suite(Path(name), "killed", scenarios=scenarios, **fields)
        whole = cost_of(voicelab("run", suite), Path(name)).seconds
        desk.report()
        tally = Counter[str]()
        while (left := kills - tally["kills"]) > 0:
            tally.update(one_run(desk, suite, 0.7 * whole, tally["runs"], left))
    print("; ".join(f"{what}: {count}" for what, count in tally.items()))
    sys.exit(any(count for what, count in tally.items() if "calls " in what))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
