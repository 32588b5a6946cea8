"""Runs cachelens and ccusage in turn on Claude Code transcripts, and prints paired ratios.

Usage: python -m benchmarks.against_ccusage --ccusage PROGRAM [FOLDER]

FOLDER holds `projects/`, and is only read. Without it, 1 GB of transcripts is simulated.
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import generating
from benchmarks.measuring import Run, analyze, measure

SAME_TOTALS = {
    "input_tokens": "inputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
    "output_tokens": "outputTokens",
    "cost_usd": "totalCost",
}


def one_round(ccusage: str, folder: Path, scratch: Path) -> dict[str, Run]:
    ledger, page = scratch / "ledger", scratch / "report.html"
    ledger.unlink(missing_ok=True)
    options = ["claude", "daily", "--offline", "--mode", "calculate", "--timezone", "UTC", "--json"]
    environment = os.environ | {"HOME": str(scratch), "CLAUDE_CONFIG_DIR": str(folder)}
    # The file that grows is a copy, so that the folder stays as it is.
    lines = max(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size).read_bytes()
    growing = scratch / "growing.jsonl"
    growing.write_bytes(lines[: len(lines) * 9 // 10])
    runs = {"ccusage": measure([ccusage, *options], environment)}
    runs["empty ledger"] = analyze(folder, ledger)
    runs["again"] = analyze(folder, ledger)
    runs["again, with the HTML report"] = analyze(folder, ledger, "--html", page)
    analyze(growing, ledger)
    with growing.open("ab") as file:
        file.write(lines[len(lines) * 9 // 10 :])
    runs["after one file grew"] = analyze(folder, ledger, growing)
    return runs


def disagreements(ours: dict, theirs: dict) -> list[str]:
    return [
        f"{name}: {ours[name]:,} against {theirs[other]:,}"
        for name, other in SAME_TOTALS.items()
        if abs(ours[name] - theirs[other]) >= 0.01
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--ccusage", required=True, help="the program of ccusage 20.0.24")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    runs: dict[str, list[Run]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = given.folder or scratch / "logs"
        if not given.folder:
            generating.transcripts(folder, 1)
        for _ in range(given.rounds):
            for kind, run in one_round(given.ccusage, folder.resolve(), scratch).items():
                runs[kind].append(run._replace(answer=run.answer["totals"]))
        page_mb = (scratch / "report.html").stat().st_size / 1e6
    print("| Run | Median | Ratio to ccusage | Peak memory |\n|---|---|---|---|")
    for kind, found in runs.items():
        ratios = [a.seconds / b.seconds for a, b in zip(found, runs["ccusage"], strict=True)]
        print(
            f"| {kind} | {median(run.seconds for run in found):.1f} s "
            f"| {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {max(run.peak_mb for run in found):,.0f} MB |"
        )
    ours = runs["empty ledger"][0].answer
    print(f"{ours['requests']:,} calls. The report is {page_mb:.1f} MB.")
    if differences := disagreements(ours, runs["ccusage"][0].answer):
        sys.exit("The totals differ: " + "; ".join(differences))
    print("The totals agree.")


if __name__ == "__main__":
    main()
