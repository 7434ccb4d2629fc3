"""Fit the budget rule's weights to a file of labelled needs, and to the edits that replaying the transcripts finds.

    python -m tests.benchmarks.fit LABELS FOLDER             print the weights
    python -m tests.benchmarks.fit LABELS FOLDER --write     put them in jevcompact/budget/weights.py
    python -m tests.benchmarks.fit LABELS FOLDER --check     score each owner with weights fitted on the others
    python -m tests.benchmarks.fit LABELS FOLDER --ablate    the same, without each signal in turn

The labels and scores are those of `jevcompact evaluate`. A need survives only if all of its evidence does, so the fit
does not predict single blocks. It maximises a smooth form of the score itself: a block is kept the more surely the
further its score is above the one at which the room runs out.
"""

import argparse
import re
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from jevcompact.archive.archiver import Archiver
from jevcompact.budget import scores, weights
from jevcompact.budget.activity import activities_of
from jevcompact.budget.blocks import layouts_of
from jevcompact.budget.candidates import candidates_among
from jevcompact.budget.holds import held_calls
from jevcompact.budget.signals import SourceSignals, on_topic, present_of, source_signals
from jevcompact.core.options import BudgetOptions
from jevcompact.evaluation import average, by_rule, need_scores, needs_table, replay_scores, replay_table
from jevcompact.pipeline import Compaction
from tests.benchmarks.transcripts import labelled_by_owner, replayed_by_owner

SIGNALS = (*SourceSignals._fields, "on_topic")
SIZES = (0.2, 0.3, 0.5)
EDITS_WEIGHT = 1.0  # of all the edits, against all the needs
PENALTY = 0.0003
GAP_CHARS = 30  # about what a block costs beyond its text


class Example(NamedTuple):
    """A case as numbers. A target is a need or an edit: for each piece of it, the blocks that hold that piece."""

    signals: np.ndarray  # a row for each block
    chars: np.ndarray
    spare: float
    targets: list
    target_weight: float


def example_of(case, targets, target_weight):
    past = Compaction(case.past, BudgetOptions())
    activities = activities_of(past.calls)
    held = held_calls(past.calls, activities)
    candidates = candidates_among(past.calls, activities, held, Archiver({}))
    present = present_of(past.entries, past.calls, activities, None)
    layouts = [layouts_of(candidate, with_blocks=True) for candidate in candidates]

    rows, texts = [], []
    for candidate, of_call, described in zip(candidates, layouts, on_topic(candidates, layouts, present.topic)):
        for source, layout, own in zip(candidate.sources, of_call, described):
            if own:
                rows += [[*source_signals(candidate, source, present), each] for each in scores.smoothed(own)]
                texts += [own_text(source, block) for block in layout.blocks]

    bare = by_rule(case, BudgetOptions(keep=0))
    visible = "\n".join([case.fixed_text, *bare.texts])
    joined, starts = "".join(texts), [0, *accumulate(map(len, texts))]
    located = [[holders(piece, joined, starts) for piece in target if piece not in visible] for target in targets]
    chars = np.array([len(text) + GAP_CHARS for text in texts])
    spare = BudgetOptions.keep * case.size - bare.size
    reachable = [target for target in located if target and all(target)]
    return Example(np.array(rows, float), chars, spare, reachable, target_weight)


def own_text(source, block):
    return "\0".join(source.text[max(start, block.start) : end] for start, end in block.stretches if end > block.start)


def holders(piece, text, starts):
    return sorted({bisect_right(starts, match.start()) - 1 for match in re.finditer(re.escape(piece), text)})


def examples_by_owner(labelled, replayed):
    needs = sum(len(case.needs) for cases in labelled.values() for case in cases)
    with_edits = sum(bool(case.edits) for cases in replayed.values() for case in cases)
    by_owner = {}
    for owner in sorted({*labelled, *replayed}):
        examples = [example_of(case, [n.evidence for n in case.needs], 1 / needs) for case in labelled.get(owner, ())]
        for case in replayed.get(owner, ()):
            if case.edits:
                examples.append(example_of(case, case.edits, EDITS_WEIGHT / with_edits / len(case.edits)))
        by_owner[owner] = [each for each in examples if each.targets and 0 < each.spare < each.chars.sum()]
    return by_owner


