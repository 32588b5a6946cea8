"""Writes the example of docs/teams.md: two simulated weeks of ten developers' telemetry.

One has the 1-hour cache already, one never pauses, and one's events stop in the second week.

Usage: python -m tools.make_team_logs FOLDER
"""

import sys
from pathlib import Path

from tools.simulated.clients import write_log
from tools.simulated.team import Developer

WORKDAYS = [day for day in range(12) if day % 7 < 5]
HABITS = {"dev-8": {"ttl": 3600}, "dev-9": {"pause_seconds": (20, 40)}}
LAST_DAYS = {"dev-3": 8}


def developer(number: int) -> Developer:
    name = f"dev-{number}"
    habits = {"pause_seconds": (60, 400, 900, 1500), **HABITS.get(name, {})}
    return Developer(
        name,
        team=("web", "platform")[number % 2],
        session_calls=30,
        growth_tokens=3000,
        daily_sessions=1,
        has_other_events=False,
        **habits,
    )


def main(folder: Path) -> None:
    sent = [
        batch
        for each in map(developer, range(10))
        for day in WORKDAYS
        if day <= LAST_DAYS.get(each.name, day)
        for batch in each.batches(day)
    ]
    sent.sort(key=lambda each: each[0])
    write_log(folder / "events.jsonl.gz", [batch for _, batch in sent])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
