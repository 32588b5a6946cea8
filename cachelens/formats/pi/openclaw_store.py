"""An OpenClaw agent's database, from version 2026.8, and the files of its cold storage.

Both hold Pi's lines. The database's other tables hold login tokens.
"""

from msgspec import Struct

from cachelens.core.errors import BadRecord
from cachelens.core.records import Needed
from cachelens.formats.dialogue import Origin, Utterance
from cachelens.formats.pi import Pi, SessionReader, openclaw
from cachelens.formats.pi.entries import Entry
from cachelens.inputs.json_scan import Fields, text_field, without_lone_surrogates
from cachelens.inputs.lenient import decoder
from cachelens.inputs.sqlite_layout import Tables

_COLD_OPENING = b'{"kind":'


def _events(*payloads: str) -> Tables:
    """A row with no payload gives text that is no JSON, so that it is rejected by its line."""
    return Tables(
        columns={"transcript_events": ("session_id", "seq", "created_at", *payloads)},
        # Only the index and each session's last row are read: a row's time lies behind its text.
        sessions="""SELECT session_id || '', count(*), max(seq) + (
                SELECT CAST(total(created_at) AS INTEGER) FROM (
                    SELECT created_at FROM transcript_events
                    WHERE session_id = own.session_id ORDER BY seq DESC LIMIT 1
                )
            )
            FROM transcript_events AS own WHERE session_id NOTNULL GROUP BY session_id""",
        records=(
            f"""SELECT CAST(coalesce({", ".join(payloads)}, '?') AS BLOB)
            FROM transcript_events WHERE session_id = :session ORDER BY seq""",
        ),
        holds_files=True,
    )


def _archives(table: str, transcript: str, size: str, *columns: str) -> Tables:
    """Each row is a whole transcript."""
    return Tables(
        columns={table: ("session_id", "archive_blob", *columns)},
        sessions=f"""SELECT session_id || '', count(*), CAST(total({size}) AS INTEGER)
            FROM {table} WHERE session_id NOTNULL GROUP BY session_id""",
        records=(f"SELECT CAST({transcript} AS BLOB) FROM {table} WHERE session_id = :session",),
        telling_table=table,
        holds_files=True,
    )


_DELETED = _archives(
    "session_transcript_archives", "coalesce(archive_blob, '?')", "length(archive_blob)"
)
# A cold transcript is a file, but for one in a backup. Its name must not lead out of its folder.
_COLD = _archives(
    "session_transcript_cold_archives",
    """coalesce(
        archive_blob,
        CASE WHEN archive_name GLOB '*.jsonl.zst' AND archive_name NOT GLOB '*[/\\]*'
            THEN file_beside('../sessions/cold/' || archive_name) END,
        '{"kind":"absent"}'
    )""",
    "archive_bytes",
    *("archive_name", "archive_bytes"),
)


class _Row(Struct):
    event_json: Needed[str] = ""


class _Cold(Struct):
    """Its other kinds are the rows of indexes. `absent` is ours, for a file that is not there."""

    kind: str = ""
    row: Needed[_Row | None] = None


_decode_cold = decoder(_Cold)


def _line_in(record: bytes) -> bytes:
    """Cold storage wraps each of a transcript's lines as text."""
    if not record.startswith(_COLD_OPENING):
        return record
    cold = _decode_cold(record)
    if cold.kind == "absent":
        raise BadRecord("its transcript is in cold storage, and not in ../sessions/cold")
    if cold.kind != "event":
        return record
    return without_lone_surrogates((cold.row or _Row()).event_json.encode())


class _StoreReader(SessionReader):
    def _source(self) -> str:
        return openclaw.SOURCE


class OpenClawStore(Pi):
    reader_class = _StoreReader
    can_be_joined = False
    tables = (
        _DELETED,
        _COLD,
        _events("event_json", "event_zstd"),
        _events("event_json")._replace(telling_table="transcript_events"),
    )

    def claims(self, fields: Fields) -> bool:
        kind = text_field(fields, "kind")
        if kind == "header":
            return "sessionId" in fields and "generation" in fields
        return kind == "event" and b'"event_json"' in bytes(fields.get("row", b""))

    def decode(self, record: bytes) -> Entry | None:
        return super().decode(_line_in(record))

    def utterances(self, record: bytes) -> list[Utterance]:
        return super().utterances(_line_in(record))

    def origin(self, record: bytes) -> Origin | None:
        return super().origin(_line_in(record))
