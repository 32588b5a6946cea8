"""What a replay takes from the logs as given: steps, and the tariffs that they were billed at."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from msgspec import Struct

from cachelens.conversation.diagnosis.causes import Trait, causes_with
from cachelens.core.compacting import is_summarized
from cachelens.core.lifetimes import LONG_TTL_SECONDS, SHORT_TTL_SECONDS
from cachelens.pricing.rates import Rates

NEVER_SECONDS = 1e18  # JSON has no infinity
IDLE_SECONDS = 0.9 * LONG_TTL_SECONDS  # into a pause, when a client compacts an idle thread

_CUTS, _RESTARTS = {*causes_with(Trait.DROPS_OLDEST)}, {*causes_with(Trait.RESTART)}
_REPLAYED, _MENDED = {*causes_with(Trait.REPLAYED)}, {*causes_with(Trait.SPOILS_SHARED_PROMPT)}


class Tariff(NamedTuple):
    """A model's rates on some terms, and how it caches. Sizes are in logged tokens."""

    model_name: str | None
    tiers: tuple[Rates, ...]  # none if the price is unknown
    does_cache: bool
    is_explicit: bool  # caching must be asked for
    minimum_tokens: int
    has_options: bool = False  # it is automatic, but takes a lifetime and can be turned off


class Step(Struct, gc=False, array_like=True):
    """One call, or the mean of some plain hits or lone calls.

    A plain hit comes soon, is followed soon, and finds all that the call before it cached. Under
    any policy its cost is linear in its sizes, so a replay bills hits that are alike as their mean.
    The same goes for lone calls, each of which is a session by itself.
    """

    key: int
    prompt_tokens: int
    cached_tokens: int
    read_tokens: int = 0
    output_tokens: int = 0
    tokens_usd: float | None = None  # as billed. With None, no policy can change its cost
    rate_ratio: float = 1
    tariff_id: int = 0
    bundle: int = 0
    lane_id: int = 0
    slice_id: int = 0
    mean_id: int | None = None  # the same for a mean and for each of its calls
    mean_of: int = 0  # how many calls; 0 if it is no mean
    is_lone: bool = False

    # Its place in a thread whose history a policy may change.
    thread_id: int | None = None
    started_at: float = NEVER_SECONDS
    file_rank: int = 0
    line: int = 0
    is_request: bool = True
    starts_turn: bool = True
    base_tokens: int | None = None
    large_results: dict[str, list[int]] | None = None
    summarizing_usd: float | None = None  # its cost, if it may have written a compaction's summary
    auto_compacted_tokens: int | None = None  # see records.Call

    previous_key: int | None = None
    previous_prompt_tokens: int | None = None
    previous_cached_tokens: int = 0
    previous_output_tokens: int = 0
    gap_seconds: float | None = None
    idle_seconds: float = NEVER_SECONDS  # until the first call that continues it
    previous_idle_seconds: float = NEVER_SECONDS

    is_on: bool = True  # it asked for caching
    has_cache_counts: bool = True
    has_written: bool = True
    long_share: float = 0  # of its write, that is on the longer tier
    ttl_seconds: int = SHORT_TTL_SECONDS
    previous_ttl_seconds: int = SHORT_TTL_SECONDS

    # Its diagnosis.
    cause: str | None = None
    other_causes: list[str] | None = None  # that fit too, or explain a part of its miss
    rebilled_tokens: int = 0
    shortfall_tokens: int = 0
    has_cut_signal: bool = False
    common_tokens: int | None = None  # that an independent call shares with its endpoint
    is_endpoint_warm: bool = False
    flaws: list[str] | None = None

    # What `interpret` makes of the diagnosis.
    shared_tokens: int = 0  # that other threads kept warm, or that a change left intact
    fault: str | None = None  # a cause that no lifetime, and no rule for the history, prevents
    has_expired: bool = False
    is_cut: bool = False
    is_compacted: bool = False
    is_summarized: bool = False
    is_rested: bool = False  # the client made that summary by itself, in the pause before the call
    is_flawed: bool = False  # its endpoint's prompt varies, or is marked after text that does

    summarizing: "Sequence[Step]" = ()  # the logged calls that wrote that summary
    replayed_usd: float | None = None  # what a replay bills for it as it was logged

    @property
    def compacted_tokens(self) -> int:
        """The size at which the compaction before this call came."""
        return max(self.auto_compacted_tokens or 0, self.previous_prompt_tokens or 0)

    def interpret(self, floor_tokens: int) -> None:
        """Works out which of the call's misses a policy can change."""
        if self.cause:
            self._interpret_miss({self.cause, *(self.other_causes or ())})
        elif self.shortfall_tokens:
            self.is_cut = self.has_cut_signal and self.shortfall_tokens > self.read_tokens
            # With caching off, a changed prefix is no miss. With caching on, it would be one.
            is_large = self.shortfall_tokens >= floor_tokens
            self.fault = "unexplained" if is_large and not self.is_cut else None
        if self.cause or self.fault or self.is_cut or self.previous_prompt_tokens is None:
            self.shared_tokens = self.read_tokens
        if self.common_tokens is not None:
            self.is_flawed = not _REPLAYED.issuperset(self.flaws or ())
            self.has_expired |= not self.is_endpoint_warm

    def _interpret_miss(self, fitting: Set[str]) -> None:
        lasting = fitting - _REPLAYED - (set() if self.common_tokens is None else _MENDED)
        if self.cause != "idle_ttl":  # a restart beside a finer cause is one event
            lasting -= _RESTARTS - {self.cause}
        self.fault = "several" if len(lasting) > 1 else next(iter(lasting), None)
        self.is_cut, self.has_expired = bool(fitting & _CUTS), "idle_ttl" in fitting
        self.is_compacted = self.cause == "compaction"
        self.is_summarized = self.is_compacted and is_summarized(
            self.prompt_tokens,
            self.previous_prompt_tokens or 0,
            self.auto_compacted_tokens is not None,
        )
        self.is_rested = (
            self.is_summarized
            and bool(self.auto_compacted_tokens)
            and self.previous_ttl_seconds >= LONG_TTL_SECONDS
            and (self.gap_seconds or 0) >= IDLE_SECONDS
        )
