"""Writes what was read. A file's rows and its entry in `files` land in one transaction."""

from pathlib import Path

from cachelens.core.database import Database, literal_path, sql
from cachelens.reading.jobs import Outcome
from cachelens.reading.spools import Spools

_INSERT_BYTES = 24 << 20
# Small commits go through the write-ahead log, at three times the cost. A crash loses one at most.
_COMMIT_BYTES = 256 << 20
_JSON_PER_PARQUET_BYTE = 5
# Each insert leaves row groups half full, which DuckDB then writes again to join them.
_INSERT_PARQUET_BYTES = 512 << 20


class LedgerWriter:
    def __init__(self, db: Database, catalog: str) -> None:
        self._db = db
        self._catalog = catalog
        self.scratch = db.scratch
        self._own = Spools(self.scratch)
        self._waiting: list[Spools] = []
        self._parquets: list[Path] = []
        self._uncommitted_bytes = 0
        self._outcomes: list[Outcome] = []
        self._in_transaction = False

    def add_rows(self, table: str, json_lines: bytes) -> None:
        self._own.add(table, json_lines)
        self._uncommitted_bytes += len(json_lines)
        if self._own.size_bytes >= _INSERT_BYTES:
            self._insert()

    def add_spools(self, spools: Spools) -> None:
        self._waiting.append(spools)
        self._uncommitted_bytes += spools.size_bytes
        if sum(each.size_bytes for each in self._waiting) >= _INSERT_BYTES:
            self._insert()

    def add_sightings(self, parquet: Path) -> None:
        self._parquets.append(parquet)
        self._uncommitted_bytes += parquet.stat().st_size * _JSON_PER_PARQUET_BYTE
        if sum(each.stat().st_size for each in self._parquets) >= _INSERT_PARQUET_BYTES:
            self._insert()

    def finish_files(self, outcomes: list[Outcome]) -> None:
        self._outcomes += outcomes
        if self._uncommitted_bytes >= _COMMIT_BYTES:
            self.commit()

    def commit(self) -> None:
        if not self._outcomes:
            return
        self._insert()
        db, outcomes = self._db, self._outcomes
        db.run(f"USE {self._catalog}")
        db.run(sql("ledger/sql/outcomes"))
        db.insert("temp.outcomes", (_summary(outcome) for outcome in outcomes))
        if db.value(sql("ledger/sql/touches_history")):
            db.run(sql("ledger/sql/supersede"))
        db.insert("files", (outcome.row for outcome in outcomes if outcome.row))
        db.run("COMMIT; USE memory")
        self._outcomes, self._in_transaction, self._uncommitted_bytes = [], False, 0

    def _insert(self) -> None:
        if not self._in_transaction:
            self._db.run("BEGIN")
            self._in_transaction = True
        waiting = [self._own, *self._waiting]
        for table in {table for spools in waiting for table in spools.paths}:
            self._insert_spools(
                table, [each.paths[table] for each in waiting if table in each.paths]
            )
        if self._parquets:
            self._db.run(
                f"INSERT INTO {self._catalog}.sightings BY NAME "
                "FROM read_parquet($files, union_by_name = true, hive_partitioning = false)",
                files=[literal_path(each) for each in self._parquets],
            )
        for parquet in self._parquets:
            parquet.unlink()
        self._own, self._waiting, self._parquets = Spools(self.scratch), [], []

    def _insert_spools(self, table: str, spools: list[Path]) -> None:
        target = f"{self._catalog}.{table}"
        # Pieces are named by their content, and shared among files.
        only_new = f"ANTI JOIN {target} USING (hash) GROUP BY ALL" if table == "pieces" else ""
        columns = {name: kind for name, kind, *_ in self._db.tuples(f"DESCRIBE {target}")}
        names = ", ".join(f'"{name}"' for name in columns)
        self._db.run(
            f"INSERT INTO {target} SELECT {names} "
            f"FROM read_ndjson($spools, columns = $columns, hive_partitioning = false) {only_new}",
            spools=[literal_path(spool) for spool in spools],
            columns=columns,
        )
        for spool in spools:
            spool.unlink()


def _summary(outcome: Outcome) -> dict[str, object]:
    return {
        "path": outcome.name,
        "file_id": outcome.row and outcome.row.file_id,
        "dropped_ids": outcome.dropped_ids,
        "resumed_id": outcome.resumed_id,
        "resumed_line": outcome.resumed_line,
        "open_lines": outcome.open_lines,
    }
