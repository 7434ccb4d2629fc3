"""Showing what the Jev client logs, so that a run which is retrying does not seem to hang."""

from __future__ import annotations

import logging

from .terminal import warn


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


_HANDLER = _Warnings(logging.WARNING)


def show_retries() -> None:
    package = __name__.rsplit(".", 2)[0]  # a vendored copy has another name
    logging.getLogger(package).addHandler(_HANDLER)
