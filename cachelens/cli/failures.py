"""Gives the libraries' ways of stopping the shapes that the command line reports."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import click

from cachelens.core.errors import CachelensError
from cachelens.core.urls import without_passwords

_NO_MEMORY = (
    *("Out of Memory", "bad_alloc", "failed to map segment", "can't start new thread"),
    *("Cannot allocate memory", "Resource temporarily unavailable"),
)


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into one of several errors, and an import into others."""
    is_main = threading.current_thread() is threading.main_thread()
    before = signal.getsignal(signal.SIGINT)
    if not (is_main and callable(before)):
        yield
        return
    interrupts = []

    def note(number: int, frame: FrameType | None) -> None:
        interrupts.append(number)
        before(number, frame)

    signal.signal(signal.SIGINT, note)
    try:
        yield
    except Exception:
        if interrupts:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def hiding_passwords() -> Iterator[None]:
    """click quotes an argument that it did not expect."""
    try:
        yield
    except click.ClickException as error:
        error.message = without_passwords(error.message)  # type: ignore[misc]
        raise


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except CachelensError:
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _NO_MEMORY):
            raise CachelensError(
                "out of memory. A limit from `ulimit -v` must allow 2 GB, most of it unused"
            ) from None
        raise
