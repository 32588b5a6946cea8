"""Today's rates of a Claude model, from small files, because the price book is slow to import.

List prices come with the package. For anything else (fast mode, a region, the user's own prices)
the book is asked once, and its answer is kept in the cache folder until a file changes.
"""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cachelens.core.lifetimes import SHORT_TTL_SECONDS
from cachelens.core.names import parse_model
from cachelens.core.places import cache_folder, config_path
from cachelens.core.privacy import make_private_folder

LIST_PRICES = Path(__file__).with_name("list_prices.json")


class Tier(NamedTuple):
    """Dollars per million tokens, for a prompt above some size."""

    above_tokens: int
    input: float
    read: float
    short_write: float
    long_write: float
    output: float

    def write(self, ttl_seconds: int) -> float:
        return self.long_write if ttl_seconds > SHORT_TTL_SECONDS else self.short_write


class Price(NamedTuple):
    tiers: list[Tier]
    is_users_own: bool = False

    def at(self, prompt_tokens: int) -> Tier:
        return [tier for tier in self.tiers if prompt_tokens > tier.above_tokens][-1]


def price_of(
    model: str, prices_file: str | None, is_fast: bool = False, region: str | None = None
) -> Price | None:
    name, config = parse_model(model), config_path()
    if (
        prices_file
        or config
        or is_fast
        or region
        or name.is_regional
        or name.is_gov
        or name.is_fast
    ):
        kept = _kept(
            [model, is_fast, region, prices_file and str(Path(prices_file).absolute())], config
        )
    else:
        kept = {"tiers": json.loads(LIST_PRICES.read_bytes()).get(name.canonical, [])}
    tiers = [Tier(*each) for each in kept["tiers"]]
    return Price(tiers, kept.get("is_users_own", False)) if tiers else None


def _kept(terms: list[Any], config: Path | None) -> dict[str, Any]:
    key = json.dumps([*terms, config and str(config.absolute())])
    path = cache_folder() / f"rates-{zlib.crc32(key.encode()):08x}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept: dict[str, Any] = json.loads(path.read_bytes())
        if kept["key"] == key and kept["stamps"] == _stamps(*kept["stamps"]):
            return kept
    from cachelens.live.book import asked_of_book

    tiers, own_file = asked_of_book(*terms)
    stamps = _stamps(*filter(None, (LIST_PRICES, config, own_file)))
    kept = {"key": key, "stamps": stamps, "tiers": tiers, "is_users_own": bool(own_file)}
    with suppress(OSError):  # then the next run asks again
        make_private_folder(path.parent)
        path.write_text(json.dumps(kept))
    return kept


def _stamps(*files: str | Path) -> dict[str, int]:
    paths = (Path(each).expanduser().absolute() for each in files)
    return {str(path): path.stat().st_mtime_ns for path in paths}
