"""The charts of each report, by name, for notebooks."""

from typing import Any

from cachelens.render import charts, comparison_charts
from cachelens.render.charts import Chart


def chart_set(name: str, report: Any, page_figures: dict[str, Any]) -> dict[str, Chart]:
    match name:
        case "analysis":
            return {
                "daily": charts.cost_per_day(report.days, report.totals.is_priced),
                "gaps": charts.gap_histogram(report.gaps),
            }
        case "session":
            return {"calls": charts.session_calls(page_figures["bars"])}
        case "weekly":
            return {
                "drivers": comparison_charts.waterfall(report),
                "trend": comparison_charts.weekly_trend(report),
            }
        case "postmortem":
            marked = report.period.since, report.period.until
            return {
                "drivers": comparison_charts.waterfall(report),
                "daily": charts.cost_per_day(report.days, marked=marked),
            }
        case "no_incident":
            return {"daily": charts.cost_per_day(report.days)}
        case "reconciliation":
            return {"daily": comparison_charts.billed_per_day(report)}
        case "simulation":
            return {
                "per_turn": comparison_charts.policy_curves(report, is_total=False),
                "total": comparison_charts.policy_curves(report, is_total=True),
            }
    return {}
