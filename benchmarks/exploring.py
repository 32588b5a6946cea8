"""Measures the report's size and its clicks in Chromium. Fails at 5 MB, or a median of 100 ms.

Usage: python -m benchmarks.exploring [FOLDER]
Without a folder, 1 GB of logs is simulated.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import generating
from benchmarks.measuring import analyze
from tools.browser import launched

ROUNDS = 11
LIMIT_MB = 5
LIMIT_MS = 100

# In this order. Lists are costliest first, so the first link leads to the largest view.
CLICKS = {
    "A model": ['nav a[href="#list=model"]', '#view a[href^="#model="]'],
    "A project": ['nav a[href="#list=project"]', '#view a[href^="#project="]'],
    "A cause": ['nav a[href="#list=cause"]', '#view a[href^="#cause="]'],
    "A day": ['nav a[href="#list=day"]', '#view a[href^="#day="]'],
    "All sessions": ['nav a[href="#list=session"]'],
    "A session": ['#view a[href^="#session="]'],
    "All misses": ['nav a[href="#list=miss"]'],
    "Sorting all misses": ["#view th button"],
    "A miss": ['#view a[href^="#miss="]'],
    "The summary": ['nav a[href="#"]'],
}
# From the click until the frame that shows its result has been painted.
_TIMED_CLICK = """async (target) => {
  const shown = () => document.querySelector("main:not([hidden]) tbody tr");
  const [before, start] = [shown(), performance.now()];
  target.click();
  do await new Promise(requestAnimationFrame); while (shown() === before);
  await new Promise(setTimeout);
  return performance.now() - start;
}"""


def timings(path: Path) -> dict[str, list[float]]:
    """Each round loads the page anew, so that every click is a first one."""
    found: dict[str, list[float]] = defaultdict(list)
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        for _ in range(ROUNDS):
            page.goto("about:blank")
            page.goto(path.as_uri())
            found["Loading"].append(page.evaluate("performance.now()"))
            for name, targets in CLICKS.items():
                if page.locator(targets[0]).count():
                    steps_ms = [page.locator(each).first.evaluate(_TIMED_CLICK) for each in targets]
                    found[name].append(steps_ms[-1])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = given.folder or Path(scratch, "logs"), Path(scratch, "report.html")
        if not given.folder:
            generating.transcripts(folder, 1)
        totals = analyze(folder, Path(scratch, "ledger.duckdb"), "--html", path).answer["totals"]
        size_mb, found = path.stat().st_size / 1e6, timings(path)
    print(f"{totals['requests']:,} calls in {totals['sessions']:,} sessions: {size_mb:.2f} MB.")
    print("| Click | Median | Slowest |\n|---|---|---|")
    for name, each in found.items():
        print(f"| {name} | {median(each):.0f} ms | {max(each):.0f} ms |")
    slow = [name for name in CLICKS if name in found and median(found[name]) >= LIMIT_MS]
    if failures := slow + ["the size"] * (size_mb >= LIMIT_MB):
        sys.exit(f"Over the limit: {', '.join(failures)}.")


if __name__ == "__main__":
    main()
