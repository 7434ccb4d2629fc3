"""Keeping what a compaction removes, and giving it back.

An archive is any mutable mapping from a reference to an entry, both strings. A reference is the start of its entry's
hash, so equal input gives equal output, any number of writers can share one archive, and damage shows.

entries     the text of an entry
store       reading and writing the mapping
folder      an archive on disk
archiver    which reference a call gets, and saving the entries that the edits name
reading     `recall`, for a model; it rests on `removed`, `search` and `phrases`
"""
