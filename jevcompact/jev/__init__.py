"""Asking Jev. Everything sent is built in `state` and `questions`; only `client` does I/O."""
