"""The `result` of a headless run. Its events log a stub for each output, and no side calls."""

from collections import defaultdict
from typing import final

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from cachelens.core.errors import BadRecord
from cachelens.core.names import parse_model
from cachelens.core.records import MAX_SUM_TOKENS, Call, Cost, Needed, digest, dollars
from cachelens.core.run_totals import Counts, RunTotal, summed
from cachelens.formats.claude_code.bookkeeping import ModelUsage, Total
from cachelens.formats.wire.anthropic import WriteTiers
from cachelens.inputs.lenient import decoder


class BilledUsage(ModelUsage, gc=False, rename="camel"):
    web_search_requests: Total = 0
    cost_usd: Cost = field(default=None, name="costUSD")


class MainUsage(Struct, gc=False):
    input_tokens: Total = 0
    cache_read_input_tokens: Total = 0
    cache_creation_input_tokens: Total = 0
    output_tokens: Total = 0
    cache_creation: WriteTiers | None = None


@final
class Result(Struct, gc=False):
    session_id: str | None = None
    uuid: str | None = None
    usage: Needed[MainUsage | None] = None  # leaves out subagents and side calls
    model_usage: Needed[dict[str, Needed[BilledUsage]] | None] = field(
        default=None, name="modelUsage"
    )


decode_result = decoder(Result, strict=False)


def run_totals(result: Result, calls: list[Call], blank: Call) -> list[Call]:
    """One row per model. `calls` are the run's, and `blank` has what its session's calls share."""
    by_model: dict[str | None, list[Call]] = defaultdict(list)
    for call in calls:
        by_model[call.model].append(call)
    stated = _stated(result, by_model)
    run = digest(result.session_id, result.uuid or stated)
    main_model = max(stated, key=lambda name: stated[name][0].cache_write_tokens, default=None)
    tiers = result.usage and result.usage.cache_creation
    long_tokens = (tiers and tiers.ephemeral_1h_input_tokens) or 0
    long_tokens -= sum(call.long_write_tokens or 0 for call in calls if not call.agent_id)
    rows = []
    for model, (counts, cost_usd) in stated.items():
        own = by_model[model]
        total = RunTotal(run, counts, _sum_of(own), cost_usd=cost_usd)
        total.unlogged_long_tokens = max(0, long_tokens) if model == main_model else 0
        if max(counts.above(total.logged)) > MAX_SUM_TOKENS:
            raise BadRecord(f"states over {MAX_SUM_TOKENS:,} tokens that no event holds")
        row = replace(blank, key=digest(run, model), kind="run_total", model=model)
        row.thread = f"{blank.thread}/unlogged"
        row.labels = {"total": msgspec.json.encode(total).decode()}
        for name in ("request_id", "provider", "speed", "service_tier", "region") if own else ():
            setattr(row, name, getattr(own[-1], name))
        rows.append(row)
    return rows


def _sum_of(calls: list[Call]) -> Counts:
    return summed(map(Counts.of, calls))


def _counts(usage: BilledUsage | MainUsage, searches: int = 0) -> Counts:
    cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    return Counts(usage.input_tokens, *cached, usage.output_tokens, searches)


def _stated(
    result: Result, by_model: dict[str | None, list[Call]]
) -> dict[str | None, tuple[Counts, float | None]]:
    """By the name that the events give the model. The result has the name that was asked for."""
    if not result.model_usage:
        main = next((c.model for calls in by_model.values() for c in calls if not c.agent_id), None)
        subagents = _sum_of([call for call in by_model.get(main, ()) if call.agent_id])
        return {main: (summed([_counts(result.usage), subagents]), None)} if result.usage else {}
    logged = {parse_model(name).canonical: name for name in by_model if name}
    unnamed = logged.keys() - {parse_model(name).canonical for name in result.model_usage}
    usages = [
        (name, _counts(u, u.web_search_requests), u) for name, u in result.model_usage.items()
    ]
    stated: dict[str | None, tuple[Counts, float | None]] = {}
    for name, counts, usage in sorted(usages, key=lambda each: -each[1].prompt_tokens):
        canonical = parse_model(name).canonical
        if canonical not in logged and unnamed:  # an alias, or a cloud's profile
            canonical = max(
                sorted(unnamed), key=lambda n: _sum_of(by_model[logged[n]]).prompt_tokens
            )
            unnamed.remove(canonical)
        model = logged.setdefault(canonical, name)
        known, cost_usd = stated.get(model, (Counts(), 0))
        costs = cost_usd, dollars(usage.cost_usd)
        stated[model] = summed([known, counts]), None if None in costs else sum(filter(None, costs))
    return stated
