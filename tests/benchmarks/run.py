"""Speed and memory for each rule, format and interface, against the targets.

    python -m tests.benchmarks.run [FOLDER]

FOLDER holds real transcripts, for the medians. Jev is an asker that answers at once, or a loopback server.
"""

import argparse
import compileall
import gc
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from jevcompact.cli.replay import as_plain

from jevcompact import CompactResult, HistoryTooLarge, compact, compact_to_budget
from tests.benchmarks import synthetic
from tests.benchmarks.transcripts import read_bytes, transcripts_in
from tests.builders import session, step
from tests.jev.standin import StandIn
from tests.plugin.events import request

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "jevcompact", "compact"]
# A child inherits its parent's peak memory, so a small process starts the one that is measured.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(code, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def answer(name):
    """Keeps a fifth of the results and three fifths of the calls."""
    return 0.9 if name[-1] in ("123456" if name.startswith("call") else "12") else 0.1


class InstantAsker:
    def ask(self, state, questions):
        return {"answers": {name: {"noul": answer(name)} for name in questions}}


RULES = {"budget": compact_to_budget, "threshold": lambda messages: compact(messages, InstantAsker())}


def seconds(function, *arguments, runs=3):
    times = []
    for _ in range(runs):
        gc.collect()
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def process(command, stdin=b"", runs=3, expected=0):
    """The best time of a whole process, and its peak memory."""
    samples = [
        subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command], input=stdin, cwd=ROOT).split()
        for _ in range(runs)
    ]
    assert all(int(code) == expected for code, _, _ in samples), command
    return min(float(took) for _, took, _ in samples), int(samples[0][2]) * (1 if sys.platform == "darwin" else 1024)


def target(name, value, limit, unit="x"):
    print(f"{name:66} {value:7.2f}{unit:3} target {limit}{unit}: {'met' if value <= limit else 'MISSED'}", flush=True)


def as_file(format, calls):
    items = synthetic.session(format, calls)
    is_log = format in ("claude-code", "codex")
    return ("".join(f"{json.dumps(row)}\n" for row in items) if is_log else json.dumps(items)).encode()


def parse_lines(data):
    rows = []
    for line in data.splitlines():
        try:
            rows.append(json.loads(line))
        except ValueError:
            continue
    return rows


def every_rule_and_format(jev):
    print(f"{'rule':10} {'format':17} calls     MB | library ms  peak/input | command ms  peak MB")
    for rule, sizes in (("budget", (20, 2000)), ("threshold", (20, 400))):
        options = ["--rule", rule, "--base-url", jev.url] if rule == "threshold" else []
        for format in synthetic.FORMATS:
            for calls in sizes:
                items, data = synthetic.session(format, calls), as_file(format, calls)
                took, peak = process([*COMMAND, *options], data)
                library = (
                    f"{1000 * seconds(RULES[rule], items):10.1f} {peak_bytes(RULES[rule], items) / len(data):10.1f}x"
                )
                command = f"{1000 * took:10.0f} {peak / 1e6:8.0f}"
                print(f"{rule:10} {format:17} {calls:5} {len(data) / 1e6:6.2f} | {library} | {command}")


def plugin(jev):
    for calls in (20, 160):
        messages = synthetic.session("anthropic", calls)
        messages[0] = {"role": "user", "content": [{"type": "text", "text": synthetic.PROMPT}]}
        tokens = compact_to_budget(messages, keep=1).stats.tokens_before
        for rule in RULES:
            stdin = json.dumps({**request(messages), "options": {"rule": rule, "baseUrl": jev.url}}).encode()
            command = [sys.executable, "-E", "-m", "jevcompact.plugin"]
            assert "messages" in json.loads(subprocess.check_output(command, input=stdin, cwd=ROOT))
            took, peak = process(command, stdin)
            target(f"plugin, {rule}, {tokens:,} tokens, {peak / 1e6:.0f} MB", took, 0.5, " s")


