"""A simulated provider's prompt cache, for one conversation."""

from dataclasses import dataclass
from datetime import UTC, datetime

MONDAY = datetime(2026, 11, 2, tzinfo=UTC).timestamp()
DAY = 86400


@dataclass(frozen=True)
class Usage:
    """One call as the provider billed it. `at` is in seconds after MONDAY."""

    id: str
    at: float
    input: int = 0
    read: int = 0
    write: int = 0
    output: int = 100
    model: str = "claude-sonnet-4-6"
    ttl: int = 300

    @property
    def prompt(self) -> int:
        return self.input + self.read + self.write


def iso(at: float) -> str:
    moment = datetime.fromtimestamp(MONDAY + at, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Cache:
    name: str
    model: str = "claude-sonnet-4-6"
    minimum: int = 1024
    ttl: int = 300
    is_automatic: bool = False
    is_on: bool = True
    _held: int = 0
    _used_at: float = 0
    _calls: int = 0

    def call(self, at: float, prompt: int, output: int = 100, intact: int | None = None) -> Usage:
        """`intact` is the number of leading tokens that are unchanged, if not all are."""
        self._calls += 1
        read = write = 0
        if self.is_on and prompt >= self.minimum:
            if at - self._used_at <= self.ttl:
                read = min(self._held, prompt if intact is None else intact)
            if self.is_automatic:
                read -= read % 128
            else:
                write = prompt - read
            self._held, self._used_at = prompt, at
        else:
            self._held = 0
        call_id = f"msg_01{self.name}n{self._calls}"
        return Usage(call_id, at, prompt - read - write, read, write, output, self.model, self.ttl)
