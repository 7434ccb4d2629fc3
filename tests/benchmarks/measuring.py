"""The time and memory of a function or a process, and the line that compares a figure with its target."""

import gc
import subprocess
import sys
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
RUNS = 3

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_bytes: int


def seconds(function, *arguments, runs=RUNS, clock=time.process_time):
    """The best of some runs, with the garbage collector on. Processor time is what other programs disturb least."""
    times = []
    for _ in range(runs):
        gc.collect()
        start = clock()
        function(*arguments)
        times.append(clock() - start)
    return min(times)


def peak_bytes(function, *arguments):
    """The most that the function holds at once, beyond its arguments."""
    tracemalloc.start()
    function(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def process(command, stdin=b"", runs=RUNS):
    """The cost of the quickest run of a whole process, in processor time."""
    costs = []
    for _ in range(runs):
        output = subprocess.check_output([sys.executable, "-S", "-c", _LAUNCHER, *command], input=stdin, cwd=ROOT)
        code, took, peak = output.split()
        assert int(code) == 0, (command, code)
        costs.append(Cost(float(took), int(peak) * _BYTES_PER_RSS_UNIT))
    return min(costs)


def show(name, value, unit="x", target=None):
    line = f"{name:76} {value:8.2f} {unit:2}"
    if target is not None:
        line += f"  target {target}: {'met' if value <= target else 'MISSED'}"
    print(line)
