"""Policies, as users type them: `ttl:1h+compact:200k`."""

import re
from functools import lru_cache
from math import inf

from msgspec import Struct, structs

from cachelens.clients.levers import PingRule
from cachelens.core.additions import CHARS_PER_TOKEN, LARGE_RESULT_CHARS
from cachelens.core.errors import UsageError
from cachelens.core.lifetimes import RETENTION_SECONDS, SHORT_TTL_SECONDS, TTL_SECONDS
from cachelens.core.records import MAX_TOKENS

FORMS = (
    "none, ttl:5m, ttl:1h, ttl:30m, ttl:12h, fixed:PAIRS, sliding:PAIRS, stepped:LOW-HIGH, "
    "compact:TOKENS, idle:TOKENS, limit:[TOOL=]TOKENS, keepalive:MINUTES, prefix or model:NAME, "
    "joined by +"
)
MIN_LIMIT_TOKENS = LARGE_RESULT_CHARS // CHARS_PER_TOKEN  # smaller results are not kept singly
_NUMBER = re.compile(r"(\d{1,3}(?:[,_]\d{3}){1,2}|\d{1,9})(k?)")
# A logged compaction came from a trigger if its size is within this share of that. One large tool
# result can carry a prompt well past it.
NEAR_TRIGGER_SHARE = 0.15


def is_near(tokens: float, trigger_tokens: float) -> bool:
    return abs(tokens - trigger_tokens) <= NEAR_TRIGGER_SHARE * trigger_tokens


class Defaults(Struct, frozen=True):
    """When a client compacts with nothing set, where the logs do not show that already."""

    trigger_tokens: tuple[tuple[str, int], ...] = ()  # by model
    idle_tokens: int | None = None
    # From this time on, the logs show what the client does in a pause on the 1-hour cache.
    idle_logged_since: float = inf

    def joined(self, other: "Defaults") -> "Defaults":
        """Returns both as one. Where both set a thing, these hold."""
        triggers = self.trigger_tokens or other.trigger_tokens
        return structs.replace(self if self.idle_tokens else other, trigger_tokens=triggers)


class Policy(Struct, frozen=True, cache_hash=True):
    """A change to how calls are cached or shortened. None leaves a thing as it was logged."""

    name: str
    caching: bool | None = None
    ttl_seconds: int | None = None
    retention_seconds: int | None = None  # the lifetime of an automatic cache that takes one
    keepalive_seconds: int | None = None
    model: str | None = None
    mends_shared_prompt: bool | None = None  # an endpoint's: nothing in it varies, and it is marked

    window_pairs: int | None = None
    step_tokens: tuple[int, int] | None = None
    compact_tokens: int | None = None
    idle_tokens: int | None = None  # above this, a thread is compacted before its hour is up
    output_limits: tuple[tuple[str, int], ...] = ()  # tokens, by a pattern for the tool's name

    # Only the plan sets these.
    fixed_causes: tuple[str, ...] = ()
    caches_whole_prompt: bool | None = None
    replaced_models: tuple[str, ...] | None = None  # the policy holds only for their calls
    ping_rule: PingRule | None = None  # of the client, if it does not ping every thread
    defaults: Defaults | None = None
    undone_trigger_tokens: int | None = None  # the logged compactions that it caused do not happen
    undone_idle_tokens: float | None = None  # nor do those of idle threads below this size

    @property
    def is_window(self) -> bool:
        return self.window_pairs is not None or self.step_tokens is not None

    @property
    def compacts(self) -> bool:
        return self.compact_tokens is not None or self.idle_tokens is not None

    @property
    def drops_context(self) -> bool:
        return self.is_window or self.compacts or bool(self.output_limits)

    @property
    def least_idle_tokens(self) -> float:
        """Below this size, a logged idle compaction does not happen. It needs the 1-hour cache."""
        is_short = self.caching is False or self.ttl_seconds == SHORT_TTL_SECONDS
        return inf if is_short else self.undone_idle_tokens or 0

    @property
    def changes_history(self) -> bool:
        """On any thread. One with a logged idle compaction may change without this."""
        return bool(self.output_limits) or self.watched_tokens < inf

    @property
    def watched_tokens(self) -> float:
        """A thread whose prompts stay at or below this size is neither cut nor compacted."""
        defaults, undone = self.defaults or Defaults(), self.undone_trigger_tokens
        triggers = (
            self.compact_tokens,
            self.idle_tokens,
            defaults.idle_tokens,
            *(tokens for _, tokens in defaults.trigger_tokens),
            undone and undone / 2,  # the prompt before a compaction lacks what set it off
            -1 if self.is_window else inf,
        )
        return min(each for each in triggers if each is not None)

    @property
    def changes_every_call(self) -> bool:
        lifetimes = self.ttl_seconds, self.retention_seconds, self.keepalive_seconds
        settings = *lifetimes, self.caching, self.model, self.mends_shared_prompt
        return any(each is not None for each in settings)

    @property
    def history_rule(self) -> "Policy":
        """Policies that agree in this give each call the same prompt."""
        return structs.replace(self, name="", keepalive_seconds=None, fixed_causes=())

    @property
    def billing_rule(self) -> "Policy":
        """Policies that agree in this bill a logged prompt alike, if no pause is near it."""
        history = "window_pairs", "step_tokens", "compact_tokens", "idle_tokens", "defaults"
        unset = dict.fromkeys((*history, "keepalive_seconds", "ping_rule"))
        return structs.replace(self, name="", output_limits=(), **unset)

    def joined(self, other: "Policy") -> "Policy":
        """Returns both policies as one. Where both set a thing, this one holds."""
        if NO_CHANGE in (self, other):
            return other if self == NO_CHANGE else self
        fields = structs.asdict(other) | {
            name: value for name, value in structs.asdict(self).items() if value is not None
        }
        fields["name"] = "+".join(filter(None, (self.name, other.name)))
        fields["output_limits"] = self.output_limits + other.output_limits
        fields["fixed_causes"] = self.fixed_causes + other.fixed_causes
        if (self.compact_tokens or 0) > (other.compact_tokens or inf):
            fields["undone_trigger_tokens"] = other.compact_tokens
        if self.defaults and other.defaults:
            fields["defaults"] = self.defaults.joined(other.defaults)
        return Policy(**fields)