def fit(examples, without=()):
    """The weights, in the order of SIGNALS, scaled so that a case's scores have a spread of 1."""
    if not examples:
        raise SystemExit("no need or edit in these cases depends on what the rule chooses")
    used = np.array([name not in without for name in SIGNALS])
    signals = np.vstack([each.signals - each.signals.mean(axis=0) for each in examples]) * used
    chars = np.concatenate([each.chars for each in examples])
    spare = np.array([each.spare for each in examples])
    sizes = [len(each.chars) for each in examples]
    case_of, firsts = np.repeat(np.arange(len(examples)), sizes), np.cumsum([0, *sizes[:-1]])

    blocks, piece_starts, target_starts, target_weights = [], [], [], []
    for first, each in zip(firsts, examples):
        for target in each.targets:
            target_starts.append(len(piece_starts))
            target_weights.append(each.target_weight)
            for piece in target:
                piece_starts.append(len(blocks))
                blocks += [first + block for block in piece]
    blocks, target_weights = np.array(blocks), np.array(target_weights)
    cutoffs = np.zeros(len(examples))  # each search starts from the last

    def loss(trial):
        score = signals @ trial
        for _ in range(100):  # Newton's method, for the score at which each case's room runs out
            kept = expit(score - cutoffs[case_of])
            slope = np.add.reduceat(kept * (1 - kept) * chars, firsts)
            step = np.clip((np.add.reduceat(kept * chars, firsts) - spare) / (slope + 1e-9), -1, 1)
            cutoffs[:] += step
            if abs(step).max() < 1e-6:
                break
        margins = (score - cutoffs[case_of])[blocks]
        weakest_piece = np.minimum.reduceat(np.maximum.reduceat(margins, piece_starts), target_starts)
        return PENALTY * trial @ trial - target_weights @ expit(weakest_piece)

    fitted = minimize(loss, np.zeros(len(SIGNALS)), method="L-BFGS-B", options={"eps": 1e-3, "maxiter": 40}).x * used
    return (fitted / np.std(signals @ fitted)).round(2).tolist()


def use(fitted):
    weights.SOURCE, weights.ON_TOPIC = SourceSignals(*fitted[:-1]), fitted[-1]


def as_code(fitted):
    code = Path(weights.__file__).read_text(encoding="utf-8")
    for name, value in zip(SIGNALS, fitted):
        code = re.sub(rf"(?m)^    {name}=.*", f"    {name}={value},", code)
    return re.sub("ON_TOPIC = .*", f"ON_TOPIC = {fitted[-1]}", code)


def held_out(examples, without=()):
    """Yield each owner, while the weights are those fitted on all the others."""
    for owner in examples:
        use(fit([each for other in examples if other != owner for each in examples[other]], without))
        yield owner


def check(examples, labelled, replayed):
    """The tables of `evaluate`, with each owner's rows weighted by what they stand for."""
    settings = [BudgetOptions(keep=size) for size in SIZES]
    sums = {}
    for owner in held_out(examples):
        cases, replays = labelled.get(owner, []), replayed.get(owner, [])
        for row in needs_table(cases, settings) + replay_table(replays, settings):
            counts = {
                "needs": sum(len(c.needs) for c in cases if c.advice or "recorded" not in row.setting),
                "edits": sum(bool(case.edits) for case in replays),
                "names": sum(bool(case.names) for case in replays),
            }
            for column in counts.keys() & row.scores.keys():
                total = sums.setdefault((row.setting, row.method), {}).setdefault(column, [0, 0])
                total[0] += counts[column] * row.scores[column]
                total[1] += counts[column]
    for (setting, method), columns in sorted(sums.items()):
        shares = "  ".join(f"{column} {total / count:.3f}" for column, (total, count) in sorted(columns.items()))
        print(f"{setting:44}{method:27}{shares}")


def ablate(examples, labelled, replayed):
    for without in (None, *SIGNALS):
        rows = []
        for owner in held_out(examples, [without]):
            for case in labelled.get(owner, ()):
                rows += need_scores(case, by_rule(case, BudgetOptions()), int(BudgetOptions.keep * case.size))
            rows += [replay_scores(case, by_rule(case, BudgetOptions())) for case in replayed.get(owner, ())]
        means = average(rows)
        print(f"without {without or 'nothing':18} needs {means['needs']:.3f}  edits {means['edits']:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels")
    parser.add_argument("folder")
    for flag in ("--write", "--check", "--ablate"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args()

    labelled, replayed = labelled_by_owner(args.labels, args.folder), replayed_by_owner(args.folder)
    examples = examples_by_owner(labelled, replayed)
    code = as_code(fit([each for of_owner in examples.values() for each in of_owner]))
    print(code, flush=True)
    if args.write:
        Path(weights.__file__).write_text(code, encoding="utf-8")
    if args.check:
        check(examples, labelled, replayed)
    if args.ablate:
        ablate(examples, labelled, replayed)


if __name__ == "__main__":
    main()
