"""What both rules and every format share. No format is named here, and only `drafts` touches the disk.

A format reads each item of a transcript into an `Entry`. Pairing joins uses and results into `ToolCall`s. A rule
answers with an `Edit` for some calls, and the format patches the caller's own objects. So a rule cannot touch
prose or create an orphan: an edit names a call, and always reaches both of its halves.
"""
