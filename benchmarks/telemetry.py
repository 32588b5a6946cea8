"""Times a month of a company's telemetry, and then the next day. The events are simulated.

With 200 developers that is two million calls among ten million events, and takes 14 GB of disk.

Usage: python -m benchmarks.telemetry FOLDER [DEVELOPERS]
"""

import random
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import msgspec

from benchmarks.measuring import cachelens, measure
from tools.simulated.team import USUAL_TRIGGER_TOKENS, Developer

WORKDAYS = [day for day in range(31) if day % 7 < 5]  # the last is the next day
ROTATION_BYTES = 100 << 20  # the collector's default


def developers(count: int) -> list[Developer]:
    rng = random.Random(0)
    return [
        Developer(
            f"dev-{number}",
            f"team-{number % 12}",
            ttl=rng.choice((300, 300, 3600)),
            trigger_tokens=rng.choice((*9 * [USUAL_TRIGGER_TOKENS], 167_000)),
            uses_codex=number % 10 == 9,
            session_calls=152,
        )
        for number in range(count)
    ]


def collect(folder: Path, people: list[Developer], days: Iterable[int]) -> None:
    """Appends to the collector's file, and rotates it as the collector does."""
    file = folder / "otel.jsonl"
    for day in days:
        lines = sorted(
            (at, msgspec.json.encode(batch)) for each in people for at, batch in each.batches(day)
        )
        stream = file.open("ab")
        for at, line in lines:
            stream.write(line + b"\n")
            if stream.tell() > ROTATION_BYTES:
                stream.close()
                file.rename(folder / f"otel-{at:012.3f}.jsonl")
                stream = file.open("ab")
        stream.close()


def main(folder: Path, count: int) -> None:
    logs, people = folder / "otel", developers(count)
    shutil.rmtree(logs, ignore_errors=True)
    shutil.rmtree(ledgers := folder / "ledger", ignore_errors=True)
    logs.mkdir(parents=True)
    for name, days in (("First run", WORKDAYS[:-1]), ("Next day", WORKDAYS[-1:])):
        collect(logs, people, days)
        command = cachelens("analyze", logs, "--json", ledger=ledgers / "ledger.duckdb")
        run = measure([*command, "--html", folder / "report.html"])
        size_gb = sum(each.stat().st_size for each in logs.iterdir()) / 1e9
        print(
            f"{name}: {run.answer['totals']['requests']:,} calls, "
            f"{run.answer['ingest']['records']:,} events, {size_gb:.1f} GB: "
            f"{run.seconds:.0f} s, {run.peak_mb:,.0f} MB"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200)
