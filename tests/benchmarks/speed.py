"""Time and memory of the library, the command line and the plugin, against their targets.

    python -m tests.benchmarks.speed FOLDER [--baseline CHECKOUT] [--only SECTION ...] [--every N]

FOLDER holds real transcripts, for the section `rules`. The other sections make up their sessions. Jev is an asker
that answers at once. Everything is written to a temporary folder.
"""

import argparse
import compileall
import importlib.util
import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import jevcompact
from jevcompact import Compactor, CompactResult, FolderArchive, collect_tool_calls, compact_to_budget, recall
from jevcompact.cli.evaluate import load
from jevcompact.cli.evaluation.sessions import as_plain
from jevcompact.cli.folders import find_inputs
from tests.benchmarks import synthetic
from tests.benchmarks.measuring import ROOT, RUNS, peak_bytes, process, seconds, show
from tests.plugin.events import request

COMMAND = [sys.executable, "-m", "jevcompact"]
PLUGIN = [sys.executable, "-E", "-m", "jevcompact.plugin"]
TOKEN_LIMIT = 100_000

# Targets.
TIMES_JSON_LOADS = 14
MEMORY_TIMES_INPUT = 5
TIMES_FOR_TENFOLD = 13
THRESHOLD_TIMES_BASELINE = 1.03  # no slower, within the noise
IDLE_TURN_TIMES_JSON_LOADS = 1
FIRST_TURN_TIMES_JSON_LOADS = 5
SEARCH_SECONDS = 1


class InstantAsker:
    """Keeps a fifth of the results and three fifths of the calls."""

    def ask(self, state, questions):
        answers = {}
        for name in questions:
            kept_digits = "123456" if name.startswith("call") else "12"
            answers[name] = {"noul": 0.9 if name[-1] in kept_digits else 0.1}
        return {"answers": answers}


def advice_for(messages):
    return json.dumps({call.id: [7, "import ... return", "self"] for call in collect_tool_calls(messages)[::5]})


def real_sessions(folder, every=1):
    """Yield each transcript as the JSON text of its plain messages."""
    no_stats = compact_to_budget([]).stats
    for name in find_inputs([folder])[::every]:
        messages = as_plain(load(name).items)
        yield json.dumps(CompactResult(messages, [], no_stats).to_dict()["messages"])


