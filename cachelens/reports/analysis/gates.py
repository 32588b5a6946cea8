"""Limits that fail a pipeline."""

from collections.abc import Collection

from cachelens.conversation.diagnosis.causes import CAUSES
from cachelens.core.errors import CachelensError, UsageError
from cachelens.core.units import plural, usd
from cachelens.reports.analysis import Analysis
from cachelens.results.calls import Calls
from cachelens.sections.intake import hidden_logs
from cachelens.sections.intake.caveats import all_caveats
from cachelens.sections.waste import Miss


def cause_names(given: Collection[str]) -> set[str]:
    names = {name.strip().lower().replace("-", "_") for each in given for name in each.split(",")}
    if unknown := sorted(names - CAUSES.keys()):
        raise UsageError(f"`{unknown[0]}` is not a cause; expected one of {', '.join(CAUSES)}")
    return names


def judges_present_logs(
    since: object,
    until: object,
    max_share: float | None,
    max_usd: float | None,
    forbidden: Collection[str],
) -> bool:
    """On a runner that keeps its ledger, the logs of earlier runs would dilute this one's."""
    return _has_gate(max_share, max_usd, forbidden) and not (since or until)


def _has_gate(max_share: float | None, max_usd: float | None, forbidden: Collection[str]) -> bool:
    return bool(forbidden) or max_share is not None or max_usd is not None


def has_history(calls: Calls) -> bool:
    return bool(calls.db.tuples("SELECT 1 FROM results.files WHERE NOT is_present LIMIT 1"))


def tripped_gates(
    calls: Calls,
    found: Analysis,
    max_share: float | None,
    max_usd: float | None,
    forbidden: Collection[str],
) -> list[str]:
    totals, misses = found.totals, found.misses
    reasons = []
    if max_share is not None and (totals.waste_share or 0) > max_share:
        reasons.append(
            f"waste is {totals.waste_share:.2%} of the cost, over the limit of {max_share:.2%}"
        )
    if max_usd is not None and (totals.waste_usd or 0) > max_usd:
        reasons.append(f"waste is {usd(totals.waste_usd)}, over the limit of {usd(max_usd)}")
    # The costliest first, and then those that are only the smaller part of a miss.
    ranked = dict.fromkeys([*(each.cause for each in found.causes), *CAUSES])
    for cause in (name for name in ranked if name in forbidden):
        if caused := [
            (miss, part) for miss in misses for part in miss.parts if part.cause == cause
        ]:
            worst, part = caused[0]
            reasons.append(
                f"{cause} caused {plural(len(caused), 'miss')}, such as {worst.request_id} at "
                f"{worst.file}:{worst.line}: {part.evidence}{_changed_text(calls, worst)}"
            )
    if not reasons and _has_gate(max_share, max_usd, forbidden):
        _check_sight(
            calls, found, max_usd is not None or (max_share is not None and totals.is_priced)
        )
    return reasons


def _changed_text(calls: Calls, miss: Miss) -> str:
    from cachelens.reports.explanation import explain, wording

    excerpt = explain(calls, miss.request_id).excerpt
    return "".join(f"\n{line}" for line in wording.difference(excerpt)) if excerpt else ""


def _check_sight(calls: Calls, found: Analysis, is_judged_in_usd: bool) -> None:
    """A gate must not pass on what it cannot see."""
    if not found.totals.requests:
        raise CachelensError(f"the gate saw no call. {' '.join(all_caveats(calls))}")
    if unread := hidden_logs(calls):
        raise CachelensError(
            f"the gate could not read {plural(len(unread), 'log')}: "
            f"{unread[0].file}: {unread[0].reason}"
        )
    unpriced = [
        miss
        for miss in found.misses
        if miss.rebilled_usd is None and not CAUSES[miss.cause].is_expected
    ]
    if is_judged_in_usd and unpriced:
        raise CachelensError(
            f"the waste cannot be judged: {plural(len(unpriced), 'miss')} had no price; "
            "give --model or --prices"
        )
