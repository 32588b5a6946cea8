"""Sentences about a week."""

from cachelens.sections.actions.wording import with_plan
from cachelens.sections.comparison import Comparison
from cachelens.sections.comparison.wording import headline, main_reason, span


def weekly_headline(report: Comparison) -> str:
    spent = headline(report, f"The week of {span(report.period)}", "the week before")
    return with_plan(report, spent, main_reason(report))


def main_split(report: Comparison) -> str:
    """Returns the one kind of group that a summary shows."""
    splits = ("team", *["user"] * (not report.people), "source", "project")
    return next((each for each in splits if report.groups[each][1:]), "model")
