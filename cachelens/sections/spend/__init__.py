"""Where the money went."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.units import share
from cachelens.pricing.rates import READ_RATIO
from cachelens.results.calls import Calls, once
from cachelens.sections.waste import CauseTotal

Dimension = Literal["model_name", "project", "team", "user", "api_key", "agent_id", "source"]


class Totals(Struct):
    requests: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost_usd: float | None
    unpriced_requests: int
    rebilled_tokens: int
    rebilled_usd: float | None
    waste_usd: float | None
    misses: int
    hit_rate: float | None
    sessions: int
    independent_requests: int  # in no session
    first_day: date | None
    last_day: date | None
    undated_requests: int
    requests_without_output: int
    requests_without_cache_counts: int
    sums: int  # of the requests, those that stand for many
    charged_requests: int  # whose cost is the biller's word
    judged_requests: int  # with cache counts and a call before them, so that a miss would show
    input_equivalents: float
    waste_equivalents: float
    input_usd: float | None
    cache_read_usd: float | None
    cache_write_usd: float | None
    output_usd: float | None
    web_search_usd: float | None
    logged_only_usd: float | None  # calls with no rate, at the cost that their log states

    @property
    def is_priced(self) -> bool:
        return self.cost_usd is not None

    @property
    def can_show_misses(self) -> bool:
        return bool(self.judged_requests or self.misses or not self.requests)

    def share_of_cost(self, usd: float | None, equivalents: float | None = None) -> float | None:
        if self.is_priced:
            return share(usd, self.cost_usd)
        return share(equivalents, self.input_equivalents)

    def share_of_rebilled(self, cause: CauseTotal) -> float | None:
        if self.is_priced:
            return share(cause.rebilled_usd, self.rebilled_usd)
        return share(cause.rebilled_tokens, self.rebilled_tokens)

    @property
    def waste_share(self) -> float | None:
        return self.share_of_cost(self.waste_usd, self.waste_equivalents)


class BillLine(Struct):
    token_class: str
    tokens: int | None
    cost_usd: float | None
    input_equivalents: float | None
    share: float | None


class Day(Struct):
    day: date
    requests: int
    cost_usd: float | None
    waste_usd: float
    input_equivalents: float
    waste_equivalents: float


class Group(Struct):
    name: str | None
    requests: int
    cost_usd: float | None
    waste_usd: float | None
    hit_rate: float | None
    unpriced_requests: int
    sums: int  # of the requests, those that stand for many
    judged_requests: int

    @property
    def can_show_misses(self) -> bool:
        return bool(self.judged_requests or not self.requests)


@once
def totals(calls: Calls) -> Totals:
    return calls.row(Totals, sql("sections/spend/totals"))


def bill_lines(total: Totals) -> list[BillLine]:
    """The whole bill by token class. The lines add up to the total."""
    read_equivalents = READ_RATIO * total.cache_read_tokens
    write_equivalents = total.input_equivalents - total.input_tokens - read_equivalents
    lines = [
        ("cache_read", total.cache_read_tokens, total.cache_read_usd, read_equivalents),
        ("cache_write", total.cache_write_tokens, total.cache_write_usd, write_equivalents),
        ("input", total.input_tokens, total.input_usd, total.input_tokens),
        ("output", total.output_tokens, total.output_usd, None),
        ("web_search", None, total.web_search_usd, None),
        ("logged_only", None, total.logged_only_usd, None),
    ]
    return [
        BillLine(name, tokens, usd, equivalents, total.share_of_cost(usd, equivalents))
        for name, tokens, usd, equivalents in lines
        if tokens or usd or equivalents is not None
    ]


def days(calls: Calls) -> list[Day]:
    return calls.rows(Day, sql("sections/spend/days"))


def groups(calls: Calls, dimension: Dimension) -> list[Group]:
    return groups_by(calls, dimension)[dimension]


def groups_by(calls: Calls, *dimensions: Dimension) -> dict[str, list[Group]]:
    """Like `groups` for each, in one pass."""
    return _groups(calls, dimensions, "$selected")


def overlapping_groups(calls: Calls, listed: str) -> list[Group]:
    """`listed` is SQL for a call's names, joined by commas. The call counts under each."""
    names = f"unnest(list_distinct(string_split({listed}, ',')))"
    return _groups(calls, ["member"], f"(SELECT *, {names} AS member FROM $selected)")["member"]


def _groups(calls: Calls, columns: Sequence[str], rows: str) -> dict[str, list[Group]]:
    query = sql("sections/spend/groups").format(
        columns=", ".join(f'"{each}"' for each in columns),
        groupings=", ".join(f'grouping("{each}")' for each in columns),
        calls=rows,
    )
    found: dict[str, list[Group]] = {each: [] for each in columns}
    for number, *values in calls.tuples(query):
        found[columns[number - 1]].append(Group(*values))
    return found
