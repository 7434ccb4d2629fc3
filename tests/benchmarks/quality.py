"""What is kept of a folder of transcripts, beside two controls and LangChain's ClearToolUsesEdit.

    python -m tests.benchmarks.quality FOLDER [--chart docs/kept.svg]

Also: simulated askers, the tokens sent to Jev, and the token estimate against the usage in Claude Code logs.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from pathlib import Path

from jevcompact.budget.drafts import CALL_CHARS, call_size
from jevcompact.budget.terms import names_in
from jevcompact.cli.scoring import Kept, average, by_rule, drop_oldest, mask_oldest, old_size, survival
from langchain.agents.middleware import ClearToolUsesEdit
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately

from jevcompact import ScriptedAsker, collect_tool_calls, compact_to_budget, estimate_tokens
from jevcompact.cli import replay
from jevcompact.core.options import BudgetOptions
from jevcompact.core.text import flatten, to_json
from jevcompact.core.tokens import context_tokens, entry_tokens
from tests.benchmarks.transcripts import transcripts_in

SIZES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7)
COLOURS = {"budget rule": "#1a7f62", "drop oldest": "#7a8594", "mask oldest": "#b86e00", "ClearToolUsesEdit": "#7a4fc9"}


def as_langchain(past):
    messages = []
    for message in past:
        messages += [ToolMessage(result.text, tool_call_id=result.tool_use_id) for result in message.tool_results]
        calls = [{"id": use.tool_use_id, "name": use.tool, "args": use.input} for use in message.tool_uses]
        if message.role == "assistant":
            messages.append(AIMessage(message.text, tool_calls=calls))
        elif message.text:
            messages.append(HumanMessage(message.text))
    return messages


def cleared(case, **options):
    """Each old call's text and size after the edit."""
    messages = as_langchain(case.past)
    ClearToolUsesEdit(trigger=0, **options).apply(messages, count_tokens=count_tokens_approximately)
    inputs = {call["id"]: call["args"] for message in messages for call in getattr(message, "tool_calls", ())}
    results = {message.tool_call_id: message.content for message in messages if isinstance(message, ToolMessage)}
    left = [(inputs[call.tool_use_id], results[call.tool_use_id]) for call in case.old]
    return [(f"{flatten(given)}\n{text}", CALL_CHARS + len(to_json(given)) + len(text)) for given, text in left]


def clear_tool_uses(case, sizes):
    """It keeps the newest results whole and clears the rest, so keep as many as fit. Inputs go only if they must."""
    whole = [(replay.call_text(call), call_size(call)) for call in case.old]
    without_results, without_inputs = cleared(case, keep=0), cleared(case, keep=0, clear_tool_inputs=True)
    for size in sizes:
        calls = list(without_results if sum(each for _, each in without_results) <= size else without_inputs)
        used = sum(each for _, each in calls)
        for at in reversed(range(len(calls))):
            if used + whole[at][1] - calls[at][1] > size:
                break
            used, calls[at] = used + whole[at][1] - calls[at][1], whole[at]
        yield Kept([text for text, _ in calls], used)


def compare(cases):
    scores = defaultdict(list)
    for case in cases:
        sizes = [int(share * old_size(case)) for share in SIZES]
        for share, size, by_langchain in zip(SIZES, sizes, clear_tool_uses(case, sizes)):
            kept = (by_rule(case, BudgetOptions(share)), drop_oldest(case, size), mask_oldest(case, size), by_langchain)
            for name, each in zip(COLOURS, kept):
                scores[name, share].append(survival(case, each))
    table = {key: average(each) for key, each in scores.items()}
    for (name, share), row in table.items():
        print(f"{share:4} {name:18}", row)
    return table


def median_ms(function, inputs):
    times = []
    for each in inputs:
        start = time.process_time()
        function(each)
        times.append(1000 * (time.process_time() - start))
    return round(statistics.median(times), 1)


def time_beside_peer(cases):
    def peer(messages):
        ClearToolUsesEdit(trigger=0).apply(messages, count_tokens=count_tokens_approximately)

    for name, function in (("budget rule", compact_to_budget), ("ClearToolUsesEdit", peer)):
        print(name, median_ms(function, (as_langchain(case.past) for case in cases)), "ms a case, median")


