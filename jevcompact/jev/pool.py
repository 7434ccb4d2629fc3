"""Running requests side by side, and calling them off.

`concurrent.futures` would wait for a stalled request after Ctrl-C, and again as Python exits. These threads are
left behind instead, and a `JevClient` in one of them sees `called_off()` and hangs up.
"""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

MAX_THREADS = 4

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")

_CALLED_OFF: ContextVar[threading.Event] = ContextVar("called_off")


def called_off() -> threading.Event:
    """The event that is set when the job that this thread is running is no longer wanted."""
    return _CALLED_OFF.get(None) or threading.Event()


def run_all(work: Callable[[_Job], _Outcome], jobs: Sequence[_Job]) -> list[_Outcome]:
    """`work(job)` for each job, in order. The first failure calls off the other jobs, and is raised."""
    waiting = deque(enumerate(jobs))
    outcomes: dict[int, _Outcome] = {}
    failures: list[BaseException] = []
    stop = threading.Event()

    def take_jobs() -> None:
        token = _CALLED_OFF.set(stop)
        try:
            while not stop.is_set():
                try:
                    index, job = waiting.popleft()
                except IndexError:
                    return
                outcomes[index] = work(job)
        except BaseException as failure:
            failures.append(failure)
            stop.set()
        finally:
            _CALLED_OFF.reset(token)

    threads: list[threading.Thread] = []
    try:
        while len(waiting) > 1 and len(threads) < min(len(jobs), MAX_THREADS) - 1:
            threads.append(threading.Thread(target=take_jobs, daemon=True))
            threads[-1].start()
        take_jobs()  # the caller's thread is one of the pool
        for failure in failures:
            if not isinstance(failure, Exception):  # Ctrl-C waits for nothing
                raise failure
        for thread in threads:
            thread.join()
    finally:
        stop.set()
    if failures:
        raise failures[0]
    return [outcomes[index] for index in range(len(jobs))]
