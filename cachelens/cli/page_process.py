"""Makes a page in a process of its own, which warms up while the logs are read.

A thread would not do: vl-convert holds the GIL, also during the second that it takes to start.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from cachelens.core.assets import asset_dir
from cachelens.core.errors import CachelensError

if TYPE_CHECKING:
    from cachelens.reports.report import Report

PageMaker = Callable[["Report"], str]

_SERVE = f"from {__name__} import serve; serve({{}})"


class NoPage(CachelensError):
    """The process that makes the page failed."""


@contextmanager
def page_process(has_charts: bool = True) -> Iterator[PageMaker]:
    """Gives what `Report._page` does, for one report, and gathers its data meanwhile."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE.format(has_charts)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(sys.path),  # the same cachelens
            # vl-convert opens a system font's file anew for each letter that it measures. The
            # font that it brings along has the same widths, and is four times as quick.
            "FONTCONFIG_FILE": str(asset_dir("reports") / "no_fonts.conf"),
        },
    )

    def send(pickled: bytes) -> None:
        assert process.stdin
        process.stdin.write(pickled)
        process.stdin.flush()

    def make_page(report: "Report") -> str:
        with ThreadPoolExecutor(1) as sender:
            sender.submit(send, pickle.dumps(report._for_drawing()))  # or it died, as shown below
            report._explored()
        page, complaint = process.communicate()
        if process.returncode:
            lines = complaint.decode(errors="replace").strip().splitlines()
            reason = lines[-1] if lines else f"its process ended with {process.returncode}"
            raise NoPage(f"cannot make the page: {reason}")
        return page.decode()

    with process:
        try:
            yield make_page
        finally:
            process.kill()


def serve(has_charts: bool) -> None:
    gc.set_threshold(100_000)
    from cachelens.render.pages import warm_up

    if has_charts:
        warm_up()
    import_module("cachelens.results.calls")  # most of what unpickling a report imports
    report: Report = pickle.load(sys.stdin.buffer)
    with os.fdopen(sys.stdout.fileno(), "wb") as page:  # buffered even under `python -u`
        page.write(report._page(has_charts).encode())
    gc.freeze()  # or Python looks for cycles in every module as it exits