IN_FORCE = Policy("as logged")
NO_CHANGE = Policy("")
WHOLE_PROMPT = Policy("cache_not_requested", caching=True, caches_whole_prompt=True)


@lru_cache(maxsize=256)  # a gateway tries the same ones for each team
def parse_policy(given: str) -> Policy:
    policy, *rest = (_part(each.strip()) for each in given.split("+"))
    for part in rest:
        if _settings(policy.joined(part)) != _settings(part.joined(policy)):
            raise UsageError(f"in the policy `{given}`, `{part.name}` contradicts an earlier part")
        policy = policy.joined(part)
    if policy.window_pairs is not None and policy.step_tokens:
        raise UsageError(f"the policy `{given}` has two windows; keep one")
    return policy


def _settings(policy: Policy) -> Policy:
    return structs.replace(policy, name="", output_limits=())


def _part(part: str) -> Policy:
    kind, _, argument = (each.strip() for each in part.partition(":"))

    def number(text: str) -> int:
        match = _NUMBER.fullmatch(text.strip().lower())
        value = int(re.sub(r"\D", "", match[1])) * (1000 if match[2] else 1) if match else -1
        if not 0 <= value <= MAX_TOKENS:
            raise UsageError(f"`{part}` needs a whole number; expected {FORMS}")
        return value

    match kind.lower():
        case "none" if not argument:
            return Policy(part, caching=False)
        case "prefix" if not argument:
            return Policy(part, mends_shared_prompt=True)
        case "ttl" if ttl_seconds := TTL_SECONDS.get(argument.lower().replace("60m", "1h")):
            return Policy(part, caching=True, ttl_seconds=ttl_seconds)
        case "ttl" if retention_seconds := RETENTION_SECONDS.get(argument.lower()):
            return Policy(part, retention_seconds=retention_seconds)
        case "fixed" | "sliding":
            return Policy(part, caching=kind.lower() == "sliding", window_pairs=number(argument))
        case "stepped":
            low, _, high = argument.replace("–", "-").partition("-")
            if number(low) >= number(high):
                raise UsageError(f"in `{part}`, LOW must be below HIGH")
            return Policy(part, caching=True, step_tokens=(number(low), number(high)))
        case "compact":
            return Policy(part, compact_tokens=number(argument))
        case "idle":
            return Policy(part, idle_tokens=number(argument))
        case "limit":
            tools, _, size = argument.rpartition("=")
            if number(size) < MIN_LIMIT_TOKENS:
                raise UsageError(f"in `{part}`, the least limit is {MIN_LIMIT_TOKENS:,} tokens")
            return Policy(part, output_limits=((tools.strip() or "*", number(size)),))
        case "keepalive":
            minutes = number(argument.lower().removesuffix("m"))
            return Policy(part, caching=True, keepalive_seconds=60 * minutes)
        case "model" if argument:
            return Policy(part, model=argument)
    raise UsageError(f"`{part}` is not a policy; expected {FORMS}")
