"""Speed and memory of each rule, feature, format and interface, against the targets.

    python -m tests.benchmarks.run [FOLDER] [--only SECTION ...]

FOLDER holds real transcripts. Without it, the sections that need them use made-up sessions, and say so. Jev is an
asker that answers at once, or a loopback server. Everything is written to a temporary folder.
"""

import argparse
import compileall
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache, partial
from statistics import median

from jevcompact import (
    CompactResult,
    FolderArchive,
    HistoryTooLarge,
    advice_prompt,
    collect_tool_calls,
    compact,
    compact_to_budget,
    recall,
)
from jevcompact.core.limits import MAX_CALLS, MAX_SIZE
from jevcompact.evaluation import as_plain
from tests.benchmarks import synthetic
from tests.benchmarks.measuring import ROOT, RUNS, peak_bytes, process, seconds, show
from tests.benchmarks.transcripts import read_bytes, transcripts_in
from tests.jev.standin import StandIn
from tests.plugin.events import request

COMMAND = [sys.executable, "-m", "jevcompact"]
PLUGIN = [sys.executable, "-E", "-m", "jevcompact.plugin"]

# Targets.
IMPORT_MS = 25
TIMES_JSON_LOADS = {"budget": 30, "threshold": 7}
COMMAND_TIMES_JSON_LOADS = 15
MEMORY_TIMES_INPUT = 10
COMMAND_MEMORY_TIMES_INPUT = 6
DICT_ARCHIVE_TIMES_NONE = 1.2
GROWTH = 1.5  # the time for a byte of a large input, against that for a byte of a small one
WAIT_SECONDS = 0.5


def answer(name):
    """Keeps a fifth of the results and three fifths of the calls."""
    return 0.9 if name[-1] in ("123456" if name.startswith("call") else "12") else 0.1


class InstantAsker:
    def ask(self, state, questions):
        return {"answers": {name: {"noul": answer(name)} for name in questions}}


RULES = {"budget": compact_to_budget, "threshold": partial(compact, asker=InstantAsker())}
with_asker = partial(compact_to_budget, asker=InstantAsker())


def tokens_of(messages):
    return compact_to_budget(messages, keep=1).stats.tokens_before


def with_ceiling(messages, share):
    """The budget rule, with a ceiling at this share of the tokens in `messages`."""
    return partial(compact_to_budget, token_limit=max(int(share * tokens_of(messages)), 1))


def advice_for(messages):
    calls = collect_tool_calls(messages)
    return json.dumps({call.id: [7, "import", "error"] for call in calls[::5]})


@cache
def sessions_in(folder):
    """Each session as the JSON text of its plain messages."""
    if folder is None:
        return [json.dumps(synthetic.session("plain", calls)) for calls in (20, 50, 100, 200, 400)]
    no_stats = compact_to_budget([]).stats
    texts = []
    for _, transcript in transcripts_in(folder):
        plain = CompactResult(as_plain(transcript.items), [], no_stats).to_dict()["messages"]
        texts.append(json.dumps(plain))
    return texts


def described(count, folder):
    return f"{count} {'real' if folder else 'made-up'} sessions"


def parse_lines(data):
    rows = []
    for line in data.splitlines():
        with suppress(ValueError):
            rows.append(json.loads(line))
    return rows


def importing(_folder):
    code = "import time; start = time.perf_counter(); import jevcompact; print(time.perf_counter() - start)"
    for flags, name in [([], "import jevcompact"), (["-S"], "  under python -S, which has loaded less")]:
        took = min(float(subprocess.check_output([sys.executable, *flags, "-c", code], cwd=ROOT)) for _ in range(9))
        show(name, 1000 * took, "ms", IMPORT_MS)


def rules(folder):
    for name, rule in RULES.items():
        times, ratios, peaks = [], [], []
        for text in sessions_in(folder):
            messages = json.loads(text)
            with suppress(HistoryTooLarge):
                times.append(seconds(rule, messages))
                ratios.append(times[-1] / seconds(json.loads, text))
                peaks.append(peak_bytes(rule, messages) / len(text))
        show(f"{name} rule, median of {described(len(times), folder)}", 1000 * median(times), "ms")
        show("  against json.loads", median(ratios), target=TIMES_JSON_LOADS[name])
        show("  peak memory against the input, median", median(peaks), target=MEMORY_TIMES_INPUT)
        show("  and at most", max(peaks), target=MEMORY_TIMES_INPUT)


