"""Work for one form of a report, put off because most reports never take that form."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Deferred(Generic[T]):
    """It needs the open logs, so whoever closes them settles it first. Pickling does too."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make: Callable[[], T] | None = make
        self._value: T | None = None

    def settle(self) -> T | None:
        if self._make:
            self._value, self._make = self._make(), None
        return self._value

    def cancel(self) -> None:
        self._make = None

    def __getstate__(self) -> dict[str, object]:
        return {"_value": self.settle(), "_make": None}