def simulate_askers(cases):
    def informed(case, call, chance):
        text = replay.call_text(call)
        return float(bool(case.names & names_in(text)) + any(lines[0] in text for lines in case.edits)) / 2

    askers = {"constant": lambda *_: 0.3, "random": lambda case, call, chance: chance.random(), "informed": informed}
    for name, answer in askers.items():
        scores, chance = [], random.Random(0)
        for case in cases:
            answers = {f"result_{call.id}": answer(case, call, chance) for call in case.old}
            scores.append(survival(case, by_rule(case, BudgetOptions(), ScriptedAsker(answers))))
        print(f"{name} asker", average(scores))


def tokens_sent(transcripts):
    asker = ScriptedAsker()
    for transcript in transcripts:
        compact_to_budget(transcript.items, asker=asker)
    old = sum(not call.pinned for transcript in transcripts for call in collect_tool_calls(transcript.items))
    asked = sum(len(questions) for _, questions in asker.requests)
    tokens = sum(estimate_tokens(to_json(request)) for request in asker.requests)
    print(f"sent to Jev: {tokens / old:.0f} tokens an old call, {tokens / asked:.0f} a call that is asked about")


def estimate_error(transcripts):
    """Growth from a log's first request to its last, which leaves out the system prompt that logs do not hold."""
    ratios = {}
    for transcript in transcripts:
        points, estimate, turn, model = [], 0, None, None
        for row, entry in zip(transcript.items, transcript.entries):
            if transcript.format.name == "claude-code" and entry.role == "assistant" and entry.turn != turn:
                turn, usage = entry.turn, row["message"].get("usage", {})
                real = sum(count or 0 for key, count in usage.items() if key.endswith("input_tokens"))
                if points and 0 < real < points[-1][1]:
                    break  # the client cleared something by itself
                if real:
                    points.append((estimate, real))
                    model = row["message"]["model"]
            estimate += entry_tokens(entry, context_tokens)
        if points and points[-1][1] - points[0][1] > 10_000:
            ratios.setdefault(model, []).append((points[-1][0] - points[0][0]) / (points[-1][1] - points[0][1]))
    for model, found in [*sorted(ratios.items()), ("all", [ratio for each in ratios.values() for ratio in each])]:
        if found:
            spread = f"min {min(found):.2f}, median {statistics.median(found):.2f}, max {max(found):.2f}"
            print(f"estimate / real, {model}: {len(found)} logs, {sum(ratio < 1 for ratio in found)} under; {spread}")


def chart(table):
    parts = ['<rect width="760" height="330" fill="#fff"/>']

    def label(x, y, text, anchor="middle", colour="#333"):
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>')

    for left, column in ((50, "names"), (430, "edits")):
        label(left + 150, 20, f"{column} that survive")
        label(left + 150, 295, "size of the old calls, as a share of the original")
        for tick in (0, 0.25, 0.5, 0.75, 1):
            parts.append(f'<path d="M{left} {255 - 220 * tick}h300" stroke="#e4e4e4"/>')
            label(left - 6, 259 - 220 * tick, f"{tick:.0%}", "end")
        for share in SIZES:
            label(left + 400 * share, 273, f"{share:.0%}")
        for name, colour in COLOURS.items():
            rows = (table[name, share] for share in SIZES)
            points = " ".join(f"{left + 400 * row['size']:.0f},{255 - 220 * row[column]:.0f}" for row in rows)
            parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
    for at, (name, colour) in enumerate(COLOURS.items()):
        label(110 + 150 * at, 320, f"▬ {name}", "start", colour)
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 330" font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--chart", type=Path)
    args = parser.parse_args()

    transcripts = [transcript for _, transcript in transcripts_in(args.folder)]
    cases = [case for transcript in transcripts for case in replay.cases(transcript.entries)]
    print(len(cases), "cases,", sum(len(c.names) for c in cases), "names,", sum(len(c.edits) for c in cases), "edits")
    tokens_sent(transcripts)
    estimate_error(transcripts)
    simulate_askers(cases)
    time_beside_peer(cases)
    table = compare(cases)
    if args.chart:
        args.chart.write_text(chart(table), encoding="utf-8")


if __name__ == "__main__":
    main()
