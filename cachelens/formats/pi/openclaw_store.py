"""An OpenClaw agent's database, from version 2026.8, and the files of its cold storage.

Both hold Pi's lines. The database's other tables hold login tokens.
"""

from msgspec import Struct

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


def _archives(table: str) -> Tables:
    """Each row is a whole transcript. One with no blob lies in a file, and is read there."""
    return Tables(
        columns={table: ("session_id", "archive_blob")},
        sessions=f"""SELECT session_id || '', count(*), CAST(total(length(archive_blob)) AS INTEGER)
            FROM {table} WHERE session_id NOTNULL AND length(archive_blob) GROUP BY session_id""",
        records=(
            f"""SELECT CAST(archive_blob AS BLOB) FROM {table}
            WHERE session_id = :session AND length(archive_blob)""",
        ),
        telling_table=table,
        holds_files=True,
    )


class _Row(Struct):
    event_json: Needed[str] = ""


class _Cold(Struct):
    """Its other kinds are the rows of indexes."""

    kind: str = ""
    row: Needed[_Row | None] = None


_decode_cold = decoder(_Cold)


def _line_in(record: bytes) -> bytes:
    """Cold storage wraps each of a transcript's lines as text."""
    if not record.startswith(_COLD_OPENING):
        return record
    cold = _decode_cold(record)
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
        _archives("session_transcript_archives"),  # of deleted sessions
        _archives("session_transcript_cold_archives"),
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
