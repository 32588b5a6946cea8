"""Times `analyze` on 60,000 simulated payloads with messages, and again with 100 more.

Usage: python -m benchmarks.new_payloads FOLDER

The payloads are written to FOLDER, 2 GB, and kept. It fails if the second run gives other figures
than a run with an empty ledger.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.generating import payloads_in_two
from benchmarks.measuring import analyze


def main(folder: Path) -> None:
    logs, later = folder / "logs", folder / "later.jsonl"
    if not later.exists():
        payloads_in_two(logs / "first.jsonl", later, 60_000, 100)
    with tempfile.TemporaryDirectory() as scratch:
        first = analyze(logs, Path(scratch, "ledger"))
        (added := logs / later.name).hardlink_to(later)
        try:
            second = analyze(logs, Path(scratch, "ledger"))
            fresh = analyze(logs, Path(scratch, "empty"))
        finally:
            added.unlink()
    print(
        f"First run {first.seconds:.1f} s and {first.peak_mb:,.0f} MB; with 100 more "
        f"{second.seconds:.1f} s, or {second.seconds / first.seconds:.2f} of it"
    )
    if any(second.answer[part] != fresh.answer[part] for part in ("totals", "causes", "misses")):
        sys.exit("the second run differs from one with an empty ledger")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
