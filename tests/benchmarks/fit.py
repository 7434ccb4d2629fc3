"""Fit the budget rule's weights on a folder of transcripts.

    python -m tests.benchmarks.fit FOLDER            print the weights
    python -m tests.benchmarks.fit FOLDER --write    put them in jevcompact/budget/weights.py
    python -m tests.benchmarks.fit FOLDER --check    also replay each owner with weights fitted on the others

The labels are those of `jevcompact evaluate`. Each model is a softmax over one case's names or passages, so
every case counts the same, as it does in the scores.
"""

import argparse
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jevcompact.budget.shrinking import Shrinker
from jevcompact.cli.scoring import average, by_rule, survival
from scipy.optimize import minimize

from jevcompact.budget import weights
from jevcompact.cli import replay
from jevcompact.core.options import BudgetOptions
from jevcompact.pipeline import Compaction
from tests.benchmarks.transcripts import owner_of, transcripts_in

MODELS = {"session": ["SESSION"], "passages": ["PASSAGE", "PASSAGE_SOURCE"], "names": ["NAME", "NAME_SOURCE"]}
PENALTY = 0.003
GROWTH = 1.2  # cuts are closer together than in `evaluate`, for more examples


class Example(NamedTuple):
    signals: np.ndarray
    labels: np.ndarray


class Sample(NamedTuple):
    owner: str
    session: Example
    passages: Example
    names: Example


def sample(owner, case):
    past = Compaction(case.past, BudgetOptions())
    signals = Shrinker(past.entries, past.calls, (), None).signals
    if not signals.passages_of:
        return None
    sources = {source: signals.of_source(draft, source) for draft, source in signals.sources}

    def with_sources(own, passages, table):
        rows = {source: [each[key] for key in table] for source, each in sources.items()}
        return np.hstack([own, np.array([rows[passage.source] for passage in passages], float)])

    passages = [passage for source in sources for passage in source.passages]
    by_passage = np.vstack([matrix(signals.of_passages(source), weights.PASSAGE) for source in sources])
    newest = [places[-1] for places in signals.passages_of.values()]
    by_name = matrix(signals.of_names(), weights.NAME)
    used = np.array([name in case.names for name in signals.passages_of], float)
    # Quoting something is weighed against quoting nothing, whose signals are all zero.
    session = np.array([[signals.of_session[key] for key in weights.SESSION], [0] * len(weights.SESSION)], float)
    return Sample(
        owner,
        Example(session, np.array([bool(case.edits), not case.edits], float)),
        Example(with_sources(by_passage, passages, weights.PASSAGE_SOURCE), quoted_shares(case, sources, passages)),
        Example(with_sources(by_name, newest, weights.NAME_SOURCE), used),
    )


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
        for signals, labels in examples:
            scores, shares = signals @ w, labels / labels.sum()
            odds = np.exp(scores - scores.max())
            total += np.log(odds.sum()) + scores.max() - shares @ scores
            slope += signals.T @ (odds / odds.sum() - shares)
        return total / len(examples) + PENALTY * w @ w / 2, slope / len(examples) + PENALTY * w

    if not examples:
        raise SystemExit("these transcripts hold too few later edits or names to fit on")
    return minimize(loss, np.zeros(examples[0].signals.shape[1]), jac=True, method="L-BFGS-B").x.round(2)


def fit(samples):
    tables = {}
    for model, names in MODELS.items():
        values = iter((fit_softmax([getattr(each, model) for each in samples]) + 0).tolist())
        tables.update({name: {key: next(values) for key in getattr(weights, name)} for name in names})
    return tables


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