def growth():
    small, large = (synthetic.session("plain", calls) for calls in (2000, 20_000))
    target(
        "budget, 20,000 calls against 2,000",
        seconds(compact_to_budget, large, runs=2) / seconds(compact_to_budget, small),
        12,
    )
    shapes = {
        "one line of 20 MB": lambda n: "some words and a name_1, " * (8 * n // 10),
        "a million empty lines": lambda n: "\n" * n,
        "indented JSON records": lambda n: json.dumps([{"id": i, "s": {"a": "ok"}} for i in range(n // 10)], indent=1),
        "lines of hashes": lambda n: "\n".join(hashlib.sha256(b"%d" % i).hexdigest()[:32] for i in range(n // 10)),
    }
    for name, text in shapes.items():
        small, large = (session(step("Bash", {"command": "x"}, text(n))) for n in (100_000, 1_000_000))
        target(
            f"budget, {name} against a tenth", seconds(compact_to_budget, large) / seconds(compact_to_budget, small), 15
        )
        target(
            "  and its peak memory against the input", peak_bytes(compact_to_budget, small) / len(json.dumps(small)), 10
        )


def large_logs():
    rate = {}
    for megabytes in (4, 100):
        data = as_file("claude-code", 320 * megabytes)
        took, peak = process(COMMAND, data, runs=3 if megabytes < 10 else 1)
        rate[megabytes] = took / len(data)
        ratio = took / seconds(parse_lines, data)
        print(f"a log of {len(data) / 1e6:.0f} MB, all of it live context: {took:.2f} s, {ratio:.0f}x json.loads")
    target("that 100 MB log's time a byte against the 4 MB one's", rate[100] / rate[4], 1.2)
    target("  and its peak memory against its size", peak / len(data), 6)
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(300 * 2**20)
        target("refusing a file of 300 MB", process([*COMMAND, file.name], expected=5)[0], 0.5, " s")


def importing():
    code = "import time; start = time.perf_counter(); import jevcompact; print(time.perf_counter() - start)"
    for flags, name in (([], "import jevcompact"), (["-S"], "  and under python -S, which has loaded less")):
        took = min(float(subprocess.check_output([sys.executable, *flags, "-c", code], cwd=ROOT)) for _ in range(9))
        target(name, 1000 * took, 40, " ms")


def real_sessions(folder):
    texts, logs = [], []
    for path, transcript in transcripts_in(folder):
        texts.append(
            json.dumps(
                CompactResult(as_plain(transcript.entries), [], compact_to_budget([]).stats).to_dict()["messages"]
            )
        )
        if ".jsonl" in path.name and 3e6 < len(data := read_bytes(path)) < 5e6:
            logs.append(process(COMMAND, data)[0] / seconds(parse_lines, data))
    for rule, limit in (("budget", 50), ("threshold", 10)):
        times, ratios, peaks = [], [], []
        for text in texts:
            messages = json.loads(text)
            try:
                times.append(seconds(RULES[rule], messages))
            except HistoryTooLarge:
                continue
            ratios.append(times[-1] / seconds(json.loads, text))
            peaks.append(peak_bytes(RULES[rule], messages) / len(text))
        target(
            f"{rule}, {len(times)} real sessions, median {1000 * statistics.median(times):.1f} ms, against json.loads",
            statistics.median(ratios),
            limit,
        )
        target(
            f"  and the median peak memory against the input (at most {max(peaks):.0f}x)", statistics.median(peaks), 10
        )
    if logs:
        target(f"command, {len(logs)} real logs of 3 to 5 MB, median against json.loads", statistics.median(logs), 15)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?")
    args = parser.parse_args()

    os.environ.pop("TYPESAFE_API_KEY", None)
    compileall.compile_dir(ROOT / "jevcompact", quiet=1)  # as an installed copy is
    gc.freeze()
    importing()
    if args.folder:
        real_sessions(args.folder)
    with StandIn(answer) as jev:
        plugin(jev)
        every_rule_and_format(jev)
    growth()
    large_logs()


if __name__ == "__main__":
    main()
