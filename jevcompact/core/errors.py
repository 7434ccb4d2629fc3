"""Everything we raise. `InputError` is the caller's to mend; `JevError` comes from the service."""

from __future__ import annotations


class JevCompactError(Exception):
    """The base of every error that jevcompact raises."""


class InputError(JevCompactError, ValueError):
    """The transcript or an option cannot be used as given."""


class InvalidOption(InputError):
    """An option has the wrong type or is out of range."""


class InvalidTranscript(InputError):
    """The transcript is malformed. `index` is that of the message at fault, if one is."""

    def __init__(self, cause: str, index: int | None = None) -> None:
        super().__init__(cause if index is None else f"message {index}: {cause}")
        self.cause = cause
        self.index = index


class LimitExceeded(InvalidTranscript):
    """The transcript is past a stated limit on size, calls or nesting."""


class HistoryTooLarge(InputError):
    """The history does not fit one Jev state, even after the last fitting stage."""


class JevError(JevCompactError):
    """Jev gave no usable answer."""


class JevAuthError(JevError):
    """The API key is missing or was refused."""


class JevCreditError(JevError):
    """The account has no credit."""


class JevFirewallError(JevError):
    """A firewall in front of Jev refused the request's content. The key is fine."""


class JevTooLongError(JevError):
    """The request is over the server's length limit."""


class JevResponseError(JevError):
    """The reply is malformed, or an answer is missing or outside 0..1."""


class JevUnavailableError(JevError):
    """The server is unreachable, overloaded or too slow."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
