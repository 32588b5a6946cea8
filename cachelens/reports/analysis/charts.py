"""The charts of `cachelens analyze`."""

from cachelens.render.charts import Chart
from cachelens.reports.analysis import Analysis
from cachelens.sections.gaps.charts import gap_histogram
from cachelens.sections.spend.charts import cost_per_day


def main_charts(report: Analysis) -> dict[str, Chart]:
    return {
        "daily": cost_per_day(report.days, report.totals.is_priced),
        "gaps": gap_histogram(report.gaps),
    }
