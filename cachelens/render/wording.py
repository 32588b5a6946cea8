"""Sentences and labels that the terminal and the pages share."""

from datetime import date, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

from cachelens.analyzers.intake import Intake
from cachelens.analyzers.spend import CauseTotal, Totals
from cachelens.diagnosis.causes import CAUSES
from cachelens.units import count, duration, percent, plural, usd

LIST_PRICE_NOTE = "Dollars are list-price equivalents: what these tokens cost on the API."
EQUIVALENTS_NOTE = (
    "No price is known, so costs are in input-token equivalents (eq.): an uncached token counts 1, "
    "a cache write 1.25 and a cache read 0.1."
)
TOKEN_CLASSES = {
    "cache_read": ("Cache reads", "Earlier text, sent again at the low price"),
    "cache_write": ("Cache writes", "Text stored for reuse, at a premium"),
    "input": ("Uncached input", "Text at the standard price"),
    "output": ("Output", "What the model wrote"),
    "web_search": ("Web searches", "Charged per search"),
    "logged_only": ("Logged cost", "Models with no rate, as their log priced them"),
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


def day_range(first: date | None, last: date | None) -> str:
    if first is None or last is None:
        return "no timestamps"
    if first == last:
        return f"{first.day} {first:%b %Y}"
    start = f"{first.day} {first:%b}" + (f" {first.year}" if first.year != last.year else "")
    return f"{start} to {last.day} {last:%b %Y}"


def local_time(moment: datetime | None, timezone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(timezone)):%Y-%m-%d %H:%M}" if moment else ""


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
