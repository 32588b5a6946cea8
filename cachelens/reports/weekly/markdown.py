"""The weekly report for chat or mail. Lists, because many chat programs show no tables."""

import re

from cachelens.core.units import percent, printable, signed_usd, usd
from cachelens.diagnosis.causes import CAUSES
from cachelens.reports.weekly import Weekly, wording
from cachelens.sections.actions.wording import worth
from cachelens.sections.comparison.wording import (
    GROUP_HEADINGS,
    coverage_notes,
    driver_title,
    shown_drivers,
)
from cachelens.sections.spend.wording import LIST_PRICE_NOTE

_SHOWN = 5


def plain(text: object) -> str:
    """Log text in a code span: there it is no link, mention, image or markup."""
    return "`" + re.sub(r"[`<>]", "'", printable(text)) + "`"


def weekly_markdown(report: Weekly) -> str:
    period = report.period
    lines = [
        f"# LLM cost, {report.week}",
        "",
        f"**{wording.weekly_headline(report)}**",
        "",
        f"Wasted on cache misses: {usd(period.waste_usd)} ({percent(report.totals.waste_share)}). "
        f"Cache hit rate: {percent(period.hit_rate)}.",
        *coverage_notes(report),
    ]
    sections = {
        "Why it changed": [
            f"{driver_title(each)}: {signed_usd(each.usd)}"
            for each in shown_drivers(report)
            if report.baseline.requests
        ],
        "What to do": [
            f"{plain(each.title) if each.policy else each.title}: {worth(each)}. {each.change}"
            for each in report.actions[:3]
        ],
        "Waste by cause": [
            f"{CAUSES[each.cause].title}: {usd(each.rebilled_usd)}"
            for each in report.causes
            if not each.is_expected
        ][:_SHOWN],
        **{
            heading: [
                f"{plain(group.name) if group.name else 'Not logged'}: {usd(group.cost_usd)} "
                f"({signed_usd(group.change_usd)})"
                for group in report.groups[name][:_SHOWN]
            ]
            for name, heading in GROUP_HEADINGS.items()
        },
        "Left out": [plain(warning) for warning in report.warnings],
    }
    for heading, items in sections.items():
        if items:
            lines += ["", f"## {heading}", "", *(f"- {item}" for item in items)]
    return "\n".join([*lines, "", LIST_PRICE_NOTE, ""])
