"""Keeping what a compaction removes, and giving it back.

An archive is any mutable mapping from a reference to an entry, both strings. A reference is derived from its entry,
so entries never change, equal input gives equal output, and any number of writers can share one archive.

entries     the text of an entry
archiver    which reference a call gets, and saving the entries that the edits name
reading     `recall`, for a model
folder      an archive on disk
"""
