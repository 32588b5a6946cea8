"""Runs cachelens and ccusage in turn on 1 GB of simulated Gemini CLI and OpenCode logs.

Usage: python -m benchmarks.other_agents --ccusage PROGRAM FOLDER
"""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import generating
from benchmarks.against_ccusage import disagreements
from benchmarks.measuring import Run, analyze, measure

# ccusage's command, and the writer of a home folder.
SHAPES = {
    "Gemini CLI, lines": ("gemini", generating.gemini_chats),
    "Gemini CLI, documents": ("gemini", partial(generating.gemini_chats, as_documents=True)),
    "OpenCode, database": ("opencode", generating.opencode_database),
}


def one_round(ccusage: str, agent: str, home: Path) -> tuple[Run, Run, Run]:
    options = [agent, "daily", "--offline", "--mode", "calculate", "--timezone", "UTC", "--json"]
    theirs = measure([ccusage, *options], {"HOME": str(home), "PATH": os.environ["PATH"]})
    with tempfile.TemporaryDirectory() as scratch:
        return (
            theirs,
            analyze(home, Path(scratch, "ledger")),
            analyze(home, Path(scratch, "ledger")),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the logs are written, if absent")
    parser.add_argument("--ccusage", required=True, help="the program of ccusage 20.0.24")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    print("| Logs | Size | Calls | ccusage | First run | Ratio | Peak memory | Again |")
    print("|---|---|---|---|---|---|---|---|")
    for name, (agent, write) in SHAPES.items():
        home = given.folder.resolve() / name.replace(", ", "-").replace(" ", "-").lower()
        if not home.exists():
            write(home, 1)
        size_bytes = sum(each.stat().st_size for each in home.rglob("*") if each.is_file())
        rounds = [one_round(given.ccusage, agent, home) for _ in range(given.rounds)]
        theirs, first, again = (
            median(r.seconds for r in runs) for runs in zip(*rounds, strict=True)
        )
        ratios = [ours.seconds / other.seconds for other, ours, _ in rounds]
        totals = rounds[0][1].answer["totals"]
        print(
            f"| {name} | {size_bytes / 1e9:.1f} GB | {totals['requests']:,} | {theirs:.1f} s "
            f"| {first:.1f} s | {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {max(ours.peak_mb for _, ours, _ in rounds):,.0f} MB | {again:.1f} s |",
            flush=True,
        )
        if differences := disagreements(totals, rounds[0][0].answer["totals"]):
            sys.exit("The totals differ: " + "; ".join(differences))


if __name__ == "__main__":
    main()
