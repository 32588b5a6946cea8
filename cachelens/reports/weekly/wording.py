"""Sentences about a week."""

from cachelens.sections.actions.wording import with_plan
from cachelens.sections.comparison import Comparison
from cachelens.sections.comparison.wording import headline, span


def weekly_headline(report: Comparison) -> str:
    return with_plan(
        headline(report, f"The week of {span(report.period)}", "the week before"), report
    )
