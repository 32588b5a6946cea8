"""The totals that `watch` keeps."""

from msgspec import Struct


class Running(Struct):
    """Of the calls logged since the watch began."""

    requests: int = 0
    cache_read_tokens: int | None = 0
    cache_write_tokens: int | None = 0
    hit_rate: float | None = None
    cost_usd: float | None = 0
    waste_usd: float = 0
