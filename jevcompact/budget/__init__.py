"""The budget rule: shrink the old calls to a size, keeping the blocks that the agent is most likely to need.

Theory of operation
-------------------
Nobody can foresee all that an agent will need, so the rule has two duties. It must never mislead, whatever the
size. With the room that is left, it should guess well.

Not misleading is settled first, and by rule rather than by score. Some calls are *held* whole, such as the newest
task list. Every other old call is a *candidate*. A candidate has *sources*, the texts that an excerpt may quote: its
result, and each long argument, which leaves the input because a model would imitate a cut one. A source has *holes*,
which are never quoted, such as lines that a later edit replaced. It is split into *blocks* that mean something
alone, and each block names the lines that must come with it: its headers, the warning around it, and the result's
*frame*. A few lines, such as the sign of a failure, are *required*. A call that keeps only those is *bare*.

Guessing is the rest. Each stage is a function from values to values, and none changes what it is given:

    stage        module                  makes
    choose       holds, candidates       candidates, by each call's `activity` and the `changes` made since
    describe     signals                 numbers: age, size, and `words` shared with the present work
    score        scores                  from the fitted `weights`, the user's `brief`, and `advice` or Jev's answers
    split        blocks                  layouts, by the `outline`, `frames`, `failures` and `holes`
    select       selection               the stretches that stay: the best blocks first, until the size is used
    render       rendering               an edit: the note, the excerpt and its gaps

Splitting is the slow stage, so whole sources are scored first and only the best are split; `appraisal` joins those
three. `rule` runs it all. Under a token limit, `ceiling` selects and renders again until the transcript is small
enough, and it alone may drop calls.
"""

from .rule import advice_prompt, plan

__all__ = ["advice_prompt", "plan"]
