"""Measuring what compaction keeps of what the agent went on to need, for `evaluate` and the benchmarks.

`loop` replays whole sessions under a token limit. The other way is one compaction of a *case*: a transcript that was
cut in the middle, either by `cases` or where a file of `labels` says. `methods` shrink a case's old calls, and `scores`
looks in what is left for what was needed after the cut.

Nothing here opens a file. Nothing is imported from `budget`, so a change to the rule cannot move the measure.
"""
