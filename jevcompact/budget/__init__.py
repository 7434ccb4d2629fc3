"""The budget rule: the context is a cache over the archive. The model points, and we cut. Without a model, we evict.

Some calls are *held*, such as the pinned ones and the newest task list. Each other call is a *candidate*, and ends

    whole       as it was;
    shortened   to a note, with any *passages* that the model's advice or the user's prompt points at; or
    listed      as one line at the end of a result that stays, or only in the archive.

Start reading at `rule`. It takes these steps:

    activity, shell     what each call did, and to which files
    holds               which calls stay whole whatever the size
    history             what happened to each call later: its file changed, or it was made again
    advice, names       what the model and the user point at
    candidates          each state of a call, with `passages`, `labels` and `outcomes`
    survey              all of the above, for one transcript
    ranking, lineup     the order in which candidates get room
    filling             the state of each call, for a *room* of so many characters
    limit               the room that brings the transcript to about half of a token limit

Nothing that we leave may say more than the original did. So passages come with the result's opening and closing lines
and marked gaps, a file's old text says "changed since", and a call that may have changed something says how it ended.
"""

from .rule import Task, advice_prompt, plan

__all__ = ["Task", "advice_prompt", "plan"]
