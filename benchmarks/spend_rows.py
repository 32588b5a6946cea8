"""Times `analyze` on simulated spend rows, beside DuckDB's own reading of the same file.

Usage: python -m benchmarks.spend_rows FOLDER [MILLIONS]...

The rows are written to FOLDER, 0.5 GB a million. It fails if the two totals differ.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.generating import add_spend_rows
from benchmarks.measuring import Run, analyze, measure

_NEW_ROWS = 10_000
_ROUNDS = 3
_REFERENCE = """
import duckdb, json, sys
duckdb.sql("SET enable_progress_bar = false")
sums = duckdb.execute('''
    SELECT sum(output), sum(read), sum(written), sum(prompt), sum(usd) FROM (
        SELECT
            session_id, sum(prompt_tokens) AS prompt, sum(completion_tokens) AS output,
            sum((metadata ->> '$.usage_object.cache_read_input_tokens')::BIGINT) AS read,
            sum((metadata ->> '$.usage_object.cache_creation_input_tokens')::BIGINT) AS written,
            sum(spend) AS usd
        FROM read_csv(?) GROUP BY session_id
    )
''', [sys.argv[1]]).fetchone()
print(json.dumps(sums[:3]))
"""


def _round(path: Path, rows: int) -> tuple[Run, Run, Run]:
    """The reference, a first run, and a run after the file grew."""
    reference = measure([sys.executable, "-c", _REFERENCE, path])
    size_bytes = path.stat().st_size
    with tempfile.TemporaryDirectory() as scratch:
        first = analyze(path, Path(scratch, "ledger"))
        add_spend_rows(path, rows, _NEW_ROWS)
        later = analyze(path, Path(scratch, "ledger"))
    with path.open("r+b") as file:
        file.truncate(size_bytes)
    totals = first.answer["totals"]
    found = [totals[f"{kind}_tokens"] for kind in ("output", "cache_read", "cache_write")]
    if found != reference.answer or later.answer["totals"]["requests"] != rows + _NEW_ROWS:
        sys.exit(f"the totals differ: {found} against {reference.answer}")
    return reference, first, later


def _ratios(runs: list[Run], others: list[Run]) -> str:
    ratios = [run.seconds / other.seconds for run, other in zip(runs, others, strict=True)]
    return f"{median(ratios):.3g} ({min(ratios):.3g} to {max(ratios):.3g})"


def main(folder: Path, millions: list[int]) -> None:
    print("| Rows | DuckDB | First run | Ratio | Peak memory | 10,000 more | Against the first |")
    print("|---|---|---|---|---|---|---|")
    for rows in (each * 10**6 for each in millions):
        add_spend_rows(path := folder / "spend.csv", 0, rows)
        rounds = [_round(path, rows) for _ in range(_ROUNDS)]
        references, firsts, laters = columns = [list(each) for each in zip(*rounds, strict=True)]
        seconds = [f"{median(run.seconds for run in runs):.1f} s" for runs in columns]
        print(
            f"| {rows:,} | {seconds[0]} | {seconds[1]} | {_ratios(firsts, references)} "
            f"| {max(run.peak_mb for run in firsts + laters):,.0f} MB "
            f"| {seconds[2]} | {_ratios(laters, firsts)} |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(each) for each in sys.argv[2:]] or [1, 10])
