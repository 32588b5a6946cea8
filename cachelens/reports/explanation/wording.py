"""Sentences about one call and the one before it."""

from collections.abc import Callable

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.units import count, duration, usd
from cachelens.render.completion import command
from cachelens.render.labels import local_time, short_path
from cachelens.reports.explanation import CallDetails, Explanation
from cachelens.reports.explanation.excerpts import Excerpt
from cachelens.sections.waste.wording import other_rivals

SECTIONS = {"tools": "tool definitions", "system": "system prompt", "messages": "messages"}
WITHHELD_NOTE = "The previous call is someone else's, so it is not shown."


def verdict(report: Explanation) -> str:
    if report.cause:
        price = "" if report.rebilled_usd is None else f", {usd(report.rebilled_usd)}"
        return (
            f"{CAUSES[report.cause].title} ({report.confidence}): {report.evidence}. "
            f"Re-billed: {count(report.rebilled_tokens)} tokens{price}."
        )
    if report.previous is None and not report.is_previous_withheld:
        return "Not a miss: the logs show no earlier call that this one continues."
    if not report.shortfall_tokens:
        return "Not a miss: the call read all that it could from the cache."
    return (
        f"Not a miss: {count(report.shortfall_tokens)} tokens were not read from the cache, "
        "but they are too few to count, or could not have been cached."
    )


def also_fits(report: Explanation) -> list[str]:
    return [
        f"Also fits: {CAUSES[rival.cause].title} ({rival.confidence}): {rival.evidence}"
        for rival in other_rivals(report.rivals, report.parts)
    ]


def of_endpoint(report: Explanation) -> str:
    return (
        f"It is a call to endpoint {report.endpoint_name}. For the fix as code: "
        f"{command('explain', str(report.endpoint))}"
    )


def both_calls(report: Explanation) -> list[tuple[str, CallDetails]]:
    sides = ("Previous call", report.previous), ("This call", report.call)
    return [(label, call) for label, call in sides if call]


def place(call: CallDetails) -> str:
    return f"{short_path(call.file)}:{call.line}"


def side_by_side(report: Explanation) -> list[list[str]]:
    calls = [call for _, call in both_calls(report)]
    facts: dict[str, Callable[[CallDetails], str | None]] = {
        "Started": lambda call: local_time(call.started_at, report.timezone, "%Y-%m-%d %H:%M:%S"),
        "Model": lambda call: call.model,
        "Provider": lambda call: call.provider,
        "Deployment": lambda call: call.deployment_name or (call.deployment or "")[:20],
        "Prompt tokens": lambda call: count(call.prompt_tokens),
        "Read": lambda call: count(call.cache_read_tokens),
        "Written": lambda call: count(call.cache_write_tokens),
        "Uncached": lambda call: count(call.input_tokens),
        "Cost": lambda call: usd(call.cost_usd),
    }
    rows = [[name, *(fact(call) or "" for call in calls)] for name, fact in facts.items()]
    if report.gap_seconds is not None:
        ttl = f" (TTL {duration(report.ttl_seconds)})" if report.ttl_seconds else ""
        rows.insert(1, ["Gap", *[""] * len(calls[1:]), duration(report.gap_seconds) + ttl])
    return [row for row in rows if any(row[1:])]


def difference(excerpt: Excerpt) -> list[str]:
    changed = ("-", excerpt.before), ("+", excerpt.after)
    sides = ((mark, excerpt.shared + text + excerpt.following) for mark, text in changed)
    return [
        f"First difference, in the {SECTIONS[excerpt.section]}:",
        *(f"{mark} {line}" for mark, text in sides for line in text.split("\n")),
    ]
