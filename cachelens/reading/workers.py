"""The processes that decode logs, walk conversations and replay them."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

from cachelens.core.errors import CachelensError

T = TypeVar("T")
R = TypeVar("R")

START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # forking spares the imports
_MAX_WORKERS = 8  # beyond this the single writer is the limit
_LEAST_SHARED_CALLS = 3000 if START_METHOD == "fork" else 30_000  # fewer do not repay the start

_work: Any = None  # in a worker, what `map_calls` has it do


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MAX_WORKERS)


class _Workers(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., R], /, *args: Any, **kwargs: Any) -> Future[R]:
        """This may start a worker, which would run the user's script again if it saw one."""
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            with warnings.catch_warnings():
                # Python warns of any fork beside threads, and an open DuckDB has some.
                # A worker must not call DuckDB, and so never waits for a lock that they held.
                warnings.filterwarnings("ignore", ".* use of fork", DeprecationWarning)
                return super().submit(fn, *args, **kwargs)
        finally:
            sys.modules["__main__"] = script


@contextmanager
def start_workers(work: object = None) -> Iterator[Executor]:
    context = multiprocessing.get_context(START_METHOD)
    try:
        with _Workers(worker_count(), context, _prepare_worker, (work,)) as pool:
            yield pool
    except BrokenExecutor:
        raise CachelensError(
            "a process that was working on the logs was killed, perhaps for lack of memory; "
            "the ledger is unharmed, so run again"
        ) from None


def _prepare_worker(work: object) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.freeze()
    gc.set_threshold(100_000)  # decoding makes many objects and almost no cycles
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def bounded_map(
    pool: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int | None = None
) -> Iterator[R]:
    """Like `pool.map`, but only a few items are in memory at a time."""
    pending: deque[Future[R]] = deque()
    ahead = ahead or 8 * worker_count()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_calls(work: Callable[[T], R], tasks: Iterable[T], calls: int) -> Iterator[R]:
    """Like `map`, on all cores if the tasks hold many calls. Each worker gets `work` only once."""
    if calls < _LEAST_SHARED_CALLS or worker_count() < 2:
        yield from map(work, tasks)
    else:
        with start_workers(work) as pool:
            yield from bounded_map(pool, _do_work, tasks)


def _do_work(task: Any) -> Any:
    return _work(task)
