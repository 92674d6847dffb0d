"""Run whole processes in turn, and report their median time and their largest process."""

import json
import os
import subprocess
import sys
from statistics import median
from typing import NamedTuple

COSTCORE = [sys.executable, "-m", "costcore"]


# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest single process
    output: object = None


def run(command, **variables):
    """The command's output is JSON."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment.pop("COSTCORE_WORKSPACE", None)
    launched = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launched, capture_output=True, env=environment | variables)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), json.loads(done.stdout))


def in_turn(runs, **contestants):
    """Each contestant is a function that makes one run."""
    rounds = [{name: contestant() for name, contestant in contestants.items()} for _ in range(runs)]
    results = {
        name: Run(median(each[name].seconds for each in rounds), max(each[name].megabytes for each in rounds))
        for name in contestants
    }
    for name, result in results.items():
        print(f"  {name:<28}{result.seconds:8.2f} s{result.megabytes:8.0f} MB", flush=True)
    return results


def verdict(what, value, at_most=None, at_least=None, unit=""):
    met = value <= at_most if at_least is None else value >= at_least
    target = f"at most {at_most}" if at_least is None else f"at least {at_least}"
    print(f"  {what}: {value:,.2f}{unit} ({target}{unit}: {'met' if met else 'MISSED'})", flush=True)


def check_totals(report, expected):
    totals = {**report["totals"], "output": report["totals"]["output"] + report["totals"]["reasoning"]}
    assert {name: totals[name] for name in expected} == expected, (totals, expected)
    assert not totals["unpriced_calls"] and not report["problems"]
