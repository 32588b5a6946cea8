"""Everything that `cachelens usage` reports."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from cachelens.core.database import sql
from cachelens.reports.usage.blocks import OpenBlock, in_blocks, open_blocks
from cachelens.reports.usage.keys import Key, found_label, parse_keys, parse_per
from cachelens.results.calls import Calls
from cachelens.results.endpoint_names import endpoint_names
from cachelens.sections import spend
from cachelens.sections.intake import intake
from cachelens.sections.intake.caveats import caveats_on_total
from cachelens.sections.limits import LimitWindow, limit_windows

_PERIOD_NAMES = {
    "day": "day::VARCHAR",
    "week": "strftime(day, '%G-W%V')",
    "month": "strftime(day, '%Y-%m')",
    "block": "block_name",
}


class _Row(Struct, gc=False):
    period: str | None  # None for calls with no timestamp
    values: list[str | None]
    requests: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost_usd: float | None
    waste_usd: float | None
    hit_rate: float | None
    unpriced_requests: int
    judged_requests: int


FIGURES = _Row.__struct_fields__[2:-1]  # of a spreadsheet


class Usage(Struct, kw_only=True):
    timezone: str
    per: str
    by: list[str]
    rows: list[dict[str, Any]]  # `period`, each of `by`, and the figures of a `_Row`
    totals: spend.Totals
    tags: list[spend.Group]  # by tag only. Unlike the rows, they overlap
    open_blocks: list[OpenBlock]
    limits: list[LimitWindow]
    gone_requests: int  # of the totals, those that only the ledger still has
    gone_usd: float
    gone_files: int
    warnings: list[str]


def usage(calls: Calls, given_per: str, by: Sequence[str], now_seconds: float) -> Usage:
    per, keys = parse_per(given_per), _with_labels(calls, parse_keys(by))
    built_in = {key.name: key.expression for key in keys if key.expression}
    query, still_open = "FROM $selected", []
    if per == "block":
        query = in_blocks(calls, "source" in built_in)
        still_open = open_blocks(calls, query, now_seconds)
    totals, ingest = spend.totals(calls), intake(calls)
    return Usage(
        timezone=calls.period.zone.key,
        per=per,
        by=[key.given for key in keys],
        rows=_rows(calls, query, _PERIOD_NAMES[per], keys),
        totals=totals,
        tags=spend.overlapping_groups(calls, built_in["tag"]) if "tag" in built_in else [],
        open_blocks=still_open,
        limits=limit_windows(calls, now_seconds),
        gone_requests=ingest.gone_requests,
        gone_usd=ingest.gone_usd,
        gone_files=ingest.gone_files,
        warnings=caveats_on_total(calls),
    )


def _with_labels(calls: Calls, keys: list[Key]) -> list[Key]:
    if all(key.expression for key in keys):
        return keys
    query = "SELECT DISTINCT unnest(json_keys(labels)) FROM results.calls ORDER BY 1"
    logged = [name for (name,) in calls.db.tuples(query)]
    reserved = _Row.__struct_fields__
    if names := calls.settings.pseudonyms:
        keys = [
            key if key.expression else key._replace(name=names("label", key.name)) for key in keys
        ]
    return [key if key.expression else found_label(key, logged, reserved) for key in keys]


def _rows(calls: Calls, source: str, period: str, keys: list[Key]) -> list[dict[str, Any]]:
    labels = {f"label_{n}": key.name for n, key in enumerate(keys) if not key.expression}
    expressions = (
        f"({key.expression})"
        if key.expression
        else f"""from_json(labels, '"MAP(VARCHAR, VARCHAR)"')[$label_{n}]"""
        for n, key in enumerate(keys)
    )
    query = sql("reports/usage/rows").format(
        period=period, keys=", ".join(expressions), calls=source
    )
    columns = ("period", *(key.given for key in keys), *_Row.__struct_fields__[2:])
    rows: list[dict[str, Any]] = [
        dict(zip(columns, (row.period, *row.values, *structs.astuple(row)[2:]), strict=True))
        for row in calls.rows(_Row, query, **labels)
    ]
    for key in keys:
        if names := _names_of_ids(calls, key):
            for row in rows:
                row[key.given] = names.get(row[key.given], row[key.given])
    return rows


def _names_of_ids(calls: Calls, key: Key) -> dict[str, str]:
    """Rows are split by id, since some of an id's calls may have been logged without its name."""
    if key.expression == "deployment":
        query = "SELECT deployment, max(deployment_name) AS name FROM $chosen GROUP BY 1"
        return {given: name for given, name in calls.tuples(query) if name}
    return endpoint_names(calls) if key.expression == "endpoint" else {}
