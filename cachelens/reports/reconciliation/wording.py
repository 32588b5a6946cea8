"""Sentences about a bill and the logs."""

from cachelens.core.units import percent, usd
from cachelens.render.labels import day_range
from cachelens.reports.reconciliation import Reconciliation


def gap(amount_usd: float | None) -> str:
    """Bills round their lines, so less than half a cent is no gap."""
    return "–" if amount_usd is not None and abs(amount_usd) < 0.005 else usd(amount_usd)


def reconciled(report: Reconciliation) -> str:
    missing, billed = report.unaccounted_usd, usd(report.billed_usd)
    opening = f"The bill for {day_range(report.since, report.until)} is {billed}"
    if not report.is_priced:
        unpriced = [line for line in report.models if line.unaccounted_usd is None]
        more = f" and {len(unpriced) - 1:,} more" if unpriced[1:] else ""
        if any(line.billed_usd is None for line in unpriced):
            opening = opening.removesuffix(billed) + "in tokens"
        return (
            f"{opening}. It cannot be compared with the logs in dollars, because no price is "
            f"known for {unpriced[0].model or 'some calls'}{more}."
        )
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
    if not report.is_priced:
        hint = " Give the missing rates with --prices."
    elif report.unaccounted_usd >= 0.005:
        hint = " Look for other machines, keys or applications on the same account."
    elif report.unaccounted_usd <= -0.005:
        hint = " Look for a discount (--prices), or calls on a subscription or another account."
    return f"{report.bill} export. Days are in UTC.{priced}{hint}"
