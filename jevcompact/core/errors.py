"""Everything we raise. `InputError` is the caller's to mend; `JevError` comes from the service."""

from __future__ import annotations

from typing import Any

from .result import CompactResult


class JevCompactError(Exception):
    """The base of every error that jevcompact raises."""


class InputError(JevCompactError, ValueError):
    """The transcript or an option cannot be used as given."""


class InvalidOption(InputError):
    """An option has the wrong type or is out of range. `option` is its name, if one option is at fault."""

    def __init__(self, complaint: str, option: str = "") -> None:
        super().__init__(f"{option} {complaint}" if option else complaint)
        self.complaint = complaint
        self.option = option


class InvalidAdvice(InputError):
    """The model's reply holds no JSON object of call ids."""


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


class ArchiveError(JevCompactError):
    """The archive could not be read or written. A compaction that fails in this way has removed nothing."""


class CeilingOutOfReach(JevCompactError):
    """What may not be removed is by itself over a `Compactor`'s token limit. `result` is the best that was possible."""

    def __init__(self, result: CompactResult[Any]) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        floor = self.result.stats.floor_tokens
        text = f"the token limit is out of reach: text, pinned and protected content alone take {floor} tokens"
        if self.__cause__ is not None:
            cause = f"{type(self.__cause__).__name__}: {self.__cause__}"
            text += f". The summarizer failed ({cause}). Nothing was lost, and the next call asks it again"
        return text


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
