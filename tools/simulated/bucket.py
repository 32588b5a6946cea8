"""The least of S3 that lists and gets objects, with a delay on each request.

moto spends more on a request than its client does, so it cannot show how fast a client is.
Usage: python -m tools.simulated.bucket FOLDER PORT DELAY_SECONDS
"""

import asyncio
import sys
from bisect import bisect_left
from pathlib import Path
from xml.sax.saxutils import escape

from aiohttp import web

from tools.servers import LOOPBACK

_PAGE_KEYS = 1000
_LAST_CHARACTER = chr(sys.maxunicode)
_FOLDER = "<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>"
_OBJECT = (
    "<Contents><Key>{}</Key><Size>{}</Size>"
    '<LastModified>2026-11-02T00:00:00.000Z</LastModified><ETag>"0"</ETag></Contents>'
)


def serve(folder: Path, port: int, delay_seconds: float) -> None:
    """Every bucket holds the folder's files."""
    files = (path for path in folder.rglob("*") if path.is_file())
    objects = {str(path.relative_to(folder)): path.read_bytes() for path in files}
    keys = sorted(objects)

    async def list_page(request: web.Request) -> web.Response:
        await asyncio.sleep(delay_seconds)
        prefix = request.query.get("prefix", "")
        start = int(request.query.get("continuation-token", bisect_left(keys, prefix)))
        end, entries = bisect_left(keys, prefix + _LAST_CHARACTER), []
        while start < end and len(entries) < _PAGE_KEYS:
            key = keys[start]
            if request.query.get("delimiter") and (slash := key.find("/", len(prefix))) >= 0:
                folder = key[: slash + 1]
                entries.append(_FOLDER.format(escape(folder)))
                start = bisect_left(keys, folder + _LAST_CHARACTER)
            else:
                entries.append(_OBJECT.format(escape(key), len(objects[key])))
                start += 1
        return web.Response(
            text=f"<ListBucketResult><IsTruncated>{str(start < end).lower()}</IsTruncated>"
            f"<NextContinuationToken>{start}</NextContinuationToken>"
            f"{''.join(entries)}</ListBucketResult>"
        )

    async def get(request: web.Request) -> web.Response:
        await asyncio.sleep(delay_seconds)
        body = objects.get(request.match_info["key"])
        return web.Response(body=body, status=404 if body is None else 200)

    app = web.Application()
    app.add_routes([web.get("/{bucket}", list_page), web.get("/{bucket}/{key:.+}", get)])
    web.run_app(app, host=LOOPBACK, port=port, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
