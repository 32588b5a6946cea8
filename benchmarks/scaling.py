"""Measures each shape of simulated log at a tenth of its size and at the whole.

Usage: python -m benchmarks.scaling FOLDER [SHAPE]...

The logs are written to FOLDER, about 7 GB in all, and kept for the next run.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.generating import SHAPES
from benchmarks.measuring import analyze


def main(folder: Path, shapes: list[str]) -> None:
    print("| Logs | Size | Calls | Time | Per call, against a tenth | Peak memory |")
    print("|---|---|---|---|---|---|")
    for shape in shapes or SHAPES:
        per_call = []
        for share in (0.1, 1):
            logs = folder / f"{shape}-{share}"
            if not logs.exists():
                SHAPES[shape](folder / "unfinished", share)
                (folder / "unfinished").rename(logs)
            with tempfile.TemporaryDirectory() as scratch:
                run = analyze(logs, Path(scratch, "ledger"))
            calls = run.answer["totals"]["requests"]
            per_call.append(run.seconds / calls)
        size_gb = sum(path.stat().st_size for path in logs.rglob("*.*")) / 1e9
        print(
            f"| {shape} | {size_gb:.1f} GB | {calls:,} | {run.seconds:.1f} s "
            f"| {per_call[1] / per_call[0]:.2f} | {run.peak_mb:,.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
