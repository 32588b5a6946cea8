"""A call beside its predecessor: all that a rule may look at."""

from msgspec import Struct

from cachelens.conversation.diagnosis.diff import Diff
from cachelens.conversation.diagnosis.endpoints.grouping import Share
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.core.fingerprints import Fingerprint
from cachelens.core.records import Finding


def differs(before: str | None, after: str | None) -> bool:
    """What a log does not state has not changed."""
    return before != after and before is not None and after is not None


class Side(Struct, gc=False):
    key: int
    session_id: str | None
    vantage: str
    model_name: str | None
    route: str | None
    deployment: str | None
    client_version: str | None
    speed: str | None
    prompt_tokens: int
    input_tokens: int
    read_tokens: int
    write_tokens: int
    caching: bool | None  # as logged
    is_caching_off: bool  # as logged or inferred, on a cache that must be asked for
    settings: dict[str, str] | None
    has_answer_time: bool = True
    deployment_name: str | None = None

    @property
    def cached_tokens(self) -> int:
        return self.read_tokens + self.write_tokens


class Earlier(Struct, gc=False):
    """What the calls before this one in its thread say of where its read ended."""

    smallest_prompt_tokens: int
    calls_back: int | None = None  # to the first that left just this much in the cache
    # Of the person's last turn: the prompt with which it began, and whether the model reasoned.
    turn_prompt_tokens: int | None = None
    has_turn_reasoned: bool = False
    has_never_read: bool = False


class Pair(Struct, gc=False):
    previous: Side
    current: Side
    rebilled_tokens: int
    gap_seconds: float | None
    ttl_seconds: int | None  # None on an automatic cache with no logged retention
    is_explicit: bool  # the cache must be asked for
    minimum_tokens: int | None
    is_minimum_documented: bool  # else it is the smallest prompt that was seen cached
    added_positions: int | None
    findings: list[Finding] | None  # from the log itself
    previous_fingerprints: list[Fingerprint] | None
    fingerprints: list[Fingerprint] | None
    is_best_effort: bool = False  # the cache promises no hit
    diff: Diff | None = None
    share: Share | None = None  # of independent calls
    earlier: Earlier | None = None
    starts_turn: bool | None = None
    is_summarizing: bool = False  # the current call writes the summary of a compaction
    judged_tokens: int | None = None  # where only the start of the prompt is in question

    @property
    def shared_tokens(self) -> int:
        """The most that the call could have read."""
        if self.share:
            return self.share.common_tokens
        return self.judged_tokens or min(self.previous.prompt_tokens, self.current.prompt_tokens)

    @property
    def unmarked_tokens(self) -> int:
        """Of those that were not read, the ones past the predecessor's last breakpoint."""
        if not (self.is_explicit and self.previous.cached_tokens):
            return 0
        return self.shared_tokens - max(self.previous.cached_tokens, self.current.read_tokens)

    @property
    def may_miss_by_chance(self) -> bool:
        """An agent only appends to its prompt, or logs why not. Of other code that is not known."""
        return self.is_best_effort and self.current.vantage == "client"

    @property
    def is_fully_logged(self) -> bool:
        """Then the requests themselves overrule signals."""
        return self.diff is not None and self.diff.is_complete

    @property
    def is_identical(self) -> bool:
        """The whole prefix is logged, and unchanged."""
        return bool(self.diff and self.diff.is_complete and not self.diff.changes)

    @property
    def has_messages(self) -> bool:
        """The log shows the messages themselves, and not only a client's hashes of them."""
        return any(each.offers is not None for each in self.fingerprints or ())

    def logged(self, cause: str) -> list[Found]:
        """The log's first finding of this cause, if it has one."""
        for found in self.findings or ():
            if found.cause == cause:
                return [found]
        return []

    def is_below_minimum(self, side: Side) -> bool:
        return not side.cached_tokens and side.prompt_tokens < (self.minimum_tokens or 0)
