"""Writes the logs of `--demo`: four simulated weeks of one developer in Claude Code.

The story: the developer reviews each answer for longer than the five minutes that the cache lasts.
On Wednesday 18 November one long session makes that costly.

Usage: python -m tools.make_demo_logs FOLDER
"""

import random
import sys
from pathlib import Path

from tools.simulated.clients import Record, Transcript, write_log
from tools.simulated.provider import DAY, Cache

HOUR = 3600
DAYS, LONG_DAY = range(28), 16
PAUSE_SECONDS = (45, 120, 420, 600, 900, 1500)  # before a prompt
RESULT_TOKENS = {"Read": 2500, "Bash": 600, "Grep": 400, "Edit": 100}
TASKS = {
    "storefront": ("Fix the cart's total", "Add a size filter", "Speed up search", "Test checkout"),
    "warehouse": ("Import stock counts", "Retry failed labels", "Split the orders table"),
}


def session(day: int, ttl: int) -> list[Record]:
    rng = random.Random(f"demo {day}")
    project = rng.choice(sorted(TASKS))
    transcript = Transcript(f"{rng.getrandbits(32):08x}", project, version="2.1.358")
    cache = Cache(f"demo{day}", "claude-opus-5-6", 512, ttl)
    at, prompt_tokens = day * DAY + 9 * HOUR, 24_000
    for _ in range(22 if day == LONG_DAY else rng.randint(8, 11)):
        at += rng.choice(PAUSE_SECONDS)
        transcript.prompt(at)
        for tool in (*rng.choices(sorted(RESULT_TOKENS), k=rng.randint(2, 5)), None):
            usage = cache.call(at, prompt_tokens, rng.randint(150, 600))
            transcript.reply(usage, tool)
            added_tokens = RESULT_TOKENS[tool] if tool else 60
            at, prompt_tokens = at + rng.randint(5, 25), usage.prompt + usage.output + added_tokens
            if tool:
                transcript.result(at, usage, "." * (added_tokens // 50))
    title = {"type": "ai-title", "aiTitle": rng.choice(TASKS[project])}
    return [*transcript.records, title | {"sessionId": transcript.common["sessionId"]}]


def write_sessions(folder: Path, days: range, ttl: int) -> None:
    for records in (session(day, ttl) for day in days if day % 7 < 5):
        write_log(folder / f"{records[0]['sessionId']}.jsonl.gz", records)


if __name__ == "__main__":
    write_sessions(Path(sys.argv[1]), DAYS, ttl=300)
