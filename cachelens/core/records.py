"""What every source yields. Nothing here holds prompt or reply text."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct
from xxhash import xxh3_64_intdigest

from cachelens.core.fingerprints import Fingerprint

T = TypeVar("T")
# Marks a log's field as one that gives a call's counts, model, time or identity. Only a fault in
# such a field rejects the call: see inputs/lenient.py.
NEEDED = "needed"
Needed = Annotated[T, NEEDED]
# A field of a usage that changes no bill: it restates other counts, or a part at their rate.
Harmless = Annotated[Any, "harmless"]

MAX_TOKENS = 100_000_000  # per call: far above any context window
MAX_SUM_TOKENS = 500_000_000  # in a summary. A prompt's three counts then still fit 31 bits
TokenCount = Annotated[int, Meta(ge=0, le=MAX_TOKENS), NEEDED]
TotalTokens = Annotated[int, Meta(ge=0, le=3 * MAX_TOKENS), NEEDED]  # of all counts of a call
SHORT_ID_CHARS = 20  # a provider's random id is longer. A shorter one may name several calls
MAX_DOLLARS = 1e6  # per call
Dollars = Annotated[float, Meta(ge=0, le=MAX_DOLLARS)]
Cost = Dollars | str | None  # as logged: read it with `dollars`

Confidence = Literal["proven", "reported", "likely", "unknown"]
# Who wrote a log. Only sightings from different vantages may be one call under two keys.
# An echo is a lesser copy of what a client keeps elsewhere. An SDK's is of the provider's reply.
# Telemetry is what an agent reports to its company, apart from the log that it keeps for itself.
Vantage = Literal["client", "telemetry", "gateway", "sdk", "app", "echo"]


def digest(*parts: object) -> int:
    """A 64-bit identity that is the same on every machine and in every release."""
    text = str(parts[0]) if len(parts) == 1 else "\x1f".join(map(str, parts))
    return xxh3_64_intdigest(text.encode("utf-8", "replace"))


def keys_of(ids: Iterable[bytes]) -> Iterator[int]:
    """The `digest` of each, from its UTF-8."""
    return map(xxh3_64_intdigest, ids)


def record_digest(record: bytes) -> int:
    return xxh3_64_intdigest(record.strip())


def dollars(cost: object) -> float | None:
    """What cannot be the cost of a call is unknown. The call's counts are still good."""
    try:
        amount = float(str(cost).removeprefix("$")) if cost is not None else -1
    except ValueError:
        return None
    return amount if 0 <= amount <= MAX_DOLLARS else None


class Finding(Struct, frozen=True, omit_defaults=True, gc=False):
    """A cause that would explain a miss. Beside a hit it means nothing."""

    cause: str
    confidence: Confidence
    evidence: str
    root: str | None = None  # shared by all misses that one bug explains


class Call(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One sighting of a billed call in one file. None means that the log does not say."""

    key: int  # equal for all sightings of the call
    alias_key: int | None = None  # its key in the client's telemetry, if that is another
    file_id: int = 0
    line: int = 0
    record_digest: int | None = None  # of its line as logged, or the version of a database's row
    source: str
    vantage: Vantage
    # A pass is a further billed part of one request; a summary is several calls logged as a sum.
    # A total is no call: it is the client's own sum, with its counts in `labels`. That of a
    # session is only shown. What that of a run has above the run's calls is billed. That of a
    # limit is how much of a subscription was used: see formats/limits.py. Nor is an event a call:
    # telemetry logs it apart, and it holds fields of its thread's next call. See ledger/events.py.
    kind: Literal[
        "call", "pass", "keepalive", "compaction", "summary",
        "session_total", "run_total", "limit_total", "event",
    ]  # fmt: skip
    is_copy: bool = False  # history that a fork took over from its parent
    request_id: str | None = None

    session_id: str | None = None
    agent_id: str | None = None  # subagents only
    thread: str | None = None  # None leaves the search for a predecessor to the diagnosis
    previous_key: int | None = None
    continues_thread: str | None = None  # the predecessor is that thread's latest call

    started_at: float | None = None  # seconds since the epoch
    answered_at: float | None = None
    is_local_time: bool = False  # the log gave no zone: the reader's clock time, stored as if UTC

    model: str | None = None
    provider: str | None = None
    deployment: str | None = None
    deployment_name: str | None = None  # where that is an id which tells its operator nothing
    speed: str | None = None
    service_tier: str | None = None
    region: str | None = None
    refusal: str | None = None  # the category of a refusal before any output

    input_tokens: int  # uncached
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    long_write_tokens: int | None = None  # the part of the write on the longer, dearer tier
    output_tokens: int | None = None
    has_output_stub: bool = False  # `output_tokens` was logged before the reply was written
    # The parts of those counts that have rates of their own.
    audio_input_tokens: int | None = None
    audio_read_tokens: int | None = None
    audio_output_tokens: int | None = None
    image_output_tokens: int | None = None
    web_searches: int | None = None
    thinking_tokens: int | None = None  # of the output; estimated from sizes if not logged
    charged_usd: float | None = None  # as stated by the party that bills
    logged_cost_usd: float | None = None  # that, or anyone's estimate
    logged_fees_usd: float | None = None  # the part of that for the provider's tools
    logged_write_usd: float | None = None  # and for cache writes
    lacks_cache_counts: bool = False  # cut from the log, so `input_tokens` is the whole prompt
    lacks_input_count: bool = False  # it was null, so `input_tokens` is 0 and too low
    estimated_tokens: int | None = None  # the application's own guess at the prompt
    base_tokens: int | None = None  # its guess at the system prompt

    caching: bool | None = None
    ttl_seconds: int | None = None  # the tier that was asked for, or last written
    settings: dict[str, str] | None = None  # parameters whose change invalidates the cache
    findings: list[Finding] | None = None
    fingerprints: list[Fingerprint] | None = None  # one per form in which the request is logged
    turns: int | None = None  # exchanges in the history
    starts_turn: bool | None = None  # follows a person's message, not a tool result
    added_positions: int | None = None  # content blocks since the predecessor
    added_chars: dict[str, int] | None = None  # since the predecessor, by tool; see additions.py
    large_results: dict[str, tuple[int, ...]] | None = None  # the characters of each, by tool
    compaction_seconds: float | None = None  # that the compaction before this call took
    # The size at which the client made that compaction by itself; 0 if the user asked for it.
    auto_compacted_tokens: int | None = None
    launched_agents: list[str] | None = None  # the `agent_id` of each subagent that it started

    project: str | None = None
    branch: str | None = None
    client_version: str | None = None
    policy: str | None = None
    operation: str | None = None  # the route, span or function of the application that made it
    user: str | None = None
    team: str | None = None
    api_key: str | None = None  # an alias or hash, never the secret
    labels: dict[str, str] | None = None

    def set_input(self, uncached_tokens: int | None) -> None:
        self.input_tokens, self.lacks_input_count = uncached_tokens or 0, uncached_tokens is None

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)
