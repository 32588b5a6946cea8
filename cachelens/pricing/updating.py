"""Fetches the list that genai-prices publishes. Nothing else in cachelens fetches prices."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from statistics import median
from typing import NamedTuple

from genai_prices import UpdatePrices
from genai_prices.update_prices import DEFAULT_UPDATE_URL
from httpx2 import HTTPError, HTTPStatusError, InvalidURL

from cachelens.core.errors import CachelensError
from cachelens.core.outputs import replacing
from cachelens.core.privacy import make_private_folder
from cachelens.pricing.flattening import Row, rows_of, table_text
from cachelens.pricing.price_list import Model, PriceList, fetched_path, list_in_use, shipped_list

URL_VARIABLE = "CACHELENS_PRICES_URL"  # for a mirror
_MAX_USUAL_CHANGE = 2  # if most rates move by more than this factor, their unit has changed


class Update(NamedTuple):
    price_list_date: str
    price_list_source: str
    new_models: int
    changed_models: int


def update_prices() -> Update:
    """A model that the new list has dropped keeps its prices, so that history stays priced."""
    url, now = os.environ.get(URL_VARIABLE) or DEFAULT_UPDATE_URL, datetime.now(UTC)
    source = re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)  # a login or a query may hold a key
    old = _old_rows()
    try:
        snapshot = UpdatePrices(url=url).fetch()
        new = _by_name(list(rows_of(snapshot, now.date())) if snapshot else [])
        _check(old, new, now)
    except HTTPStatusError as error:
        raise _failure(source, f"the server answered {error.response.status_code}") from None
    except (HTTPError, InvalidURL) as error:
        raise _failure(source, str(error) or "no answer in time") from None
    except (ValueError, TypeError, LookupError, RecursionError, re.error) as error:
        reason = str(error).partition("\n")[0][:120]
        raise _failure(
            source, f"it is no price list that this version can read: {reason}"
        ) from None
    kept = [row for name, row in old.items() if name not in new]
    make_private_folder(fetched_path().parent)
    with replacing(fetched_path()) as file:
        file.write(table_text([*new.values(), *kept], now.date(), source).encode())
    models = {name: row for name, (_, row) in new.items() if isinstance(row, Model)}
    changed = (
        name in old and _prices(old[name][1]) != _prices(row) for name, row in models.items()
    )
    return Update(now.date().isoformat(), source, len(models.keys() - old.keys()), sum(changed))


def _old_rows() -> dict[tuple[str, str], Row]:
    with suppress(CachelensError):  # a damaged table is what an update mends
        return _rows_in(list_in_use())
    return _rows_in(shipped_list())


def _rows_in(table: PriceList) -> dict[tuple[str, str], Row]:
    rows: list[Row] = [("", each) for each in table.providers]
    return _by_name(rows + [(p.id, each) for p in table.providers for each in table.models(p.id)])


def _by_name(rows: list[Row]) -> dict[tuple[str, str], Row]:
    return {(start, row.id): (start, row) for start, row in rows}


def _prices(row: object) -> str:
    return json.dumps(row.prices) if isinstance(row, Model) else ""


def _check(old: dict[tuple[str, str], Row], new: dict[tuple[str, str], Row], now: datetime) -> None:
    pairs = ((old[name][1], new[name][1]) for name in old.keys() & new.keys())
    ratios = [
        after.input / before.input
        for was, is_now in pairs
        if isinstance(was, Model) and isinstance(is_now, Model)
        for before, after in zip(was.tiers(now, 1), is_now.tiers(now, 1), strict=False)
        if before.input
    ]
    if not ratios:
        raise ValueError("it prices no known model")
    if not 1 / _MAX_USUAL_CHANGE <= median(ratios) <= _MAX_USUAL_CHANGE:
        raise ValueError(f"its rates are mostly {median(ratios):g} times those in use")


def _failure(source: str, reason: str) -> CachelensError:
    return CachelensError(f"no prices from {source}: {reason}. The old list stays in use")
