"""Policies, as users type them: `ttl:1h+compact:200k`."""

import re

from msgspec import Struct

from cachelens.core.errors import UsageError
from cachelens.core.lifetimes import LONG_TTL_SECONDS, SHORT_TTL_SECONDS
from cachelens.core.records import MAX_TOKENS

FORMS = (
    "none, ttl:5m, ttl:1h, fixed:PAIRS, sliding:PAIRS, stepped:LOW-HIGH, compact:TOKENS, "
    "keepalive:MINUTES or model:NAME, joined by +"
)
_TTLS = {"5m": SHORT_TTL_SECONDS, "1h": LONG_TTL_SECONDS, "60m": LONG_TTL_SECONDS}
_NUMBER = re.compile(r"(\d{1,3}(?:[,_]\d{3}){1,2}|\d{1,9})(k?)")


class HistoryRule(Struct, frozen=True):
    window_pairs: int | None = None
    step_tokens: tuple[int, int] | None = None
    compact_tokens: int | None = None

    @property
    def is_window(self) -> bool:
        return self.window_pairs is not None or self.step_tokens is not None


class Policy(Struct, frozen=True):
    """None leaves a thing as it was logged."""

    name: str
    caching: bool | None = None
    ttl_seconds: int | None = None
    keepalive_seconds: int = 0
    model: str | None = None
    history: HistoryRule | None = None
    # These two replay the fix for a cause.
    without_cause: str | None = None
    caches_whole_prompt: bool = False


IN_FORCE = Policy("as logged")


def parse_policy(given: str) -> Policy:
    parts = [part.strip() for part in given.split("+")]
    settings: dict[str, object] = {}
    for part in parts:
        for name, value in _settings(part).items():
            if settings.setdefault(name, value) != value:
                raise UsageError(f"in the policy `{given}`, `{part}` contradicts an earlier part")
    rule = {name: settings.pop(name) for name in HistoryRule.__struct_fields__ if name in settings}
    if "window_pairs" in rule and "step_tokens" in rule:
        raise UsageError(f"the policy `{given}` has two windows; keep one")
    history = HistoryRule(**rule) if rule else None  # type: ignore[arg-type]
    return Policy("+".join(parts), history=history, **settings)  # type: ignore[arg-type]


def _settings(part: str) -> dict[str, object]:
    kind, _, argument = (each.strip() for each in part.partition(":"))

    def number(text: str) -> int:
        match = _NUMBER.fullmatch(text.strip().lower())
        value = int(re.sub(r"\D", "", match[1])) * (1000 if match[2] else 1) if match else -1
        if not 0 <= value <= MAX_TOKENS:
            raise UsageError(f"`{part}` needs a whole number; expected {FORMS}")
        return value

    match kind.lower():
        case "none" if not argument:
            return {"caching": False}
        case "ttl" if argument.lower() in _TTLS:
            return {"caching": True, "ttl_seconds": _TTLS[argument.lower()]}
        case "fixed" | "sliding":
            return {"caching": kind.lower() == "sliding", "window_pairs": number(argument)}
        case "stepped":
            low, _, high = argument.replace("–", "-").partition("-")
            if number(low) >= number(high):
                raise UsageError(f"in `{part}`, LOW must be below HIGH")
            return {"caching": True, "step_tokens": (number(low), number(high))}
        case "compact":
            return {"compact_tokens": number(argument)}
        case "keepalive":
            minutes = number(argument.lower().removesuffix("m"))
            return {"caching": True, "keepalive_seconds": 60 * minutes}
        case "model" if argument:
            return {"model": argument}
    raise UsageError(f"`{part}` is not a policy; expected {FORMS}")
