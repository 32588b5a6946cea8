"""Short cuts for many small objects in S3, where the client's work on each is the limit."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from botocore.awsrequest import AWSPreparedRequest
from botocore.utils import parse_timestamp
from fsspec.asyn import sync

from cachelens.inputs.discovery import DiskFile


def parse_times_quickly(store: Any) -> None:
    """botocore's parser of times is two thirds of a listing's work."""
    store.connect()
    parsers = store.session.get_component("response_parser_factory")
    parsers.set_parser_defaults(timestamp_parser=_parsed_time)


def _parsed_time(text: str) -> Any:
    try:
        return datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return parse_timestamp(text)


def fetch_by_links(store: Any, targets: Mapping[DiskFile, Path], lanes: int) -> list[DiskFile]:
    """Returns those that arrived whole. The driver retries or explains the others.

    Getting a signed link takes half the processor time of `get_object`.
    """
    waiting, fetched = iter(targets.items()), []

    async def lane() -> None:
        """Ends at its first failure, so a store that refuses links costs few requests."""
        with suppress(Exception):
            # The client's own session has the user's proxy, certificates and timeouts.
            session = (await store.set_session())._endpoint.http_session
            for file, path in waiting:
                link = await store._url(file.path)
                response = await session.send(AWSPreparedRequest("GET", link, {}, None, False))
                body = await response.content
                if response.status_code != 200 or len(body) != file.size_bytes:
                    return
                path.write_bytes(body)
                fetched.append(file)

    async def all_lanes() -> None:
        await asyncio.gather(*(lane() for _ in range(lanes)))

    sync(store.loop, all_lanes)
    return fetched
