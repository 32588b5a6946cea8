"""Tells apart the equal records of one file, which have a coarse time and no id."""

from msgspec import Struct, field

from cachelens.core.records import digest

_RECENT_TICKS = 256  # parallel workers write their lines out of order, but not by much


class EqualRecords(Struct):
    """It is part of a reader's checkpoint."""

    keys_by_time: dict[float, set[int]] = field(default_factory=dict)

    def own_key(self, key: int, seconds: float) -> int:
        """The first keeps its key. A copy of the file gives each the same one again."""
        seen = self.keys_by_time.setdefault(seconds, set())
        if len(self.keys_by_time) > _RECENT_TICKS:
            del self.keys_by_time[next(iter(self.keys_by_time))]
        key = digest(key, len(seen)) if key in seen else key
        seen.add(key)
        return key
