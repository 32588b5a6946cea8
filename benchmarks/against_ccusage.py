"""Runs cachelens and ccusage in turn on Claude Code transcripts, and prints paired ratios.

Usage: python -m benchmarks.against_ccusage --ccusage PROGRAM [FOLDER]

FOLDER holds `projects/`, and is only read. Without it, 1 GB of transcripts is simulated.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import generating
from benchmarks.measuring import Run, analyze, cachelens, measure

FIRST, GROWN = "analyze --json, empty ledger", "after one session gained calls"
SAME_TOTALS = {
    "input_tokens": "inputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
    "output_tokens": "outputTokens",
    "cost_usd": "totalCost",
}


def one_round(ccusage: str, folder: Path, scratch: Path) -> dict[str, Run]:
    options = ["claude", "daily", "--offline", "--mode", "calculate", "--timezone", "UTC", "--json"]
    environment = os.environ | {"HOME": str(scratch), "CLAUDE_CONFIG_DIR": str(folder)}
    runs = {"ccusage": measure([ccusage, *options], environment)}

    # cachelens reads links to the logs, and a copy of the largest, whose last tenth comes later.
    logs, ledger, page = scratch / "logs", scratch / "ledger", scratch / "report.html"
    shutil.copytree(folder, logs, copy_function=os.symlink)
    growing = max(logs.rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    lines = growing.read_bytes().splitlines(keepends=True)
    growing.unlink()
    growing.write_bytes(b"".join(lines[: len(lines) * 9 // 10]))

    runs[FIRST] = analyze(logs, ledger)
    report = runs[FIRST].answer
    runs["again"] = analyze(logs, ledger)
    runs["again, with the HTML report"] = analyze(logs, ledger, "--html", page)
    for command, *arguments in [
        ["session", report["sessions"][0]["session_id"]],
        ["explain", report["misses"][0]["request_id"]],
        ["weekly"],
        ["sql", "SELECT model, sum(cost_usd) FROM requests GROUP BY model"],
    ]:
        runs[command] = measure([*cachelens(command, *arguments, logs, ledger=ledger), "--json"])
    with growing.open("ab") as file:
        file.writelines(lines[len(lines) * 9 // 10 :])
    runs[GROWN] = analyze(logs, ledger)
    assert runs[GROWN].answer["totals"]["requests"] > report["totals"]["requests"]

    plain = measure(cachelens("analyze", logs, "--html", page, ledger=scratch / "another"))
    runs["plain analyze, empty ledger: the summary"] = plain._replace(seconds=plain.first_seconds)
    runs["and the page"] = plain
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
    with tempfile.TemporaryDirectory() as simulated:
        folder = (given.folder or Path(simulated)).resolve()
        if not given.folder:
            generating.transcripts(folder, 1)
        for _ in range(given.rounds):
            with tempfile.TemporaryDirectory() as scratch:
                for kind, run in one_round(given.ccusage, folder, Path(scratch)).items():
                    runs[kind].append(run)
                page_mb = Path(scratch, "report.html").stat().st_size / 1e6
    print("| Run | Median | Ratio to ccusage | Peak memory |\n|---|---|---|---|")
    for kind, found in runs.items():
        ratios = [a.seconds / b.seconds for a, b in zip(found, runs["ccusage"], strict=True)]
        print(
            f"| {kind} | {median(run.seconds for run in found):.2f} s "
            f"| {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) "
            f"| {max(run.peak_mb for run in found):,.0f} MB |"
        )
    ours = runs[GROWN][0].answer["totals"]
    print(f"{ours['requests']:,} calls. The report is {page_mb:.1f} MB.")
    if differences := disagreements(ours, runs["ccusage"][0].answer["totals"]):
        sys.exit("The totals differ: " + "; ".join(differences))
    print("The totals agree.")


if __name__ == "__main__":
    main()
