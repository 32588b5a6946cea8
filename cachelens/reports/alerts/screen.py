"""Alerts in the terminal are the lines that go to chat."""

from cachelens.render.terminal import Screen
from cachelens.reports.alerts import Alerts
from cachelens.reports.alerts.markdown import markdown


def show(screen: Screen, report: Alerts) -> None:
    for line in markdown(report).splitlines():
        screen.say(line)
