"""The Claude Code plugin. Its hooks, in `shim.mjs`, run `python -m jevcompact.plugin COMMAND`.

`start` and `recall` are answered in recalling.py, and `compact` in hook.py.
"""
