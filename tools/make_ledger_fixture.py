"""Writes a small ledger and export in the current formats, which later ones must still open.

Each holds four simulated calls from files that are gone: one expiry, and one changed system prompt.
Run it once for each new format. The files of released formats are never written again.

Usage: python -m tools.make_ledger_fixture
"""

import gzip
import tempfile
from pathlib import Path

import duckdb

import cachelens
from cachelens.formats.exports import EXPORT_VERSION
from cachelens.ledger.store import FORMAT_VERSION
from tools.simulated import gateway
from tools.simulated.clients import Transcript, write_log
from tools.simulated.provider import Usage

TEXTS = ["Where is my parcel? It was due yesterday.", "On its way.", "Thanks."]


def main(released: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        paused = Usage("msg_01a", 0, write=10_000), Usage("msg_01b", 900, write=10_000)
        write_log(folder / "logs/session.jsonl", Transcript().turns(*paused).records)
        payloads = [
            gateway.payload(
                Usage(f"call-{n}", 5000 + n * 9, write=10_000),
                "chat",
                gateway.conversation(f"Version {n}.", TEXTS[: 2 * n + 1]),
            )
            for n in range(2)
        ]
        write_log(folder / "logs/payloads.jsonl", payloads)
        cachelens.load(folder / "logs", db=folder / "read").close()
        with duckdb.connect(folder / "read") as connection:
            connection.execute(
                "UPDATE files SET path = '/deleted-logs/' || parse_filename(path);"
                f"ATTACH '{folder}/copy' AS fresh; COPY FROM DATABASE read TO fresh"
            )
        if not (ledger := released / f"format_{FORMAT_VERSION}.duckdb.gz").exists():
            ledger.write_bytes(gzip.compress((folder / "copy").read_bytes(), mtime=0))
        if not (export := released / f"export_{EXPORT_VERSION}.parquet").exists():
            cachelens.export(export, "/deleted-logs", db=folder / "copy")


if __name__ == "__main__":
    main(Path("tests/ledger/released"))
