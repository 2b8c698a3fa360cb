"""Measures thousands of text calls, compared with promptfoo and with a bare HTTP client.

    python benchmarks/scale.py [http] [model] [growth]

`make bench` installs promptfoo into .peers/.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from load.processes import HERE, Cost, StandIn, cost_of, stand_in, voicelab
from load.suites import CHECKS, LINES, http_agent, model_agent, three_turns, write_suite

CALLS = 1000
ROUNDS = 3
PEERS = Path(__file__).resolve().parents[1] / ".peers" / "node_modules" / ".bin"
_DISABLED_FEATURES = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")


@dataclass(frozen=True)
class Timing:
    """The time and resources that one tool needed for all its calls."""

    cost: Cost
    calling_s: float
    """The seconds from the first request to the last answer, measured by the agent."""


def time_calls(desk: StandIn, calls: int, work: Callable[[Path], Cost]) -> Timing:
    """Run `work` in a temporary folder, and check that the agent received every line."""
    with tempfile.TemporaryDirectory() as folder:
        cost = work(Path(folder))
    seen = desk.report()
    assert seen["said"] == dict.fromkeys(LINES, calls), (seen, cost.printed[-2000:])
    return Timing(cost, seen["seconds"])


def time_voice_lab(desk: StandIn, agent: dict[str, Any], calls: int, at_once: int) -> Timing:
    """Time `voicelab run` on this many calls, and check that they all pass."""

    def work(folder: Path) -> Cost:
        # A suite may repeat a scenario a thousand times at most.
        scenarios = [three_turns(f"Part {n}") for n in range(calls // CALLS)]
        size = {"repeats": CALLS, "concurrency": at_once}
        suite = write_suite(folder, "load", agents=[agent], scenarios=scenarios, **size)
        cost = cost_of(voicelab("run", suite, "--out", "run"), folder)
        info = json.loads((folder / "run" / "run.json").read_bytes())
        assert info["counts"]["pass"] == calls, cost.printed[-2000:]
        print(*(f"  Voice Lab said: {note}\n" for note in info["notes"]), end="")
        return cost

    return time_calls(desk, calls, work)


def time_bare_client(desk: StandIn, kind: str, at_once: int) -> Timing:
    """Time the same requests from a client that stores and reports nothing."""
    command = [sys.executable, HERE / "bare_client.py", kind, desk.host, CALLS, at_once]
    return time_calls(desk, CALLS, lambda folder: cost_of(list(map(str, command)), folder))


def time_promptfoo(desk: StandIn, at_once: int) -> Timing:
    """Time the same requests from promptfoo, with one test for each turn.

    promptfoo does not have to keep a call's turns in order, which works in its favour.
    """
    body = {"message": "{{prompt}}", "session_id": "{{call}}"}
    request = {"url": http_agent(desk.host)["url"], "method": "POST", "body": body}
    request |= {"headers": {"Content-Type": "application/json"}, "transformResponse": "json.reply"}
    tests = [
        {"vars": {"line": line, "call": str(call)}, "assert": [{"type": "icontains", "value": it}]}
        for call in range(CALLS)
        for line, it in zip(LINES, CHECKS, strict=True)
    ]
    config = {"prompts": ["{{line}}"], "providers": [{"id": "http", "config": request}]}

    def work(folder: Path) -> Cost:
        (folder / "peer.json").write_text(json.dumps(config | {"tests": tests}), encoding="utf-8")
        program = shutil.which("promptfoo", path=PEERS)
        assert program, "promptfoo is not installed. Run: make bench BENCHMARKS=scale"
        env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        env |= {f"PROMPTFOO_DISABLE_{name}": "1" for name in _DISABLED_FEATURES}
        # promptfoo sends a request even to say that telemetry is off. The stand-in agent is set
        # as its proxy, so that the request is refused.
        env |= {"all_proxy": f"http://{desk.host}", "no_proxy": "127.0.0.1"}
        env |= {"PROMPTFOO_CONFIG_DIR": str(folder)}
        options = f"-c peer.json -j {at_once} --no-cache --no-table --no-progress-bar".split()
        cost = cost_of([program, "eval", *options], folder, env)
        assert f"{len(tests):,} passed" in cost.printed, cost.printed[-2000:]
        return cost

    return time_calls(desk, CALLS, work)


def measure_medians(works: dict[str, Callable[[], Timing]]) -> list[Timing]:
    """Time each tool several times, and print and return the medians.

    The tools take turns, so that changes in the machine's load affect them equally.
    """
    rounds, found = [[work() for work in works.values()] for _ in range(ROUNDS)], []
    for name, timings in zip(works, zip(*rounds, strict=True), strict=True):
        costs = [(t.cost.seconds, t.cost.cpu_seconds, t.cost.megabytes) for t in timings]
        seconds, cpu, megabytes = map(statistics.median, zip(*costs, strict=True))
        calling = statistics.median(each.calling_s for each in timings)
        print(
            f"  {name}: {seconds:.1f} s in all, {calling:.1f} s from first request to last; "
            f"{cpu:.1f} s of processor; {megabytes:.0f} MB"
        )
        found.append(Timing(Cost(seconds, cpu, megabytes, ""), calling))
    return found


def http() -> None:
    """Compare Voice Lab with promptfoo and the bare client, on an HTTP agent."""
    print(f"{CALLS:,} three-turn calls to an agent that takes 50 ms, 50 at a time")
    with stand_in("desk.py", 0.05) as desk:
        voice_lab, peer, limit = measure_medians(
            {
                "Voice Lab": lambda: time_voice_lab(desk, http_agent(desk.host), CALLS, 50),
                "promptfoo": lambda: time_promptfoo(desk, 50),
                "bare client": lambda: time_bare_client(desk, "agent", 50),
            }
        )
    for what, of in (("In all", lambda t: t.cost.seconds), ("Calling", lambda t: t.calling_s)):
        rate, slower = of(peer) / of(voice_lab), of(voice_lab) / of(limit)
        print(f"  {what}: {rate:.2f}x promptfoo's rate; {slower:.2f}x the bare client's time")


def model() -> None:
    """Compare Voice Lab with the bare client, on a model that is called through litellm."""
    print("The same through litellm, to a model that takes 500 ms, 100 at a time")
    with stand_in("desk.py", 0.5) as desk:
        voice_lab, limit = measure_medians(
            {
                "Voice Lab": lambda: time_voice_lab(desk, model_agent(desk.host), CALLS, 100),
                "bare client": lambda: time_bare_client(desk, "model", 100),
            }
        )
    print(
        f"  First request to last: {voice_lab.calling_s / limit.calling_s:.2f}x the bare client's"
    )


def growth() -> None:
    """Measure how time and memory grow with ten times as many calls."""
    print("Ten times the calls")
    with stand_in("desk.py", 0.05) as desk:
        agent = http_agent(desk.host)
        small, large = (
            each.cost
            for each in measure_medians(
                {
                    f"{n:,} calls": lambda n=n: time_voice_lab(desk, agent, n, 50)
                    for n in (CALLS, 10 * CALLS)
                }
            )
        )
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    print(f"  {time:.1f}x the time; {memory:.2f}x the memory")


if __name__ == "__main__":
    for part in (http, model, growth):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
