"""The sentences and tables of `cachelens usage`, the same in each of its forms."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import structs

from cachelens.core.units import count, duration, percent, plural, table_places, tokens, usd
from cachelens.render.grids import Grid, LogText
from cachelens.render.labels import Quote, day_range, local_time, short_id
from cachelens.render.tables import MAX_SHOWN_ROWS
from cachelens.reports.usage import Usage
from cachelens.reports.usage.blocks import OpenBlock
from cachelens.reports.usage.keys import Key, parse_keys
from cachelens.sections.intake.wording import from_history
from cachelens.sections.limits.wording import limits_grid
from cachelens.sections.spend.wording import calls_and_sums

_TOKEN_HEADINGS = (">Input", ">Read", ">Written", ">Output")
_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
_SHOWN_TAGS = 20

Money = Callable[[float | None], str]


def headline(report: Usage) -> str:
    totals = report.totals
    if not totals.requests:
        return "No calls."
    calls, days = calls_and_sums(totals), day_range(totals.first_day, totals.last_day)
    if not totals.is_priced:
        return f"{calls} with no known price ({days})."
    unpriced = f", of which {totals.unpriced_requests:,} unpriced," * bool(totals.unpriced_requests)
    spent = f"{calls}{unpriced} cost {usd(totals.cost_usd)} ({days})."
    if not totals.waste_usd:
        return spent
    return f"{spent} Cache misses wasted {usd(totals.waste_usd)} ({percent(totals.waste_share)})."


def notes(report: Usage, quoted: Quote = str) -> list[str]:
    """`quoted` is for log text."""
    return [
        *(_open_block(each, report.timezone, quoted) for each in report.open_blocks),
        *from_history(report.gone_requests, report.gone_usd, report.gone_files),
    ]


def _open_block(block: OpenBlock, timezone: str, quoted: Quote) -> str:
    owner = f" of {quoted(block.source)}" if block.source else ""
    left = f"The open block{owner} has {duration(block.remaining_seconds // 60 * 60)} left"
    pace = f"{tokens(block.tokens_per_minute)} tokens a minute"
    if block.cost_usd is None:
        return f"{left}, and burns {pace}."
    return (
        f"{left}: {usd(block.cost_usd)} so far, at {usd(block.usd_per_hour)} an hour ({pace}). "
        f"At that rate, a projected {usd(block.projected_usd)} by "
        f"{local_time(block.ends_at, timezone, '%H:%M')}."
    )


def grids(report: Usage) -> Iterator[Grid]:
    if not report.rows:
        return
    money, keys = _money(report.totals.cost_usd), parse_keys(report.by)
    yield _main_grid(report, keys, money)
    if _has_shared_calls(report, keys):
        yield _tags_grid(report, money)
    if report.limits:
        yield limits_grid(report.limits, report.timezone)


def _money(total_usd: float | None) -> Money:
    return lambda amount: usd(amount, table_places(total_usd or 0))


def _main_grid(report: Usage, keys: list[Key], money: Money) -> Grid:
    shown = report.rows[-MAX_SHOWN_ROWS:]
    headings = [key.heading if key.expression else LogText(key.heading) for key in keys]
    rows = [
        (
            row["period"][:16].replace("T", " ") if row["period"] else "No date",
            *(_value(key, row[name]) for key, name in zip(keys, report.by, strict=True)),
            *_figures(row, money),
        )
        for row in shown
    ]
    notes = []
    if report.totals.unpriced_requests and report.totals.is_priced:
        notes.append("A cost with + leaves out calls that have no price.")
    if len(shown) < len(report.rows):
        notes.append(
            f"These are the last {len(shown):,} of {len(report.rows):,} rows, and the total of "
            "all. --csv prints every row."
        )
    return Grid(
        (report.per.title(), *headings, ">Calls", *_TOKEN_HEADINGS, ">Cost", ">Waste", ">Hit rate"),
        rows,
        ("Total", *[""] * len(keys), *_figures(structs.asdict(report.totals), money)),
        notes,
        minor=_TOKEN_HEADINGS,
    )


def _value(key: Key, value: str | None) -> str:
    if not value:
        return "(none)"
    return LogText(short_id(value) if key.expression and key.name == "session" else value)


def _figures(row: Mapping[str, Any], money: Money) -> tuple[str, ...]:
    is_priced = row["cost_usd"] is not None
    return (
        count(row["requests"]),
        *(tokens(row[name]) for name in _TOKENS),
        money(row["cost_usd"]) + "+" * (is_priced and row["unpriced_requests"] > 0),
        money(row["waste_usd"] or 0) if is_priced and row["judged_requests"] else "–",
        percent(row["hit_rate"]),
    )


def _has_shared_calls(report: Usage, keys: list[Key]) -> bool:
    names = [key.given for key in keys if key.expression and key.name == "tag"]
    return any("," in (row[name] or "") for name in names for row in report.rows)


def _tags_grid(report: Usage, money: Money) -> Grid:
    rows = [
        (LogText(tag.name), count(tag.requests), money(tag.cost_usd), money(tag.waste_usd))
        for tag in report.tags[:_SHOWN_TAGS]
    ]
    note = "Here a call counts under each of its tags, so these do not sum to the bill."
    if rest := report.tags[_SHOWN_TAGS:]:
        note += f" --json has {plural(len(rest), 'more tag')}."
    return Grid(("Each tag", ">Calls", ">Cost", ">Waste"), rows, notes=[note])
