"""The charts of `cachelens postmortem`."""

from cachelens.render.charts import Chart
from cachelens.reports.postmortem import NoIncident, Postmortem
from cachelens.sections.comparison.charts import waterfall
from cachelens.sections.spend.charts import cost_per_day


def main_charts(report: Postmortem | NoIncident) -> dict[str, Chart]:
    if isinstance(report, NoIncident):
        return {"daily": cost_per_day(report.days)}
    marked = report.period.since, report.period.until
    return {"drivers": waterfall(report), "daily": cost_per_day(report.days, marked=marked)}
