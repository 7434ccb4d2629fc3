"""Running a function over many tasks on several cores, in order and with few of them in memory."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import TypeVar

from ..core.errors import LimitExceeded

_Task = TypeVar("_Task")
_Answer = TypeVar("_Answer")

_TASKS_AHEAD = 4  # for each process, so that one slow task does not leave the others idle
_MOST_PROCESSES = 16  # one process reads and writes for them all, and could not feed more


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


class Workers:
    """That many processes. If it is one, this process does the work itself."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = ProcessPoolExecutor(count, initializer=_start_worker) if count > 1 else None

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        """Tasks that have begun are finished, so that no file is left half written."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise LimitExceeded("a worker was killed, perhaps for lack of memory; try a lower --jobs") from None

    def map(self, function: Callable[[_Task], _Answer], tasks: Iterable[_Task]) -> Iterator[_Answer]:
        """Unlike the pool's own `map`, this does not read all the tasks at once."""
        if self._pool is None:
            yield from (_run(function, task) for task in tasks)
            return
        waiting: deque[Future[_Answer]] = deque()
        for task in tasks:
            waiting.append(self._pool.submit(_run, function, task))
            if len(waiting) >= _TASKS_AHEAD * self._count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _run(function: Callable[[_Task], _Answer], task: _Task) -> _Answer:
    answer = function(task)
    gc.collect(0)  # the command collects rarely, and a few objects in a cycle can hold a whole transcript
    return answer


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the main process's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """If the main process is killed, its workers would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
