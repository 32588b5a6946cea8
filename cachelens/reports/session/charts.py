"""The charts of `cachelens session`."""

from cachelens.render.charts import Chart
from cachelens.reports.session import Session
from cachelens.sections.timeline import Timeline
from cachelens.sections.timeline.charts import session_calls


def main_charts(report: Session, timeline: Timeline) -> dict[str, Chart]:
    return {"calls": session_calls(timeline)}
