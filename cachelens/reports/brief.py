"""The `--brief` form: a report's JSON, cut to a few kilobytes for an agent to read."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct, structs

_USUAL_ENTRIES = 3  # of a list
_ENTRIES = {
    **dict.fromkeys(("actions", "causes", "differences", "drivers", "policies", "warnings"), 5),
    **{"model_options": 1, "rows": 14},
}
# Other lists are ranked, so that their first entries matter most. These run in order of time.
_LATEST_LAST = {"rows", "limits"}
_TEXT_CHARACTERS = 600
_SIGNIFICANT_DIGITS = 3  # of a number below one; larger ones keep their cents

# These feed charts and single views, or repeat what stands beside them.
DETAILS = frozenset({
    "aftermath", "bill", "calls", "context_bands", "costliest_results", "crossings", "curve",
    "cut_payoffs", "cuts", "days", "endpoint_misses", "formats", "gaps", "is_agent", "is_of_agents",
    "judged_requests", "leaks", "lines", "note", "notes", "parts", "pieces", "previous_request_id",
    "rejections", "rivals", "settings", "skipped", "snippets", "thresholds", "trend",
    "turn_equivalents", "turn_usd", "unread_logs", "unread_writes", "unreadable",
    "unused_mcp_servers",
})  # fmt: skip
# These mark an exception, so they say nothing while they are zero or false.
EXCEPTIONS = frozenset({
    "charged_requests", "compactions", "gone_files", "gone_requests", "gone_usd",
    "independent_requests", "is_expected", "is_likely", "is_on_every_call", "likely_misses",
    "requests_without_cache_counts", "requests_without_output", "sums", "undated_requests",
    "unpriced_requests", "web_search_usd",
})  # fmt: skip


def brief(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Keeps the names of `--json`. After a list that was cut, NAME_omitted counts the rest."""
    is_priced = fields.get("cost_usd", fields.get("rebilled_usd")) is not None
    return _shortened(
        {
            name: value
            for name, value in fields.items()
            if name not in DETAILS
            and (value or name not in EXCEPTIONS)
            and not (is_priced and name.endswith("_equivalents"))
        }
    )


def _shortened(fields: Mapping[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for name, value in fields.items():
        # An unknown cost stays, as null: a reader would take its absence for zero.
        if value in (None, "", [], {}) and name != "cost_usd":
            continue
        if isinstance(value, list) and len(value) == 1 and getattr(value[0], "name", "") is None:
            continue  # A split by team, say, only repeats the totals where the logs name none.
        if isinstance(value, list | tuple):
            shown = _foremost(name, value)
            kept[name] = [_cut(each) for each in shown]
            if omitted := len(value) - len(shown):
                kept[f"{name}_omitted"] = omitted
        else:
            kept[name] = value if name == "code" else _cut(value)  # cut code would not run
    return kept


def _foremost(name: str, entries: Sequence[Any]) -> Sequence[Any]:
    most = _ENTRIES.get(name, _USUAL_ENTRIES)
    return entries[-most:] if name in _LATEST_LAST else entries[:most]


def _cut(value: Any) -> Any:
    if isinstance(value, Struct):
        return brief(structs.asdict(value))
    if isinstance(value, dict):  # its keys may be a user's own names
        return _shortened({str(name): each for name, each in value.items()})
    if isinstance(value, float):
        return round(value, 2) if abs(value) >= 1 else float(f"{value:.{_SIGNIFICANT_DIGITS}g}")
    if isinstance(value, str) and len(value) > _TEXT_CHARACTERS:
        return f"{value[:_TEXT_CHARACTERS]}…"
    return msgspec.to_builtins(value)
