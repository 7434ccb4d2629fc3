"""What is kept in a loop and by one compaction, what a model is sent, and how far off the token estimate is.

    python -m tests.benchmarks.quality FOLDER LABELS

FOLDER holds real transcripts, and LABELS is a labels file for them. The tables are those of `jevcompact evaluate`.
"""

import argparse
import sys
from statistics import median

from jevcompact import ScriptedAsker, advice_prompt, compact_to_budget, estimate_tokens
from jevcompact.cli.evaluate import labelled_cases, load, sessions_in
from jevcompact.cli.evaluation.loop import Comparison
from jevcompact.cli.evaluation.scores import score
from jevcompact.cli.evaluation.tables import print_cases, print_loop
from jevcompact.cli.folders import find_inputs
from jevcompact.core.text import to_json
from jevcompact.core.tokens import context_tokens, entry_tokens
from jevcompact.formats.transcript import Transcript

TOKEN_LIMITS = (60_000, 100_000)
SHARES = (0.2, 0.3, 0.5)
LEAST_GROWTH = 10_000  # tokens


def loops(folder):
    comparisons = [Comparison(limit) for limit in TOKEN_LIMITS]
    for session in sessions_in([folder]):
        for comparison in comparisons:
            comparison.add(session)
    for comparison in comparisons:
        if comparison.sessions:
            print_loop(comparison, as_json=False)
            print()


def what_is_sent(cases):
    prompts, asker = [], ScriptedAsker()
    for case in cases:
        prompts.append(context_tokens(advice_prompt(case.past)) / len(case.old))
        compact_to_budget(case.past, asker=asker)
    to_jev = sum(estimate_tokens(to_json(request)) for request in asker.requests)
    print(f"\nThe advice prompt: {median(prompts):.0f} tokens for each old call, at the median")
    print(f"Sent to Jev: {to_jev / sum(len(case.old) for case in cases):.0f} tokens for each old call")


def counts_at_each_request(log):
    """Yield our estimate and the provider's count, until the client clears something by itself."""
    estimate, last_count, turn = 0, 0, None
    for row, entry in zip(log.items, log.entries):
        if entry.role == "assistant" and entry.turn != turn:
            turn, usage = entry.turn, row["message"].get("usage", {})
            count = sum(tokens or 0 for key, tokens in usage.items() if key.endswith("input_tokens"))
            if 0 < count < last_count:
                return
            if count:
                last_count = count
                yield estimate, count
        estimate += entry_tokens(entry, context_tokens)


def token_estimate(folder):
    """Growth from a Claude Code log's first request to its last, which leaves out the system prompt and the tools."""
    ratios = []
    for name in find_inputs([folder]):
        log = Transcript(load(name).items)
        if log.format.name == "claude-code" and (counts := list(counts_at_each_request(log))):
            estimated, real = (last - first for first, last in zip(counts[0], counts[-1]))
            if real > LEAST_GROWTH:
                ratios.append(estimated / real)
    if ratios:
        spread = f"least {min(ratios):.2f}, median {median(ratios):.2f}, most {max(ratios):.2f}"
        print(f"The token estimate against the real count, in {len(ratios)} logs: {spread}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("labels", metavar="LABELS")
    args = parser.parse_args()

    sys.stdout.reconfigure(line_buffering=True)
    loops(args.folder)
    cases = labelled_cases(args.labels, args.folder)
    print_cases(cases, score(cases, SHARES), as_json=False)
    what_is_sent(cases)
    token_estimate(args.folder)


if __name__ == "__main__":
    main()
