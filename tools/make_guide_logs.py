"""Writes the simulated logs that follow the change which each guide in docs/guides/ makes.

Usage: python -m tools.make_guide_logs FOLDER
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from tools import make_demo_logs, make_team_logs
from tools.make_sample_logs import TRIAGE_RULES
from tools.simulated import sdk
from tools.simulated.clients import Record, orchestrator_lines, write_log
from tools.simulated.provider import DAY, Cache, Usage

HOUR = 3600
WINDOW_EXCHANGES = 6


def team_batches() -> list[Record]:
    """The third week, in which a managed setting gives everyone the 1-hour cache."""
    developers = [make_team_logs.developer(number) for number in range(10)]
    for each in developers:
        each.ttl = HOUR
    sent = [batch for each in developers for day in range(14, 19) for batch in each.batches(day)]
    return [batch for _, batch in sorted(sent, key=lambda each: each[0])]


def classifier_lines(rng: random.Random) -> Iterator[Record]:
    """The next day's questions, with the breakpoint at the end of the system prompt."""
    at = 4.0 * DAY + 9 * HOUR
    for n in range(20):
        at += rng.randint(20, 120)
        shared = {"read" if n else "write": 2000}
        usage = Usage(f"msg_01mended{n}", at, input=3 + rng.randint(5, 9), output=8, **shared)
        sent = sdk.request(TRIAGE_RULES, f"Part {n + 20} came late.", marks="system")
        yield sdk.line(usage, sent) | {"route": "/triage"}


def voice_lines(rng: random.Random, day: int) -> Iterator[str]:
    """A call that sends only the last few exchanges, with caching off."""
    cache = Cache(f"voice{day}", "claude-haiku-4-5", is_on=False)
    at, exchanges = day * DAY + 18 * HOUR, []
    for _ in range(45):
        window = exchanges[-WINDOW_EXCHANGES:]
        yield from orchestrator_lines(
            cache.call(at, 206 + sum(window), 66), len(window), cache="off"
        )
        at += rng.randint(15, 70)
        exchanges.append(rng.randint(160, 220))


def main(folder: Path) -> None:
    rng = random.Random(0)
    make_demo_logs.write_sessions(folder / "claude-code", range(28, 42), ttl=HOUR)
    write_log(folder / "otel/events.jsonl.gz", team_batches())
    write_log(folder / "classifier.jsonl.gz", classifier_lines(rng))
    voice = (line for day in range(21, 28) for line in voice_lines(rng, day))
    write_log(folder / "voice.log.gz", voice)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
