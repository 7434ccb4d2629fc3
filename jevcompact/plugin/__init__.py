"""The Claude Code plugin. `shim.mjs` hands each compaction to `python -m jevcompact.plugin`."""
