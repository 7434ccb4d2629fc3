"""What is known about each source and block, as numbers. `weights` has a weight for each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from math import log, log1p
from typing import NamedTuple

from ..core.model import Entry, ToolCall
from ..core.user_text import recent_prompts
from .activity import Activity
from .blocks import Layout
from .candidates import Candidate, Source
from .outline import LINE_NUMBER
from .words import names_in, telling_words_in, words_in

Signals = dict[str, float]


class Description(NamedTuple):
    sources: list[Signals]
    blocks: list[list[Signals]]
    is_named: bool
    is_repeated: bool


_NUM = re.compile(rf"\n(?:{LINE_NUMBER}|[+-])?[ \t]*")


def describe(entries, calls, activities, candidates, layouts, goal):
    prompts = "\n".join([*recent_prompts(entries), goal or ""])
    told = [e.text for e in entries if e.role == "assistant" and e.text]
    said = "\n".join(e.text for e in entries)
    last_prompt = max((i for i, e in enumerate(entries) if e.role == "user" and e.text), default=0)
    W = {
        "prompt": telling_words_in(prompts),
        "lastprompt": telling_words_in("".join(recent_prompts(entries)[-1:])),
        "told": telling_words_in("\n".join(told[-3:])),
        "args": telling_words_in("\n".join(a.text[:3000] for a in activities[-6:])),
        "args20": telling_words_in("\n".join(a.text[:1000] for a in activities[-20:])),
        "pinned": telling_words_in("\n".join(c.output.text[:6000] for c in calls if c.pinned)),
        "pnames": set().union(*[telling_words_in(n) for n in names_in(prompts) if "." not in n]),
    }
    allw = set().union(*W.values())
    pn = names_in(prompts)
    ids = {c.call.id for c in candidates}
    seen = set(_NUM.split("\n" + said))
    for c, a in zip(calls, activities):
        if c.id not in ids:
            seen.update(_NUM.split("\n" + a.text + "\n" + c.output.text))
    N = len(calls)
    newest_same = {a.text: N - 1 - i for i, a in enumerate(activities)}
    commit = min([N - 1 - i for i, a in enumerate(activities) if "git commit" in a.text[:500]], default=N)
    edit_age = {f: N - 1 - i for i, a in enumerate(activities) if a.kind == "edit" for f in a.files}
    view_age = {f: N - 1 - i for i, a in enumerate(activities) if a.kind == "view" for f in a.files}
    touch = Counter(f for a in activities for f in a.files)
    exts = {f.rpartition(".")[2] for f, a in edit_age.items() if a < 20}
    dirs = {f.rpartition("/")[0] for a in activities[-8:] for f in a.files}
    recent_text = "\n".join(told[-3:])
    pinned_text = "\n".join(a.text + c.output.text for c, a in zip(calls, activities) if c.pinned)
    out, hits, df = [], [], Counter()
    total = sum(len(s.text) for c in candidates for s in c.sources) or 1
    for cand, lays in zip(reversed(candidates), reversed(layouts)):
        S, B = [], []
        a = cand.activity
        bases = [f.rpartition("/")[2] for f in a.files]
        named = any(b and b in prompts for b in bases)
        for src, lay in zip(cand.sources, lays):
            k = a.kind
            S.append(
                {
                    "age": log1p(cand.age),
                    "rel_age": cand.age / N,
                    "size": log1p(len(src.text)) - 8,
                    "view": k == "view",
                    "lookup": k == "lookup",
                    "report": k == "report" and src.is_result,
                    "written": k == "edit" and not src.is_result,
                    "edit_result": k == "edit" and src.is_result,
                    "other_arg": k != "edit" and not src.is_result and src.name != "plan",
                    "plan": src.name == "plan" or "Plan" in cand.call.tool,
                    "error": cand.call.is_error,
                    "doc": any(f.endswith((".md", ".rst", ".txt")) for f in a.files),
                    "test": any("test" in f for f in a.files),
                    "edited_since": cand.is_edited_since,
                    "view_edited": k == "view" and cand.is_edited_since,
                    "viewed_since": any(view_age.get(f, N) < cand.age for f in a.files),
                    "rerun": newest_same[a.text] < cand.age,
                    "commit": commit < cand.age,
                    "since_prompt": cand.call.call_index > last_prompt,
                    "named": named,
                    "named_doc": named and any(f.endswith((".md", ".rst", ".txt")) for f in a.files),
                    "argnamed": not pn.isdisjoint(names_in(a.text[:200])),
                    "spoken": any(b and b in said for b in bases),
                    "spoken_lately": any(b and b in recent_text for b in bases),
                    "in_pinned": any(b and b in pinned_text for b in bases),
                    "ext": any(f.rpartition(".")[2] in exts for f in a.files),
                    "dir": any(f.rpartition("/")[0] in dirs for f in a.files),
                    "file_edit_age": -log1p(min([edit_age.get(f, N) for f in a.files], default=N)) + log1p(N),
                    "touch": log1p(max([touch[f] for f in a.files], default=0)),
                }
            )
            rows = []
            mine = set()
            for i, b in enumerate(lay.blocks):
                t = src.text[b.start : b.end]
                lines = {l for l in _NUM.split("\n" + t) if len(l) >= 12}
                mine |= lines
                w = words_in(t)
                h = w & allw
                df.update(h)
                row = {
                    "repeated": len(lines & seen) / (len(lines) or 1),
                    "first": b.start == 0,
                    "last_run": k == "run" and b.end == len(src.text),
                    "pos": b.start / len(src.text),
                    "length": log(b.end - b.start) - 6,
                    "variety": log1p(len(w)) - log(b.end - b.start) + 2.5,
                    "indent": t.count("\t\t") + t.count("      ") > 5,
                    "heading": "## " in t,
                }
                hits.append((row, h))
                rows.append(row)
            seen |= mine
            B.append(rows)
        rep = [r["repeated"] for rows in B for r in rows]
        out.append(Description(S, B, named, bool(rep) and sum(rep) > 0.6 * len(rep)))
    n = len(hits)
    for row, h in hits:
        for key, ws in W.items():
            hh = sorted(h & ws)
            row["w_" + key] = log1p(sum(1 / df[x] for x in hh))
            row["i_" + key] = log1p(sum(log(n / df[x]) for x in hh) / 5)
    return out[::-1]
