"""The budget rule: keep the passages of old calls that are most likely to be used again, up to one shared size.

activity    what each call did, and to which files
drafts      the least that each call keeps, and the texts that it may quote from
passages    those texts, cut where an excerpt may begin or end
signals     what is known about each passage and about the names in it (`terms`)
values      what they are worth, by the fitted `weights` and by `verdicts`
windows     Jev's opinion, if there is an asker
selection   the best passages for a size
shrinking   all of the above, for a size
rule        the size, from `keep` and `token_limit`
"""

from .rule import plan

__all__ = ["plan"]
