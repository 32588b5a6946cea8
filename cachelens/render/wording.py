"""Sentences and labels that the terminal and the pages share."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

from cachelens.core.units import count, duration, percent, plural, tokens, usd
from cachelens.diagnosis.causes import CAUSES
from cachelens.reports.explanation import CallDetails, Explanation
from cachelens.reports.reconciliation import Reconciliation
from cachelens.sections.context import UnreadWrites
from cachelens.sections.intake import Intake
from cachelens.sections.spend import Totals
from cachelens.sections.unlogged import Unlogged
from cachelens.sections.waste import CauseTotal, Root

LIST_PRICE_NOTE = "Dollars are list-price equivalents: what these tokens cost on the API."
CACHING_NOTE = (
    "Text that was sent shortly before costs about a tenth: that is a cache hit. On a miss, the "
    "same text is billed in full again."
)
EQUIVALENTS_NOTE = (
    "No price is known, so costs are in input-token equivalents (eq.): an uncached token counts 1, "
    "a cache write 1.25 and a cache read 0.1."
)
SECTIONS = {"tools": "tool definitions", "system": "system prompt", "messages": "messages"}
TOKEN_CLASSES = {
    "cache_read": ("Cache reads", "Earlier text, sent again at the low price"),
    "cache_write": ("Cache writes", "Text stored for reuse, at a premium"),
    "input": ("Uncached input", "Text at the standard price"),
    "output": ("Output", "What the model wrote"),
    "web_search": ("Web searches", "Charged per search"),
    "logged_only": ("Logged cost", "Calls that only their log could price"),
}


def cost(totals: Totals, amount_usd: float | None, equivalents: float | None = None) -> str:
    """Dollars, or input-token equivalents in a report that has no price at all."""
    if totals.is_priced or equivalents is None:
        return usd(amount_usd)
    return f"{count(equivalents)} eq."


def conclusion(totals: Totals, causes: list[CauseTotal]) -> tuple[str, str]:
    """What was spent and wasted, and why; then what to do."""
    if not totals.requests:
        return "No calls match.", ""
    spent = cost(totals, totals.cost_usd, totals.input_equivalents)
    opening = f"{plural(totals.requests, 'call')} cost {spent}"
    if totals.is_priced and totals.unpriced_requests:
        opening += f" (without {totals.unpriced_requests:,} unpriced)"
    wasteful = [cause for cause in causes if not cause.is_expected]
    if not wasteful:
        return f"{opening}, and no avoidable cache miss was found.", ""
    main = wasteful[0]
    if totals.is_priced and totals.waste_usd is None:
        wasted = f"{plural(sum(cause.misses for cause in wasteful), 'cache miss')} had no price"
    else:
        amount = cost(totals, totals.waste_usd, totals.waste_equivalents)
        wasted = f"{amount} of it ({percent(totals.waste_share)}) was wasted on cache misses"
    size = cost(totals, main.rebilled_usd, main.rebilled_equivalents)
    why = (
        f"the logs show no cause for the largest part ({size})"
        if main.cause == "unexplained"
        else f"main cause: {CAUSES[main.cause].title.lower()} ({size})"
    )
    return f"{opening}, and {wasted}; {why}.", CAUSES[main.cause].fix


def part_name(part: str, tool: str | None) -> str:
    return {"base": "Base prompt", "conversation": "Conversation"}.get(part, f"Results of {tool}")


def unread_writes(unread: UnreadWrites) -> str:
    return (
        f"{tokens(unread.tokens)} tokens were written to the cache and not read by a later call of "
        f"their thread ({tokens(unread.last_call_tokens)} by its last call). Writing them cost "
        f"{usd(unread.premium_usd)} more than sending them uncached."
    )


def session_summary(totals: Totals) -> str:
    prompt_tokens = totals.input_tokens + totals.cache_read_tokens + totals.cache_write_tokens
    rebilled = usd(totals.rebilled_usd)
    return (
        f"Input: {count(prompt_tokens)} tokens, {count(totals.cache_read_tokens)} cached and "
        f"{count(prompt_tokens - totals.cache_read_tokens)} uncached "
        f"({count(totals.cache_write_tokens)} of those written to the cache). "
        f"Output: {count(totals.output_tokens)}. "
        f"Re-billed: {count(totals.rebilled_tokens)} tokens, {rebilled}, "
        f"in {plural(totals.misses, 'miss')}."
    )


def gap(amount_usd: float | None) -> str:
    """Bills round their lines, so less than half a cent is no gap."""
    return "–" if amount_usd is not None and abs(amount_usd) < 0.005 else usd(amount_usd)


def reconciled(report: Reconciliation) -> str:
    missing, billed = report.unaccounted_usd, usd(report.billed_usd)
    opening = f"The bill for {day_range(report.since, report.until)} is {billed}"
    if abs(missing) < 0.005:
        return f"{opening}, and the logs' total agrees to the cent."
    if missing < 0:
        return f"{opening}. The logs show {usd(report.logged_usd)}, which is {usd(-missing)} more."
    return (
        f"{opening}. The logs account for {usd(report.logged_usd)} "
        f"({percent(report.accounted_share)}); {usd(missing)} is not in them."
    )


def reconciled_hint(report: Reconciliation) -> str:
    priced = " The export has tokens, priced here at list." if "usage" in report.bill else ""
    hint = ""
    if report.unaccounted_usd >= 0.005:
        hint = " Look for other machines, keys or applications on the same account."
    elif report.unaccounted_usd <= -0.005:
        hint = " Look for a discount (--prices), or calls on a subscription or another account."
    return f"{report.bill} export. Days are in UTC.{priced}{hint}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def root(fault: Root) -> str:
    is_said = "every turn" in fault.root or fault.cause == "unexplained"
    return capitalized(fault.root) + (
        ", on every call" if fault.is_on_every_call and not is_said else ""
    )


def verdict(report: Explanation) -> str:
    if report.cause:
        price = "" if report.rebilled_usd is None else f", {usd(report.rebilled_usd)}"
        return (
            f"{CAUSES[report.cause].title} ({report.confidence}): {report.evidence}. "
            f"Re-billed: {count(report.rebilled_tokens)} tokens{price}."
        )
    if report.previous is None:
        return "Not a miss: the logs show no earlier call that this one continues."
    if not report.shortfall_tokens:
        return "Not a miss: the call read all that it could from the cache."
    return (
        f"Not a miss: {count(report.shortfall_tokens)} tokens were not read from the cache, "
        "but they are too few to count, or could not have been cached."
    )


def side_by_side(report: Explanation) -> list[list[str]]:
    calls = [call for call in (report.previous, report.call) if call]
    facts: dict[str, Callable[[CallDetails], object]] = {
        "Id": lambda call: call.request_id,
        "Started": lambda call: local_time(call.started_at, report.timezone, "%Y-%m-%d %H:%M:%S"),
        "Model": lambda call: call.model,
        "Provider": lambda call: call.provider,
        "Deployment": lambda call: (call.deployment or "")[:20],
        "Prompt tokens": lambda call: count(call.prompt_tokens),
        "Read": lambda call: count(call.cache_read_tokens),
        "Written": lambda call: count(call.cache_write_tokens),
        "Uncached": lambda call: count(call.input_tokens),
        "Cost": lambda call: usd(call.cost_usd),
        "Log": lambda call: f"{short_path(call.file)}:{call.line}",
    }
    rows = [[name, *(str(fact(call) or "") for call in calls)] for name, fact in facts.items()]
    if report.gap_seconds is not None:
        ttl = f" (TTL {duration(report.ttl_seconds)})" if report.ttl_seconds else ""
        rows.insert(2, ["Gap", "", duration(report.gap_seconds) + ttl])
    return [row for row in rows if any(row[1:])]


def unlogged(excess: Unlogged) -> str:
    return (
        f"Not in the total: Claude Code's own sums show about {usd(excess.cost_usd)} more, in "
        f"{plural(excess.sessions, 'session')}, for which no call is logged."
    )


def day_range(first: date | None, last: date | None) -> str:
    if first is None or last is None:
        return "no timestamps"
    if first == last:
        return f"{first.day} {first:%b %Y}"
    start = f"{first.day} {first:%b}" + (f" {first.year}" if first.year != last.year else "")
    return f"{start} to {last.day} {last:%b %Y}"


def local_time(moment: datetime | None, timezone: str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return f"{moment.astimezone(ZoneInfo(timezone)):{pattern}}" if moment else ""


def gap_band(up_to_seconds: int | None, previous_bound_seconds: int | None) -> str:
    if up_to_seconds is None:
        return f"over {duration(previous_bound_seconds)}"
    return f"to {duration(up_to_seconds)}"


def short_path(path: str) -> str:
    """Enough to find the file, without the owner's home folder in a page that is sent on."""
    return "/".join(PurePath(path).parts[-2:])


def short_id(identifier: str) -> str:
    """Long enough to stay unique: Pi and Codex ids start with a time."""
    is_uuid = len(identifier) == 36 and identifier.count("-") == 4
    return identifier[:13] if is_uuid else identifier


def intake_summary(ingest: Intake) -> str:
    parts = [f"Read {plural(ingest.files, 'file')}"]
    if ingest.skipped_files:
        parts.append(f"skipped {ingest.skipped_files:,}")
    if ingest.rejected:
        parts.append(f"rejected {plural(ingest.rejected, 'record')}")
    text = ", ".join(parts) + "."
    if ingest.gone_requests:
        text += (
            f" The ledger adds {plural(ingest.gone_requests, 'call')} ({usd(ingest.gone_usd)}) "
            f"from {plural(ingest.gone_files, 'file')} now gone."
        )
    return text
