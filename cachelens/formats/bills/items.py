"""What every billing export yields."""

import re
from typing import Literal

from msgspec import Struct, field

from cachelens.core.errors import BadRecord

DAY_SECONDS = 86400
MAX_BILLED_TOKENS = 10**15
Kind = Literal["Anthropic cost", "Anthropic usage", "OpenAI cost"]


class Usage(Struct):
    input_tokens: int
    cache_read_tokens: int
    short_write_tokens: int
    long_write_tokens: int
    output_tokens: int
    web_searches: int
    service_tier: str | None
    speed: str | None
    region: str | None
    context_window: str | None

    @property
    def counts(self) -> tuple[int, ...]:
        """In the order of `Rates.cost_usd`."""
        writes = self.short_write_tokens, self.long_write_tokens
        return self.input_tokens, self.cache_read_tokens, *writes, self.output_tokens


class Origin(Struct, frozen=True):
    """What tells a row from the rows of another export."""

    export: str
    columns: tuple[str, ...]  # by which the export is split
    values: str  # in those columns


class Item(Struct):
    """Dollars, or usage that is still to be priced."""

    start_seconds: float
    end_seconds: float
    model: str | None
    cost_usd: float | None = None
    usage: Usage | None = None
    charge: str | None = None  # what it is for, if not a model's tokens
    origin: Origin = Origin("", (), "")


class Bill(Struct):
    items: list[Item] = field(default_factory=list)
    kinds: set[Kind] = field(default_factory=set)
    covered: set[tuple[float, float]] = field(default_factory=set)  # with buckets that are empty
    rejections: list[tuple[str, str]] = field(default_factory=list)  # where, and why
    disputed_starts: set[float] = field(default_factory=set)  # where overlapping exports differ
    last_pages: int = 0  # that say that no more follow
    earlier_pages: int = 0

    def add(self, kind: Kind, item: Item, origin: Origin) -> None:
        item.origin = origin
        self.items.append(item)
        self.kinds.add(kind)
        self.covered.add((item.start_seconds, item.end_seconds))


def check_currency(currency: str | None) -> None:
    if currency and currency.lower() != "usd":
        raise BadRecord(f"the currency is `{currency[:10]}`; expected USD")


def openai_item(start: float, end: float, line_item: str | None, cost_usd: float) -> Item:
    """A line item reads like `gpt-5.5, cached input` or `batch api | gpt-5.5, output`."""
    named = re.fullmatch(
        r"(?:[^|]*\|)?\s*([^\s,|]+),.*(?:input|output|cach).*", line_item or "", re.I
    )
    if named:
        return Item(start, end, named[1], cost_usd)
    return Item(start, end, None, cost_usd, charge=charge_name(line_item))


def charge_name(text: str | None) -> str | None:
    words = (text or "tokens").lower().replace("_", " ")
    return None if words == "tokens" else "web search" if "web search" in words else words
