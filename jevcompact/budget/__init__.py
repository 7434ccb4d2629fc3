"""The budget rule: keep the passages of old calls that are most likely to be used again, up to one shared size.

activity    what each call did, and to which files
drafts      the least that each call keeps, and the texts that it may quote from
passages    those texts, cut where an excerpt may begin or end
signals     what is known about each name and passage; `weights` turns that into `values`
selection   the best passages for the size
rule        the size, from `keep` and `token_limit`
"""

from .rule import plan

__all__ = ["plan"]
