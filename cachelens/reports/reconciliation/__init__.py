"""Everything that `cachelens reconcile` reports. Days are in UTC, as bills have them."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from math import fsum
from pathlib import Path

from msgspec import Struct

from cachelens.core.database import sql
from cachelens.core.errors import CachelensError
from cachelens.core.period import Period, parse_zone
from cachelens.core.units import plural, share, usd
from cachelens.formats.bills import read_bill
from cachelens.formats.bills.items import Bill, Item
from cachelens.pricing.book import PriceBook
from cachelens.render.labels import whose
from cachelens.reports.reconciliation.usage_prices import UsagePrices
from cachelens.results.calls import Calls
from cachelens.results.redaction import without_values
from cachelens.sections import spend as spend
from cachelens.sections.intake import intake as intake
from cachelens.sections.intake.caveats import caveats_on_total

_SEARCH = "web search"
_NAMED_REJECTIONS = 3


class Line(Struct):
    day: date | None
    model: str | None  # or another charge. None where the bill names no model
    billed_usd: float | None = 0  # None if the bill has tokens, and the model no rate
    logged_usd: float | None = 0
    unaccounted_usd: float | None = None  # billed, less logged
    requests: int = 0
    billed_tokens: int | None = None  # usage exports only
    logged_tokens: int = 0


class LoggedCost(Struct):
    source: str
    model: str | None
    requests: int
    differing_requests: int
    logged_usd: float
    computed_usd: float
    difference_usd: float
    example_request_id: str


class Reconciliation(Struct, kw_only=True):
    bill: str
    since: date
    until: date
    billed_usd: float
    logged_usd: float
    unaccounted_usd: float
    accounted_share: float | None
    is_priced: bool  # otherwise the three sums leave out what has no price
    models: list[Line]
    days: list[Line]
    lines: list[Line]
    logged_costs: list[LoggedCost]
    rejections: list[str]
    warnings: list[str]


class _Logged(Struct):
    day: date
    model: str | None
    vendor: str | None
    requests: int
    tokens: int
    cost_usd: float | None
    search_usd: float


def reconcile(calls: Calls, path: Path) -> Reconciliation:
    bill = read_bill(path)
    (kind,) = bill.kinds
    if names := calls.settings.pseudonyms:
        bill.rejections = [(names("file", at), without_values(why)) for at, why in bill.rejections]
    period = Period(parse_zone("UTC"), calls.period.since, calls.period.until)
    calls = calls.during(period)
    spans = [span for span in bill.covered if _is_within(span[0], period)]
    if not spans:
        raise CachelensError(f"{path} has no day in that period")
    items = [item for item in bill.items if _is_within(item.start_seconds, period)]
    prices = UsagePrices(calls)
    parts = [line for item in items for line in _billed_lines(item, calls.book, prices)]
    # A CSV has no row for a day with no charge, so a bill covers all between its ends.
    opens_at, closes_at = min(start for start, _ in spans), max(end for _, end in spans)
    logged = calls.rows(
        _Logged, sql("reports/reconciliation/billable"), opens_at=opens_at, closes_at=closes_at
    )
    vendor = kind.split()[0].lower()
    own = [row for row in logged if row.vendor == vendor]
    parts += [
        Line(row.day, row.model, 0, row.cost_usd, None, row.requests, None, row.tokens)
        for row in own
    ]
    parts += [Line(row.day, _SEARCH, 0, row.search_usd) for row in own if row.search_usd]
    is_by_model = all(item.model or item.charge or item.cost_usd == 0 for item in items)
    lines = _summed(parts, lambda line: (line.day, line.model if is_by_model else None))
    lines = [line for line in lines if line.billed_usd != 0 or line.logged_usd != 0]
    billed_usd = fsum(line.billed_usd or 0 for line in parts)
    logged_usd = fsum(line.logged_usd or 0 for line in parts)
    models = _summed(lines, lambda line: (None, line.model))
    is_priced = all(line.unaccounted_usd is not None for line in models)
    return Reconciliation(
        bill=kind,
        since=_day(opens_at),
        until=_day(closes_at - 1),
        billed_usd=billed_usd,
        logged_usd=logged_usd,
        unaccounted_usd=billed_usd - logged_usd,
        accounted_share=share(logged_usd, billed_usd) if is_priced else None,
        is_priced=is_priced,
        models=sorted(models, key=lambda line: -abs(line.unaccounted_usd or 0)),
        days=_summed(lines, lambda line: (line.day, None)),
        lines=lines,
        logged_costs=calls.rows(LoggedCost, sql("reports/reconciliation/logged_costs")),
        rejections=[": ".join(each) for each in bill.rejections],
        warnings=[
            *_owner_caveats(calls),
            *_bill_caveats(bill, models, [row for row in logged if row.vendor != vendor]),
            *(
                f"The bill for {model} may be higher: its price depends on the size of each "
                "prompt, which the export does not show. Tokens that the logs lack are at the "
                "lowest rate."
                for model in sorted(prices.guessed_models)
            ),
            *caveats_on_total(calls, is_period=True),
        ],
    )


def _day(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def _is_within(seconds: float, period: Period) -> bool:
    return (period.since or date.min) <= _day(seconds) <= (period.until or date.max)


def _billed_lines(item: Item, book: PriceBook, prices: UsagePrices) -> list[Line]:
    day = _day(item.start_seconds)
    model = item.charge or (item.model and book.shown_model(item.model))
    usage = item.usage
    if usage is None:
        return [Line(day, model, item.cost_usd)]
    tiers, tokens = prices.tiers(item, usage), sum(usage.counts)
    if not (tiers and model):
        return [Line(day, model, None, billed_tokens=tokens)]
    return [
        Line(day, model, prices.tokens_usd(model, day, usage, tiers), billed_tokens=tokens),
        Line(day, _SEARCH, usage.web_searches * tiers[0].web_search / 1e3),
    ]


def _summed(
    parts: Iterable[Line], group: Callable[[Line], tuple[date | None, str | None]]
) -> list[Line]:
    """A sum with an unpriced part is unpriced."""

    def plus(left: float | None, right: float | None) -> float | None:
        return None if left is None or right is None else left + right

    lines: dict[tuple[date | None, str | None], Line] = {}
    for part in parts:
        line = lines.setdefault(group(part), Line(*group(part)))
        line.billed_usd = plus(line.billed_usd, part.billed_usd)
        line.logged_usd = plus(line.logged_usd, part.logged_usd)
        line.unaccounted_usd = plus(line.billed_usd, line.logged_usd and -line.logged_usd)
        line.requests += part.requests
        line.logged_tokens += part.logged_tokens
        if part.billed_tokens is not None:
            line.billed_tokens = (line.billed_tokens or 0) + part.billed_tokens
    return sorted(lines.values(), key=lambda line: (line.day or date.min, line.model or ""))


def _owner_caveats(calls: Calls) -> list[str]:
    note = (
        f"The bill is taken whole, but the logs only for {whose(calls.owners)}. Unless the bill "
        "is theirs alone, the gap holds everyone else's calls."
    )
    return [note] if calls.owners else []


def _bill_caveats(bill: Bill, models: list[Line], others: list[_Logged]) -> list[str]:
    notes = [f"Rejected: {at}: {why}" for at, why in bill.rejections[:_NAMED_REJECTIONS]]
    if more := bill.rejections[_NAMED_REJECTIONS:]:
        notes.append(f"{len(more):,} more of the bill were rejected; --json lists `rejections`.")
    if bill.earlier_pages and not bill.last_pages:
        notes.append("The bill is incomplete: its last page says `has_more`. Fetch the next pages.")
    if bill.disputed_starts:
        notes.append(
            f"The bill's exports overlap, and differ on {_day(min(bill.disputed_starts))}. The "
            "larger figure is taken. If they are of different accounts, reconcile each by itself."
        )
    for line in models:
        if line.billed_usd is None:
            notes.append(
                f"Unpriced on the bill: {line.model}. Give its rates with --prices."
                if line.model
                else "The usage export names no model, so it has no price. Group it by model."
            )
    if others:
        calls = plural(sum(row.requests for row in others), "call")
        costs = [row.cost_usd for row in others if row.cost_usd is not None]
        cost = "at least " * (0 < len(costs) < len(others)) + usd(fsum(costs) if costs else None)
        notes.append(f"Left out: {calls} ({cost}) that another provider bills.")
    return notes
