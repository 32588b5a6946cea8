"""Days, times, paths and ids as people read them."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path, PurePath
from zoneinfo import ZoneInfo

from cachelens.core.units import series

_HEX_ID = re.compile("[0-9a-f]{32}")
Quote = Callable[[str], str]  # sets log text apart from the words around it


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def owner_noun(column: str) -> str:
    return column.replace("api_key", "API key")


def whose(owners: Mapping[str, str], quoted: Quote = str) -> str:
    """Such as 'team search and user ana'."""
    return " and ".join(f"{owner_noun(column)} {quoted(name)}" for column, name in owners.items())


def first_few(names: Sequence[str], shown: int = 3) -> str:
    """Such as 'a, b, c and 9 more'. One more name is no longer than that ending."""
    if names[shown + 1 :]:
        return f"{', '.join(names[:shown])} and {len(names) - shown:,} more"
    return series(names, "and")


def day_range(first: date | None, last: date | None) -> str:
    if first is None or last is None:
        return "no timestamps"
    if first == last:
        return f"{first.day} {first:%b %Y}"
    start = f"{first.day} {first:%b}" + (f" {first.year}" if first.year != last.year else "")
    return f"{start} to {last.day} {last:%b %Y}"


def local_time(moment: datetime | None, timezone: str, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return f"{moment.astimezone(ZoneInfo(timezone)):{pattern}}" if moment else ""


def short_path(path: str) -> str:
    """Enough to find the file, without the owner's home folder in a page that is sent on."""
    ending = "/".join(PurePath(path).parts[-2:])
    # Claude Code's folders begin with a dash, so `explain` would take the path for an option.
    return f".../{ending}" if ending.startswith("-") else ending


def without_home(path: str) -> str:
    """Without the owner's name, in a page that is sent on."""
    real, home = Path(path), Path.home().resolve()
    return str("~" / real.relative_to(home)) if real.is_relative_to(home) else path


def short_id(identifier: str) -> str:
    """Long enough to stay unique: Pi and Codex ids start with a time."""
    is_uuid = len(identifier) == 36 and identifier.count("-") == 4
    return identifier[:13] if is_uuid or _HEX_ID.fullmatch(identifier) else identifier


def meter_width(share: float | None) -> str:
    """As CSS, which has no negative width."""
    return f"{max(share or 0, 0):.1%}"
