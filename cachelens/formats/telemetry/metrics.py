"""The agents' metrics of tokens. They are sums, and give way to the calls if those are logged."""

from collections.abc import Iterator

from msgspec import Struct, field

from cachelens.core.errors import BadRecord
from cachelens.core.records import MAX_SUM_TOKENS, Call, digest, dollars
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.gemini_cli import Tokens
from cachelens.formats.otel.batches import Export, Point, flat_table
from cachelens.formats.otel.events import Event
from cachelens.formats.telemetry import claude_code, codex, gemini_cli
from cachelens.formats.wire import openai_usage

_COST = "cost"
_KIND_NAMES = ("type", "token_type")
_CUMULATIVE = (2, "AGGREGATION_TEMPORALITY_CUMULATIVE")


class Series(Struct):
    """The points of one export that differ only in the kind of token."""

    metric: str
    event: Event
    is_cumulative: bool
    since: float | None = None
    amounts: dict[str, float] = field(default_factory=dict)  # by kind

    def count(self, kind: str) -> int:
        amount = self.amounts.get(kind, 0)
        if not 0 <= amount <= MAX_SUM_TOKENS:
            raise BadRecord(f"`{self.metric}` is not a count from 0 to {MAX_SUM_TOKENS:,}")
        return round(amount)


def _of_claude_code(series: Series) -> Call:
    call = claude_code.new_call(series.event)
    call.input_tokens, call.output_tokens = series.count("input"), series.count("output")
    call.cache_read_tokens = series.count("cacheRead")
    call.cache_write_tokens = series.count("cacheCreation")
    call.logged_cost_usd = dollars(series.amounts.get(_COST))
    return call


def _of_codex(series: Series) -> Call:
    call = codex.new_call(series.event)
    prompt, read, written = map(series.count, ("input", "cached_input", "cache_write_input"))
    openai_usage.set_prompt(call, prompt, read, written)
    call.output_tokens = series.count("output")
    return call


def _of_gemini_cli(series: Series) -> Call:
    call = gemini_cli.new_call(series.event)
    gemini_cli.bill(
        call, Tokens(*map(series.count, ("input", "output", "cache", "thought", "tool")))
    )
    return call


_BILLS = {
    "claude_code.token.usage": _of_claude_code,
    "codex.turn.token_usage": _of_codex,
    "gemini_cli.token.usage": _of_gemini_cli,
}
_PART_OF = {"claude_code.cost.usage": "claude_code.token.usage"}  # a cost joins its tokens' series


def series_of(export: Export) -> Iterator[Series]:
    for resource in export.resource_metrics:
        described = flat_table(resource.resource.attributes)
        found: dict[tuple[str, str], Series] = {}
        for metric in (each for scope in resource.scope_metrics for each in scope.metrics):
            name = _PART_OF.get(metric.name, metric.name)
            if name in _BILLS and (points := metric.sum or metric.histogram):
                is_cumulative = points.aggregation_temporality in _CUMULATIVE
                for point in points.data_points:
                    event = Event(name, "", flat_table(point.attributes), described)
                    event.logged_at = point.time_unix_nano
                    blank = Series(name, event, is_cumulative)
                    mark = _identity(event), is_cumulative or event.at
                    _add(found.setdefault((name, str(mark)), blank), event, point)
        yield from found.values()


def _identity(event: Event) -> str:
    pairs = (event.resource | event.attributes).items()
    return str(sorted((name, str(value)) for name, value in pairs if name not in _KIND_NAMES))


def _add(series: Series, event: Event, point: Point) -> None:
    series.amounts[event.text(*_KIND_NAMES) or _COST] = (
        point.as_double or point.as_int or point.sum or 0
    )
    if since := epoch_seconds(point.start_time_unix_nano):
        series.since = min(since, series.since or since)


def summary(series: Series) -> Call | None:
    """Each export of a cumulative series restates it. They share a key, and the largest holds."""
    call = _BILLS[series.metric](series)
    until = None if series.is_cumulative else call.answered_at
    call.key = digest(series.metric, _identity(series.event), series.since, until)
    call.kind, call.started_at = "summary", series.since or call.answered_at
    call.thread = f"{call.session_id or call.user or call.source}/{call.key:016x}"
    return call if call.prompt_tokens or call.output_tokens else None
