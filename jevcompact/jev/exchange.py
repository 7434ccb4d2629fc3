"""One HTTP request and its reply, which the caller can give up on at any moment.

A server that trickles bytes never trips a read timeout. So the exchange runs in a thread of its own, while the
caller watches the clock.
"""

from __future__ import annotations

import socket
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.errors import JevResponseError
from .wire import JevRequest

if TYPE_CHECKING:
    import requests

MAX_REPLY_BYTES = 8 * 2**20  # the answers to 64 questions take about 4 kB
_CHUNK_BYTES = 16_384


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Exchange(threading.Thread):
    """Once the thread has ended, `outcome` is the reply or the error."""

    outcome: Reply | Exception

    def __init__(self, session: requests.Session, request: JevRequest, timeout: float) -> None:
        super().__init__(daemon=True)
        self._session = session
        self._request = request
        self._timeout = timeout
        self._is_abandoned = False
        self._connection: socket.socket | None = None

    def run(self) -> None:
        try:
            with self._post() as response:
                self.outcome = Reply(response.status_code, response.headers, self._read(response))
        except Exception as error:
            self.outcome = error

    def abandon(self) -> None:
        """Read no more of the reply."""
        self._is_abandoned = True
        if self._connection:
            with suppress(OSError):  # it has just been closed
                self._connection.shutdown(socket.SHUT_RDWR)

    def _post(self) -> requests.Response:
        session, request = self._session, self._request
        auth = session.auth
        if not auth or "Authorization" in request.headers:
            auth = _as_it_is  # any `auth` stops requests from putting a .netrc login in place of the key
        return session.post(
            request.url,
            data=request.body,
            headers=request.headers,
            auth=auth,
            timeout=self._timeout,
            allow_redirects=False,
            stream=True,
            hooks={"response": [*session.hooks["response"], _forget_location]},
            # Unless they are passed again, requests lets the environment override the session's own settings.
            verify=session.verify,
            proxies=dict(session.proxies),
        )

    def _read(self, response: requests.Response) -> bytes:
        body = bytearray()
        with ExitStack() as stack:
            # Only a shutdown ends a read that is under way. It goes through a second handle on the socket, which
            # cannot be closed and reused behind our back. There is none if an adapter or a hook has the body.
            with suppress(OSError, ValueError, AttributeError):
                handle = socket.fromfd(response.raw.fileno(), socket.AF_INET, socket.SOCK_STREAM)
                self._connection = stack.enter_context(handle)
            chunks = response.iter_content(_CHUNK_BYTES)
            while not self._is_abandoned and (chunk := next(chunks, None)) is not None:
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise JevResponseError(f"Jev's reply is over the limit of {MAX_REPLY_BYTES >> 20} MB")
        return bytes(body)


def _forget_location(response: requests.Response, **_: object) -> None:
    """Otherwise requests reads a redirect's body itself, without a limit, even when it is not to be followed."""
    response.headers.pop("location", None)


def _as_it_is(request: requests.PreparedRequest) -> requests.PreparedRequest:
    return request