def import_checkout(folder):
    """The package in another checkout, under another name, so that the two can be timed in turns."""
    spec = importlib.util.spec_from_file_location("baseline", Path(folder, "jevcompact", "__init__.py"))
    package = sys.modules["baseline"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def rules(args):
    baseline = args.baseline and import_checkout(args.baseline)
    budget, threshold = defaultdict(list), defaultdict(list)
    for text in real_sessions(args.folder, args.every):
        messages, parsing = json.loads(text), seconds(json.loads, text)
        took = seconds(compact_to_budget, messages)
        advised = partial(compact_to_budget, advice=advice_for(messages))
        budget["ms"].append(1000 * took)
        budget["json"].append(took / parsing)
        budget["memory"].append(peak_bytes(compact_to_budget, messages) / len(text))
        budget["advised"].append(seconds(lambda given, rule=advised: rule(given, archive={}), messages) / parsing)
        if baseline:
            budget["baseline"].append(took / seconds(baseline.compact_to_budget, messages))
        with suppress(jevcompact.HistoryTooLarge):
            took = seconds(jevcompact.compact, messages, InstantAsker())
            threshold["ms"].append(1000 * took)
            threshold["json"].append(took / parsing)
            if baseline:
                threshold["baseline"].append(took / seconds(baseline.compact, messages, InstantAsker()))

    show(f"budget rule, median of {len(budget['ms'])} sessions", median(budget["ms"]), "ms")
    show("  against json.loads", median(budget["json"]), target=TIMES_JSON_LOADS)
    show("  the same with advice and an archive", median(budget["advised"]))
    show("  peak memory against the input", median(budget["memory"]), target=MEMORY_TIMES_INPUT)
    show("  and at most", max(budget["memory"]), target=MEMORY_TIMES_INPUT)
    if baseline:
        show(f"  time against {baseline.__version__}", median(budget["baseline"]))
    show(f"threshold rule, median of {len(threshold['ms'])} sessions", median(threshold["ms"]), "ms")
    show("  against json.loads", median(threshold["json"]))
    if baseline:
        show(f"  time against {baseline.__version__}", median(threshold["baseline"]), target=THRESHOLD_TIMES_BASELINE)


def under_a_limit(messages):
    return compact_to_budget(messages, token_limit=TOKEN_LIMIT, archive={})


def growth(_args):
    for name, rule in [("budget rule", compact_to_budget), ("with a limit and an archive", under_a_limit)]:
        before = None
        for calls in (1_000, 10_000, 100_000):
            took = seconds(rule, synthetic.session("plain", calls, result_lines=5), runs=2)
            show(f"{name}, {calls:,} calls", took, "s")
            if before:
                show("  against a tenth of the calls", took / before, target=TIMES_FOR_TENFOLD)
            before = took


def shapes(_args):
    for name, make in synthetic.ODD_SHAPES.items():
        small, large = make(1_000_000), make(10_000_000)
        took = seconds(compact_to_budget, large)
        growth = took / seconds(compact_to_budget, small)
        memory = peak_bytes(compact_to_budget, small) / len(json.dumps(small))
        show(f"10 MB, {name} ({growth:.0f}x the time of 1 MB; memory {memory:.1f}x)", took, "s")


def formats(_args):
    for format in synthetic.FORMATS:
        small, large = synthetic.session(format, 20), synthetic.session(format, 2000)
        name = f"{format}, 2,000 calls (20 calls: {1000 * seconds(compact_to_budget, small):.1f} ms)"
        show(name, 1000 * seconds(compact_to_budget, large), "ms")


def first_turn_seconds(folder, text):
    """What a new Compactor takes over a history whose steps are in the archive."""
    history = json.loads(text)
    return seconds(lambda: Compactor(TOKEN_LIMIT, archive=FolderArchive(folder))(history), runs=1)


def loop(_args):
    """The caller passes the full history, parsed anew for each turn, as a server does."""
    folder = tempfile.mkdtemp()
    compactor, ratios = Compactor(TOKEN_LIMIT, archive=FolderArchive(folder)), []
    messages = synthetic.session("anthropic", 500)
    for length in range(1, len(messages) + 1, 2):
        text, step = json.dumps(messages[:length]), compactor.last_step
        started = time.process_time()
        history = json.loads(text)
        parsed = time.process_time()
        compactor(history)
        if compactor.last_step is step:
            ratios.append((time.process_time() - parsed) / (parsed - started))
    show("a turn with no step against json.loads, median", median(ratios), target=IDLE_TURN_TIMES_JSON_LOADS)

    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        took = min(pool.apply(first_turn_seconds, (folder, text)) for _ in range(RUNS))
    show("a new process's first turn, after 500 turns", 1000 * took, "ms")
    show("  against json.loads", took / seconds(json.loads, text), target=FIRST_TURN_TIMES_JSON_LOADS)


def search(_args):
    messages = synthetic.session("plain", 10_000)
    folder = tempfile.mkdtemp()
    started = time.perf_counter()
    result = compact_to_budget(messages, token_limit=TOKEN_LIMIT, archive=FolderArchive(folder))
    removed = sum(decision.action != "keep" for decision in result.decisions)
    show(f"removing {removed:,} calls into a folder", time.perf_counter() - started, "s")

    ref = re.findall(r"removed to save space; recall ref=(\w+) lists", json.dumps(result.messages))[-1]
    for name, text in [("on many lines", "return"), ("absent", "no such text")]:
        took = seconds(recall, FolderArchive(folder), ref, text, clock=time.perf_counter)
        show(f"  searching them for a text that is {name}", took, "s", SEARCH_SECONDS)


def command_line(_args):
    code = "import time; start = time.process_time(); import jevcompact; print(time.process_time() - start)"
    took = min(float(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)) for _ in range(9))
    show("import jevcompact", 1000 * took, "ms")
    for calls, runs in [(20, RUNS), (1280, RUNS), (32_000, 1)]:
        log = synthetic.as_file("claude-code", synthetic.session("claude-code", calls))
        cost = process([*COMMAND, "compact"], log, runs)
        show(f"compact, a log of {len(log) / 1e6:.2f} MB (in {cost.peak_bytes / 1e6:.0f} MB)", cost.seconds, "s")


def plugin_seconds(given, expected):
    """Each run has an empty archive, as a session's first compaction does."""

    def stdin():
        folder = os.path.join(tempfile.mkdtemp(), "project", "session", "jevcompact")
        return json.dumps({**given, "folder": folder}).encode()

    assert expected in json.loads(subprocess.check_output([*PLUGIN, "compact"], input=stdin(), cwd=ROOT))
    return min(process([*PLUGIN, "compact"], stdin(), runs=1) for _ in range(RUNS)).seconds


def plugin(_args):
    for calls in (20, 160, 800):
        messages = synthetic.session("anthropic", calls)
        messages[0] = {"role": "user", "content": [{"type": "text", "text": synthetic.PROMPT}]}
        tokens = compact_to_budget(messages, keep=1).stats.tokens_before
        asking = request(messages, scorer="model")
        advised = {**asking, "advice": {"reply": advice_for(messages)}}
        show(f"the plugin at {tokens:,} tokens, writing the advice prompt", plugin_seconds(asking, "prompt"), "s")
        show("  compacting with the advice", plugin_seconds(advised, "messages"), "s")


SECTIONS = [rules, growth, shapes, formats, loop, search, command_line, plugin]


def main():
    sections = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("--baseline", metavar="CHECKOUT", help="another release, to compare the rules with")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth transcript")
    args = parser.parse_args()

    sys.stdout.reconfigure(line_buffering=True)
    compileall.compile_dir(ROOT / "jevcompact", quiet=1)  # as an installed copy is
    sys.dont_write_bytecode = True  # the baseline is left as it is
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        os.environ.update(HOME=scratch, CLAUDE_CONFIG_DIR=scratch, CODEX_HOME=scratch)
        os.environ.pop("TYPESAFE_API_KEY", None)
        for name in args.only:
            print(f"\n# {name}")
            sections[name](args)


if __name__ == "__main__":
    main()
