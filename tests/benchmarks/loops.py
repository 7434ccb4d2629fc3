"""What a Compactor costs and saves over a long agent loop: `python -m tests.benchmarks.loops`."""

import json
import statistics
import time

from jevcompact import Compactor, compact_to_budget
from jevcompact.core.snapshots import count_unchanged

from . import synthetic

TOKEN_LIMIT = 100_000
TURNS = 500
CACHE_READ, CACHE_WRITE = 0.1, 1.25  # Anthropic's prices, as multiples of that of an uncached token


def tokens(messages):
    return compact_to_budget(messages, keep=1).stats.tokens_before


def turns_of(format):
    """The prompt, and then the messages that each turn adds."""
    write, prompt = synthetic.WRITERS[format]
    return [[prompt], *(list(write(*step)) for step in synthetic.steps(TURNS))]


def requests(compact, stores):
    history = []
    for turn in turns_of("anthropic"):
        history = history + turn
        view = compact(history)
        yield view
        if stores:
            history = view


def prices(views):
    """The changes of prefix, and each request's price. After a change, nothing is read from the cache."""
    changes, paid, previous, previous_tokens = 0, [], [], 0
    for view in views:
        if count_unchanged(previous, view) == len(previous):
            cached, written = previous_tokens, tokens(view[len(previous) :])
        else:
            changes += 1
            cached, written = 0, tokens(view)
        paid.append(CACHE_READ * cached + CACHE_WRITE * written)
        previous, previous_tokens = view, cached + written
    return changes, paid


def print_costs():
    def afresh(history):
        return compact_to_budget(history, token_limit=TOKEN_LIMIT).messages

    print(f"| Loop | Prefix changes in {TURNS} turns | Cost of 150 turns | Cost of {TURNS} turns |\n|---|---|---|---|")
    _, baseline = prices(requests(list, stores=False))
    for name, views in {
        "Not compacting": requests(list, stores=False),
        "Compactor, output stored": requests(Compactor(TOKEN_LIMIT), stores=True),
        "Compactor, full history": requests(Compactor(TOKEN_LIMIT), stores=False),
        "compact_to_budget, full history": requests(afresh, stores=False),
    }.items():
        changes, paid = prices(views)
        print(f"| {name} | {changes} | {sum(paid[:150]) / sum(baseline[:150]):.2f} | {sum(paid) / sum(baseline):.2f} |")


def quiet_turn_ratios(format, stores, copies):
    """For each turn without a step, its time over that of `json.loads` of the history."""
    compactor, history, ratios = Compactor(TOKEN_LIMIT), [], []
    for turn in turns_of(format):
        history = history + turn
        text, step = json.dumps(history), compactor.last_step
        started = time.process_time()
        fresh = json.loads(text)
        parsed = time.process_time()
        view = compactor(fresh if copies else history)
        if compactor.last_step is step:
            ratios.append((time.process_time() - parsed) / (parsed - started))
        if stores:
            history = view
    return ratios


def print_times():
    print("| Format | Output stored | Full history | Fresh copies |\n|---|---|---|---|")
    for format in synthetic.WRITERS:
        cells = []
        for stores, copies in [(True, False), (False, False), (False, True)]:
            ratios = quiet_turn_ratios(format, stores, copies)
            over = sum(ratio > 2 for ratio in ratios)
            cells.append(f"{statistics.median(ratios):.2f} ({over} of {len(ratios)} over 2)")
        print(f"| {format} | {' | '.join(cells)} |")


if __name__ == "__main__":
    print_costs()
    print()
    print_times()