def feature_seconds(messages):
    """By the clock on the wall, because a folder makes us wait for the disk."""
    took = partial(seconds, clock=time.perf_counter)
    advice = advice_for(messages)
    return {
        "alone": took(compact_to_budget, messages),
        "a dict as the archive": took(lambda: compact_to_budget(messages, archive={})),
        "a folder as the archive": took(lambda: compact_to_budget(messages, archive=FolderArchive(tempfile.mkdtemp()))),
        "advice_prompt": took(advice_prompt, messages),
        "advice": took(lambda: compact_to_budget(messages, advice=advice)),
        "an asker": took(with_asker, messages),
        "a ceiling at 80% of the tokens": took(with_ceiling(messages, 0.8), messages),
        "a ceiling at 30% of the tokens": took(with_ceiling(messages, 0.3), messages),
    }


def features(folder):
    times = [feature_seconds(json.loads(text)) for text in sessions_in(folder)]
    print(f"Against the budget rule alone, median of {described(len(times), folder)}:")
    for name in list(times[0])[1:]:
        target = DICT_ARCHIVE_TIMES_NONE if name == "a dict as the archive" else None
        show(f"  {name}", median(each[name] / each["alone"] for each in times), target=target)


def recalling(_folder):
    for size, name in [(10_000, "10 KB"), (10_000_000, "10 MB")]:
        path = tempfile.mkdtemp()
        archive = FolderArchive(path)
        ref = compact_to_budget(synthetic.ODD_SHAPES["indented JSON"](size), archive=archive).decisions[0].ref
        show(f"recall, a page of an entry of {name} in a folder", 1000 * seconds(recall, archive, ref), "ms")
        show("  finding a text that is on many lines", 1000 * seconds(recall, archive, ref, "health"), "ms")
        show("  finding a text that is absent", 1000 * seconds(recall, archive, ref, "absent"), "ms")
        show("  the command", process([*COMMAND, "recall", ref, "--archive", path]).seconds, "s", WAIT_SECONDS)


def formats(_folder):
    print(f"{'rule':10} {'format':17} calls     MB | library  json.loads  memory | the command")
    with StandIn(answer) as jev:
        for rule, sizes, options in [
            ("budget", (20, 2000), []),
            ("threshold", (20, 400), ["--rule", "threshold", "--base-url", jev.url]),
        ]:
            for format in synthetic.FORMATS:
                for calls in sizes:
                    print(format_row(rule, format, calls, options))
                    jev.requests.clear()


def format_row(rule, format, calls, options):
    items = synthetic.session(format, calls)
    data = synthetic.as_file(format, items)
    assert RULES[rule](items, format=format).changed
    took = seconds(RULES[rule], items)
    ratio = took / seconds(parse_lines, data)
    memory = peak_bytes(RULES[rule], items) / len(data)
    library = f"{1000 * took:4.0f} ms {ratio:10.0f}x {memory:6.1f}x"
    command = process([*COMMAND, "compact", *options], data)
    return f"{rule:10} {format:17} {calls:5} {len(data) / 1e6:6.2f} | {library} | {command}"


def command_line(folder):
    compacting = [*COMMAND, "compact"]
    ratios = []
    for path, _ in transcripts_in(folder) if folder else ():
        data = read_bytes(path)
        if ".jsonl" in path.name and 3e6 < len(data) < 5e6:
            ratios.append(process(compacting, data).seconds / seconds(parse_lines, data))
    if ratios:
        name = f"the command against json.loads, median of {len(ratios)} real logs of 3 to 5 MB"
        show(name, median(ratios), target=COMMAND_TIMES_JSON_LOADS)

    small = synthetic.as_file("claude-code", synthetic.session("claude-code", 1280))
    cost = process(compacting, small)
    show(f"the command on a made-up log of {len(small) / 1e6:.0f} MB that is all live context", cost.seconds, "s")
    show("  against json.loads", cost.seconds / seconds(parse_lines, small), target=COMMAND_TIMES_JSON_LOADS)
    for option, name in [("--archive", "archive"), ("--report", "report.html")]:
        paths = [os.path.join(tempfile.mkdtemp(), name) for _ in range(RUNS)]
        show(
            f"  with {option}", min(process([*compacting, option, path], small, runs=1) for path in paths).seconds, "s"
        )
    show("  with --advice-prompt", process([*compacting, "--advice-prompt"], small).seconds, "s")

    large = synthetic.as_file("claude-code", synthetic.session("claude-code", 32_000))
    large_cost = process(compacting, large, runs=1)
    show(f"the same at {len(large) / 1e6:.0f} MB", large_cost.seconds, "s")
    show("  growth", (large_cost.seconds / len(large)) / (cost.seconds / len(small)), target=GROWTH)
    show("  peak memory against the input", large_cost.peak_bytes / len(large), target=COMMAND_MEMORY_TIMES_INPUT)

    with tempfile.NamedTemporaryFile() as file:
        file.truncate(MAX_SIZE + 1)
        show(
            "refusing a file over the limit", process([*compacting, file.name], exit_code=5).seconds, "s", WAIT_SECONDS
        )


