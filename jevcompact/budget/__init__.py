"""The budget rule: shrink the old calls to a size, keeping the blocks that the agent is most likely to need.

Theory of operation
-------------------
Nobody can foresee all that an agent will need, so the rule has two duties. It must never mislead, whatever the
size. With the room that is left, it should guess well.

Not misleading is settled first, and by rule rather than by score:

- Some calls are *held* whole, such as the newest task list. Any other old call that can shrink is a *candidate*.
- A candidate has *sources*, the texts that an excerpt may quote: its result, and each long argument. Such an
  argument leaves the input altogether, because a model would imitate a cut one.
- A source has *holes*, which are never quoted, such as lines that a later edit replaced.
- A source is split into *blocks* that mean something alone. A block comes with its headers, with any warning around
  it, and with the result's *frame*: its opening and closing lines.
- A few lines, such as the sign of a failure, are *required*. A call that keeps only those is *bare*.

Guessing is the rest. A candidate makes *offers*, each with a score: its blocks, and for a recent run its *verdict*,
the few lines that say how it went. The best offers are taken until the *room*, a number of characters, is used.

Each stage takes values and returns values. Only the archiver keeps state, as it hands out references.

    stage      module              what it makes, and with which other modules
    choose     holds, candidates   candidates, by each call's `activity` and the `changes` made since
    describe   signals             numbers: age, size, and `words` shared with the present work
    score      scores              scores, from the fitted `weights`, the user's `brief`, `advice` and Jev's answers
    split      blocks              a *layout* for each source, by its `outline`, `frames`, `failures` and `holes`
    select     selection           the *stretches* of each source that stay, as pairs of positions
    render     rendering           an edit: the note, the excerpt and its gaps

Start reading at `rule`, which runs it all. Splitting is slow, so `appraisal` scores whole sources first, splits only
the best, and then scores their blocks. Under a token limit, `ceiling` selects and renders again until the transcript
is small enough, and it alone may drop calls.
"""

from .rule import advice_prompt, plan

__all__ = ["advice_prompt", "plan"]
