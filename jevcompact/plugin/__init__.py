"""The Claude Code plugin. Its hooks, in `shim.mjs`, run `python -m jevcompact.plugin COMMAND`.

    start    the recall tool's definition and the model's standing sentence    recalling.py
    recall   one call of that tool                                             recalling.py
    compact  one compaction                                                    hook.py
"""
