"""The days that alerts are judged on. All that follows works on these few rows."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from math import exp, sqrt

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.units import share
from cachelens.results.calls import Calls


class Day(Struct, gc=False):
    day: date
    cost_usd: float
    read_tokens: int
    prompt_tokens: int
    at_stake_usd: float  # what its prompts cost if none is read from the cache, less if all are
    column: str | None = None
    name: str | None = None

    @property
    def hit_rate(self) -> float | None:
        return share(self.read_tokens, self.prompt_tokens)


Series = Mapping[date, Day]  # only days with a cost


class Traffic(Struct):
    whole: Series
    parts: Mapping[str, Mapping[str, Series]]  # by `team` or `project`, and then by name


def traffic(calls: Calls) -> Traffic:
    whole: dict[date, Day] = {}
    parts: dict[str, dict[str, dict[date, Day]]] = defaultdict(lambda: defaultdict(dict))
    for each in calls.rows(Day, sql("reports/alerts/days")):
        (parts[each.column][each.name] if each.column and each.name else whole)[each.day] = each
    return Traffic(whole, {column: dict(named) for column, named in parts.items()})


def widened(score: float, freedom: int) -> float:
    """Student's t for a normal score (Wallace, 1959): a spread from few days may be too small."""
    return sqrt(freedom * (exp(score**2 / (freedom - 0.5)) - 1))
