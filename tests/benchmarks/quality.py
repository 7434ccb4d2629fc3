"""What is kept, beside two controls and LangChain's ClearToolUsesEdit, and what `recall` gives back of the rest.

    python -m tests.benchmarks.quality LABELS FOLDER [--chart docs/kept.svg]

Also: simulated askers, the size of the advice prompt and of what Jev is sent, and the token estimate against the usage
in Claude Code logs. The weights are those in the code; `fit --check` gives the figures with owners held out.
"""

import argparse
import random
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path

from langchain.agents.middleware import ClearToolUsesEdit
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately

from jevcompact import ScriptedAsker, advice_prompt, collect_tool_calls, compact_to_budget, estimate_tokens, recall
from jevcompact.cli.evaluate import labelled_cases
from jevcompact.core.options import BudgetOptions
from jevcompact.core.sizes import CALL_CHARS, call_size
from jevcompact.core.text import flatten, to_json
from jevcompact.core.tokens import context_tokens, entry_tokens
from jevcompact.evaluation import Kept, average, by_rule, call_text, drop_oldest, mask_oldest, need_scores
from tests.benchmarks.transcripts import transcripts_in

SIZES = (0.2, 0.3, 0.4, 0.5, 0.7)
COLOURS = {
    "with advice": "#0b4f9c",
    "offline": "#1a7f62",
    "drop oldest": "#7a8594",
    "mask oldest": "#b86e00",
    "ClearToolUsesEdit": "#7a4fc9",
}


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
    whole = [(call_text(call), call_size(call)) for call in case.old]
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
    """Needs kept, by method and size. The row for advice is there only if every case has some."""
    scores = defaultdict(list)
    for case in cases:
        sizes = [int(share * case.size) for share in SIZES]
        for share, size, by_langchain in zip(SIZES, sizes, clear_tool_uses(case, sizes)):
            methods = {
                "offline": by_rule(case, BudgetOptions(share)),
                "drop oldest": drop_oldest(case, size),
                "mask oldest": mask_oldest(case, size),
                "ClearToolUsesEdit": by_langchain,
            }
            if all(each.advice for each in cases):
                methods["with advice"] = by_rule(case, BudgetOptions(share), advice=case.advice)
            for name, kept in methods.items():
                scores[name, share] += need_scores(case, kept, size)
    table = {key: average(each)["needs"] for key, each in scores.items()}
    print(f"{len(cases)} cases, at         ", *(f"{share:6.0%}" for share in SIZES))
    for name in COLOURS:
        if (name, SIZES[0]) in table:
            print(f"{name:21}", *(f"{table[name, share]:6.3f}" for share in SIZES))
    return table


def recall_rate(cases, rounds):
    """Of the evidence that is no longer in view, what one `recall` with `find` gives back, by a note of its call."""
    lost = found = 0
    for case in cases:
        archive, messages = {}, case.past
        for _ in range(rounds):
            messages = compact_to_budget(messages, archive=archive).messages
        left = {call.tool_use_id: call for call in collect_tool_calls(messages)}
        in_view = "\n".join([case.fixed_text, *map(call_text, left.values())])
        for piece in {piece for need in case.needs for piece in need.evidence if piece not in in_view}:
            notes = [left[call.tool_use_id].output.text for call in case.old if piece in call_text(call)]
            ref = re.search(r"recall ref=(\w+)", notes[-1])
            lost += 1
            found += bool(ref) and piece in recall(archive, ref[1], find=piece).partition("\n")[2]
    print(f"after {rounds} compactions, one recall gives back {found} of {lost} lost pieces of evidence")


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


def simulate_askers(cases, draws=4):
    """An asker's answer is noise, shifted for the calls that hold evidence by as much as gives its AUC."""
    for auc in (0.5, 0.54, 0.7, 0.9):
        shift, chance, scores = statistics.NormalDist().inv_cdf(auc) * 2**0.5, random.Random(0), []
        for case in cases * draws:
            answers = {}
            for call in case.old:
                is_needed = any(piece in call_text(call) for need in case.needs for piece in need.evidence)
                answers[f"result_{call.id}"] = statistics.NormalDist().cdf(chance.gauss(shift * is_needed, 1))
            kept = by_rule(case, BudgetOptions(), ScriptedAsker(answers))
            scores += need_scores(case, kept, int(BudgetOptions.keep * case.size))
        print(f"with an asker whose AUC is {auc}: {average(scores)['needs']:.3f} of needs")


def prompt_size(cases):
    tokens = [context_tokens(advice_prompt(case.past)) / len(case.old) for case in cases]
    print(f"advice prompt: {statistics.median(tokens):.0f} tokens an old call at the median, {max(tokens):.0f} at most")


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
    parts = ['<rect width="620" height="300" fill="#fff"/>']

    def label(x, y, text, anchor="middle", colour="#333"):
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>')

    def x_of(share):
        return 50 + 800 * (share - SIZES[0])

    label(250, 20, "needs that survive")
    label(250, 293, "size of the old calls, as a share of the original")
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts.append(f'<path d="M50 {255 - 220 * tick}h400" stroke="#e4e4e4"/>')
        label(44, 259 - 220 * tick, f"{tick:.0%}", "end")
    for share in SIZES:
        label(x_of(share), 273, f"{share:.0%}")
    for at, (name, colour) in enumerate(COLOURS.items()):
        points = " ".join(f"{x_of(share):.0f},{255 - 220 * table[name, share]:.0f}" for share in SIZES)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
        label(470, 45 + 20 * at, f"▬ {name}", "start", colour)
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 300" font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels")
    parser.add_argument("folder")
    parser.add_argument("--chart", type=Path, help="of the cases that have advice")
    args = parser.parse_args()

    cases = labelled_cases(args.labels, args.folder)
    compare(cases)
    if advised := [case for case in cases if case.advice]:
        table = compare(advised)
        if args.chart:
            args.chart.write_text(chart(table), encoding="utf-8")
    recall_rate(cases, 1)
    recall_rate(cases, 3)
    simulate_askers(cases)
    prompt_size(cases)
    time_beside_peer(cases)
    transcripts = [transcript for _, transcript in transcripts_in(args.folder)]
    tokens_sent(transcripts)
    estimate_error(transcripts)


if __name__ == "__main__":
    main()
