"""The Parquet files of `cachelens export`. A row is a `Call`; some also carry pieces."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from cachelens.core.errors import BadRecord
from cachelens.core.fingerprints import decode_piece
from cachelens.core.records import MAX_DOLLARS, MAX_SUM_TOKENS, MAX_TOKENS, Call
from cachelens.core.timestamps import epoch_seconds
from cachelens.formats.base import Format
from cachelens.formats.sightings import Sighted, SightingReader
from cachelens.inputs.streams import NotALog, RefusedFile

EXPORT_VERSION = 4  # in the file's metadata, under `cachelens_export`
# There too: when it was made, or the end of its period if that is earlier.
COMPLETE_UNTIL = "cachelens_complete_until"
_MAX_INTEGER = 2**31 - 1


class _Extras(Struct):
    pieces: list[str] | None = None


_decode_call = msgspec.json.Decoder(Call).decode
_decode_extras = msgspec.json.Decoder(_Extras).decode


class Exports(Format):
    reader_class = SightingReader

    def decode(self, record: bytes) -> Sighted:
        call, bodies = _decode_call(record), _decode_extras(record).pieces or []
        _check(call)
        for body in bodies:
            decode_piece(body)
        return Sighted(call, {xxh3_64_intdigest(body.encode()): body for body in bodies})


def _check(call: Call) -> None:
    """The file may have been edited since it was exported."""
    for name in call.__struct_fields__:
        value = getattr(call, name)
        if type(value) is int:
            if not 0 <= value <= _limit(name, call.kind):
                raise BadRecord(f"`{name}` is out of range")
        elif name.endswith("_usd") and not 0 <= (value or 0) <= MAX_DOLLARS:
            raise BadRecord(f"`{name}` is out of range")
    sizes = (size for each in (call.large_results or {}).values() for size in each)
    if not all(0 <= each <= _MAX_INTEGER for each in (*sizes, call.compaction_seconds or 0)):
        raise BadRecord("a size or a duration is out of range")
    if call.kind.endswith(("_total", "event")) or any(
        at is not None and epoch_seconds(at) != at for at in (call.started_at, call.answered_at)
    ):
        raise BadRecord("not a call, or its time is out of range")


def _limit(name: str, kind: str) -> int:
    if name.endswith("key"):
        return 2**64 - 1
    if "tokens" in name:
        return MAX_SUM_TOKENS if kind in ("summary", "pass") else MAX_TOKENS
    return _MAX_INTEGER


def read_metadata(metadata: Mapping[bytes, bytes]) -> float | None:
    """Refuses another version. Returns the time up to which the export is complete, if it says."""
    version = metadata.get(b"cachelens_export")
    if version is None:
        raise NotALog("a Parquet file, but not as `cachelens export` wrote it")
    if version not in (b"%d" % each for each in range(1, EXPORT_VERSION + 1)):
        raise RefusedFile("an export from a newer cachelens; upgrade to read it")
    return epoch_seconds(metadata.get(COMPLETE_UNTIL.encode(), b"").decode(errors="replace"))
