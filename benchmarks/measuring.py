"""Runs a command, and measures its wall time and the peak memory. Linux only."""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

CACHELENS = str(Path(sys.executable).with_name("cachelens"))
_SAMPLE_SECONDS = 0.25  # a sample walks all pages, which takes milliseconds


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    first_seconds: float  # until it printed something
    output: bytes

    @property
    def answer(self) -> Any:
        return json.loads(self.output)


def measure(command: list[Any], environment: dict[str, str] | None = None) -> Run:
    peaks, is_done = [0.0], threading.Event()
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment)

        def sample() -> None:
            while not is_done.wait(_SAMPLE_SECONDS):
                peaks.append(_memory_mb(process.pid))

        threading.Thread(target=sample).start()
        output = process.stdout.read(1)
        first_seconds = time.perf_counter() - start
        output += process.stdout.read()
        status = process.wait()
        seconds = time.perf_counter() - start
        is_done.set()
        errors.seek(0)
        if status:
            sys.exit(f"{command[0]} failed: {errors.read().decode()[-2000:]}")
        return Run(seconds, max(peaks), first_seconds, output)


def cachelens(*arguments: Any, ledger: Path) -> list[Any]:
    return [CACHELENS, *arguments, "--db", ledger, "--timezone", "UTC"]


def analyze(logs: Path | str, ledger: Path, *options: Any) -> Run:
    return measure(cachelens("analyze", logs, "--json", *options, ledger=ledger))


def _memory_mb(pid: int) -> float:
    """Resident memory, in which a page that forked workers share counts once."""
    total_mb = 0.0
    with suppress(OSError):
        sizes = Path(f"/proc/{pid}/smaps_rollup").read_text()
        total_mb += sum(int(kib) for kib in re.findall(r"^Pss: +(\d+)", sizes, re.M)) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total_mb += sum(_memory_mb(int(child)) for child in children.read_text().split())
    return total_mb
