"""Unpacks the body of an HTTP message. A recorder may have done so, and kept the header."""

import zlib
from contextlib import suppress

import brotli

from cachelens.core.errors import BadRecord
from cachelens.inputs.streams import MAX_PACKING_RATIO, MAX_RECORD_BYTES, TOO_LARGE, zstd

_ALLOWANCE_BYTES = 4 << 20
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def unpacked(body: bytes, content_encoding: str) -> bytes:
    limit_bytes = min(MAX_RECORD_BYTES, _ALLOWANCE_BYTES + MAX_PACKING_RATIO * len(body))
    with suppress(zlib.error, zstd.ZstdError, brotli.error):
        if body.startswith((b"\x1f\x8b", b"\x78")):
            body = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, limit_bytes)
        elif body.startswith(b"\x28\xb5\x2f\xfd"):
            body = zstd.ZstdDecompressor().decompress(body, limit_bytes)
        elif content_encoding.lower() == "br":
            body = brotli.Decompressor().process(body, output_buffer_limit=limit_bytes) or body
    if len(body) >= limit_bytes:
        raise BadRecord(
            f"a body unpacks to over {MAX_PACKING_RATIO} times its size, or is {TOO_LARGE}"
        )
    return body
