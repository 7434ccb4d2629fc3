"""Fit the budget rule's weights on a folder of transcripts.

    python tests/benchmarks/fit.py FOLDER            print the weights
    python tests/benchmarks/fit.py FOLDER --write    put them in jevcompact/budget/weights.py
    python tests/benchmarks/fit.py FOLDER --check    also replay each owner with weights fitted on the others

The labels are those of `jevcompact evaluate`. Each model is a softmax over one case's names or passages, so
every case counts the same, as it does in the scores.
"""

import argparse
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from transcripts import owner_of, transcripts_in

from jevcompact.budget import weights
from jevcompact.budget.shrinking import Shrinker
from jevcompact.cli import replay
from jevcompact.cli.scoring import average, by_rule, survival
from jevcompact.core.options import BudgetOptions
from jevcompact.core.pairing import pair_calls, pinned_indexes
from jevcompact.formats.transcript import Transcript

PENALTY = 0.003
GROWTH = 1.2  # cuts are closer together than in `evaluate`, for more examples


class Example(NamedTuple):
    signals: np.ndarray
    labels: np.ndarray
    offsets: np.ndarray


class Sample(NamedTuple):
    """One case's examples. A name's heat is that of its hottest source, so it is filled in after the first fit."""

    owner: str
    quoting: Example
    names: Example
    source_signals: np.ndarray
    name_sources: list


def sample(owner, case):
    entries = Transcript(case.past).entries
    signals = Shrinker(entries, pair_calls(entries, pinned_indexes(entries, replay.PRESERVED)), (), None).signals
    sources = [source for _, source in signals.sources]
    if not signals.passages_of:
        return None
    by_source = np.array([[signals.of_source(*pair)[key] for key in weights.SOURCE] for pair in signals.sources], float)
    by_passage = np.vstack([matrix(signals.of_passages(source), weights.PASSAGE) for source in sources])
    passages = [passage for source in sources for passage in source.passages]
    quoting = Example(
        np.hstack([by_source.repeat([len(source.passages) for source in sources], axis=0), by_passage]),
        quoted_shares(case, sources, passages),
        np.log([passage.end - passage.start for passage in passages]),
    )
    used = np.array([name in case.names for name in signals.passages_of], float)
    names = Example(matrix(signals.of_names(dict.fromkeys(sources, 0)), weights.NAME), used, np.zeros(len(used)))
    rank = {source: at for at, source in enumerate(sources)}
    holders = [[rank[passage.source] for passage in places] for places in signals.passages_of.values()]
    return Sample(owner, quoting, names, by_source, holders)


def matrix(columns, order):
    return np.array([list(columns[key]) for key in order], float).T


def quoted_shares(case, sources, passages):
    """Each edit spreads one unit over the passages that hold its lines, in the sources that hold them all."""
    shares = np.zeros(len(passages))
    for lines in case.edits:
        holders = {source for source in sources if all(line in source.text for line in lines)}
        hits = np.array([sum(line in p.text for line in lines) if p.source in holders else 0 for p in passages])
        shares += hits / max(hits.sum(), 1)
    return shares


def fit_softmax(examples):
    examples = [example for example in examples if example.labels.any()]

    def loss(w):
        total, slope = 0.0, np.zeros_like(w)
        for signals, labels, offsets in examples:
            scores, shares = signals @ w + offsets, labels / labels.sum()
            odds = np.exp(scores - scores.max())
            total += np.log(odds.sum()) + scores.max() - shares @ scores
            slope += signals.T @ (odds / odds.sum() - shares)
        return total / len(examples) + PENALTY * w @ w / 2, slope / len(examples) + PENALTY * w

    if not examples:
        raise SystemExit("these transcripts hold too few later edits or names to fit on")
    return minimize(loss, np.zeros(examples[0].signals.shape[1]), jac=True, method="L-BFGS-B").x.round(2)


def fit(samples):
    quoting = fit_softmax([each.quoting for each in samples])
    source = quoting[: len(weights.SOURCE)]
    for each in samples:
        heat = (each.source_signals @ source).tolist()
        column = [max(heat[at] for at in holders) for holders in each.name_sources]
        each.names.signals[:, list(weights.NAME).index("source_heat")] = column
    name = fit_softmax([each.names for each in samples])
    fitted = {"SOURCE": source, "PASSAGE": quoting[len(source) :], "NAME": name}
    return {table: dict(zip(getattr(weights, table), (values + 0).tolist())) for table, values in fitted.items()}


def use(tables):
    for table, values in tables.items():
        getattr(weights, table).update(values)


def as_code(tables):
    path = Path(weights.__file__)
    code = path.read_text(encoding="utf-8")
    for table, values in tables.items():
        rows = "".join(f'    "{key}": {value},\n' for key, value in values.items())
        code = re.sub(rf"(?ms)^{table} = {{\n.*?^}}", f"{table} = {{\n{rows}}}", code)
    return code


def check(samples, transcripts):
    for held_out in (False, True):
        use(fit(samples))
        scores = []
        for owner in sorted({owner for owner, _ in transcripts}):
            if held_out:
                use(fit([each for each in samples if each.owner != owner]))
            cases = (case for who, entries in transcripts if who == owner for case in replay.cases(entries))
            scores += [survival(case, by_rule(case, BudgetOptions())) for case in cases]
        print("leave one owner out" if held_out else "fitted on all      ", len(scores), "cases", average(scores))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--check", action="store_true")
    args = parser.parse_args()

    transcripts = [(owner_of(path), transcript.entries) for path, transcript in transcripts_in(args.folder)]
    samples = [sample(owner, case) for owner, entries in transcripts for case in replay.cases(entries, GROWTH)]
    samples = [each for each in samples if each]
    print(f"{len(samples)} cases from {len(transcripts)} transcripts")
    code = as_code(fit(samples))
    if args.write:
        Path(weights.__file__).write_text(code, encoding="utf-8")
    print(code)
    if args.check:
        check(samples, transcripts)


if __name__ == "__main__":
    main()
