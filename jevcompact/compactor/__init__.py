"""The `Compactor`, which keeps an agent's requests under a token limit and changes their start as rarely as it can.

The *history* is what the caller passes, and the *view* is what goes to the model. A *step* makes room in the view, and
is taken when that is over the limit. Between steps the view only grows at its end, so the prompt cache holds.

Many callers do not store the view, and pass the full history again. So a step is saved, with all the steps before it
folded in, under a hash of the history that it was taken on. The view is always

    what the newest step left of the history up to then + the later messages, untouched

Losing a step is safe: a view that needed it is over the limit without it, and takes a new one.

    loop        the Compactor: start here
    room        what a step does, in order: old calls, pins, pages, and a `summary`
    reading     a view as the budget rule reads it
    views       making the view from a step, and folding a new change into one
    steps       a step's record, and finding it in the archive
    gauge       how large a request is, and what the provider's count teaches
    memory      a short cut for the usual turn, which only adds a few messages
    questions   what the caller is to ask of a model
"""

from .loop import Compactor
from .questions import Advisor, Question, Summarizer

__all__ = ["Advisor", "Compactor", "Question", "Summarizer"]