def plugin_seconds(command, given, expected):
    """Each run has an empty archive, as a session's first compaction does."""

    def stdin():
        folder = os.path.join(tempfile.mkdtemp(), "project", "session", "jevcompact")
        return json.dumps({**given, "folder": folder}).encode()

    assert expected in json.loads(subprocess.check_output([*PLUGIN, command], input=stdin(), cwd=ROOT))
    return min(process([*PLUGIN, command], stdin(), runs=1) for _ in range(RUNS)).seconds


def plugin(_folder):
    starting = plugin_seconds("start", {"options": {}, "results": []}, "tool")
    show("the plugin's Python process, at the start of a session", starting, "s", WAIT_SECONDS)
    with StandIn(answer) as jev:
        for calls in (20, 160, 800):
            messages = synthetic.session("anthropic", calls)
            messages[0] = {"role": "user", "content": [{"type": "text", "text": synthetic.PROMPT}]}
            advised = {**request(messages, scorer="model"), "advice": {"reply": advice_for(messages)}}
            cases = [
                ("writing the advice prompt", request(messages, scorer="model"), "prompt"),
                ("compacting with the advice", advised, "messages"),
                ("compacting without advice", request(messages), "messages"),
            ]
            if calls <= 160:  # a longer history does not fit one state
                cases.append(("the threshold rule", request(messages, rule="threshold", baseUrl=jev.url), "messages"))
            print(f"At {tokens_of(messages):,} tokens:")
            for name, given, expected in cases:
                show(f"  {name}", plugin_seconds("compact", given, expected), "s", WAIT_SECONDS)


def ways_to_compact(messages):
    under_a_ceiling = with_ceiling(messages, 0.1)
    return {
        "alone": lambda: compact_to_budget(messages),
        "with an archive and a ceiling at 10%": lambda: under_a_ceiling(messages, archive={}),
        "with an asker": lambda: with_asker(messages),
        "advice_prompt": lambda: advice_prompt(messages),
    }


def show_growth(name, small, large):
    """Each way to use the budget rule, on two inputs of one kind."""
    small_bytes, large_bytes = len(json.dumps(small)), len(json.dumps(large))
    print(f"{name}, {large_bytes / 1e6:.1f} MB against {small_bytes / 1e6:.1f} MB:")
    small_ways = ways_to_compact(small)
    for way, function in ways_to_compact(large).items():
        took = seconds(function, runs=1)
        growth = (took / large_bytes) / (seconds(small_ways[way]) / small_bytes)
        show(f"  {way}: {took:.2f} s, growth", growth, target=GROWTH)
    show("  peak memory against the input", peak_bytes(compact_to_budget, small) / small_bytes, "x", MEMORY_TIMES_INPUT)


def many_calls(_folder):
    small, large = (synthetic.session("plain", calls, result_lines=5) for calls in (MAX_CALLS // 20, MAX_CALLS))
    show_growth(f"{MAX_CALLS:,} calls", small, large)


def odd_shapes(_folder):
    for name, make in synthetic.ODD_SHAPES.items():
        show_growth(name, make(1_000_000), make(10_000_000))


SECTIONS = [importing, rules, features, recalling, formats, command_line, plugin, many_calls, odd_shapes]


def main():
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    args = parser.parse_args()

    sys.stdout.reconfigure(line_buffering=True)
    compileall.compile_dir(ROOT / "jevcompact", quiet=1)  # as an installed copy is
    gc.freeze()
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        os.environ.update(HOME=scratch, CLAUDE_CONFIG_DIR=scratch, CODEX_HOME=scratch)
        os.environ.pop("TYPESAFE_API_KEY", None)
        for name in args.only:
            print(f"\n# {name}")
            sections[name](args.folder)


if __name__ == "__main__":
    main()
