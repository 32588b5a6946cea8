"""What two independent calls share in tokens, and what keeps the later from reading it."""

from typing import NamedTuple

from msgspec import Struct

from cachelens.conversation.cache import kept_automatically
from cachelens.conversation.diagnosis.endpoints.prompts import Overlap, Prompt
from cachelens.core.additions import CHARS_PER_TOKEN
from cachelens.core.fingerprints import SYSTEM_END, TOOLS_END, Fingerprint

_READ_IN_FULL_SHARE = 0.7  # of an estimate, which may overshoot
_PAST_SHARED_RATIO = 1.1  # of what was cached to an estimate of what is shared
_FRAMING_TOKENS = 10  # that stay uncached when the last message is marked


class Independent(Struct, gc=False):
    """The columns of sql/independent.sql."""

    key: int
    cache: int  # a hash: only calls with the same are compared
    started_at: float | None
    answered_at: float | None
    prompt_tokens: int
    read_tokens: int
    write_tokens: int
    ttl_seconds: int | None  # that it wrote with
    minimum_tokens: int
    is_explicit: bool
    is_caching_off: bool
    has_searched: bool
    fingerprints: list[Fingerprint]

    @property
    def cached_tokens(self) -> int:
        return self.read_tokens + self.write_tokens


class Sent(NamedTuple):
    call: Independent
    form: Fingerprint
    prompt: Prompt

    @property
    def tokens_per_char(self) -> float:
        if self.form.has_media or self.call.has_searched:
            return 1 / CHARS_PER_TOKEN
        return self.call.prompt_tokens / max(1, self.prompt.chars)

    @property
    def marks(self) -> list[int]:
        """The places of its breakpoints, as far as they are logged."""
        return [each.place for each in self.form.breakpoints or ()]


def estimated_tokens(before: Sent, after: Sent, chars: int) -> int:
    tokens = round(chars * min(before.tokens_per_char, after.tokens_per_char))
    return min(tokens, before.call.prompt_tokens, after.call.prompt_tokens)


def common_tokens(before: Sent, after: Sent, shared: Overlap) -> tuple[int, bool]:
    """And whether the usage gives that size. Else it is estimated from characters."""
    call, mark = after.call, _right_mark(shared)
    if all(each.call.cached_tokens and each.marks[-1:] == [mark] for each in (before, after)):
        marked = min(before.call.cached_tokens, call.cached_tokens)
        varying_chars = after.prompt.tools.chars + after.prompt.system.chars - shared.setup_chars
        tokens = round(marked * shared.chars / max(1, shared.chars + varying_chars))
        return max(tokens, call.read_tokens), True
    start_tokens = estimated_tokens(before, after, shared.start_chars)
    tokens = estimated_tokens(before, after, shared.chars)
    if call.read_tokens >= _READ_IN_FULL_SHARE * start_tokens > 0:
        tokens += call.read_tokens - start_tokens
    if not call.is_explicit:
        tokens = kept_automatically(tokens)
    return min(max(tokens, call.read_tokens), call.prompt_tokens), False


def _right_mark(shared: Overlap) -> int | None:
    """None inside a text, where a fingerprint does not place a breakpoint."""
    places = {"tools": TOOLS_END, "system": SYSTEM_END, "messages": shared.leading_parts - 1}
    return places.get(shared.place)


def shown_flaws(before: Sent, after: Sent, shared: Overlap) -> list[str]:
    """The causes that the requests themselves show."""
    flaws = []
    if before.prompt.tools.root != after.prompt.tools.root:
        flaws.append("tools_changed")
    if shared.place != "in_system" and before.prompt.system.root != after.prompt.system.root:
        flaws.append("system_changed")
    marks, mark = after.marks, _right_mark(shared)
    if after.call.is_caching_off:
        flaws.append("cache_not_requested")
    elif after.call.is_explicit and marks and mark is not None and mark not in marks:
        flaws.append("misplaced_breakpoint" if marks[-1] > mark else "cache_not_requested")
    elif (
        after.call.is_explicit and marks and shared.place == "in_system" and SYSTEM_END not in marks
    ):
        flaws.append("misplaced_breakpoint" if marks[-1] >= 0 else "cache_not_requested")
    return flaws


def writes_past_shared(before: Sent, after: Sent, shared: Overlap, tokens: int) -> bool:
    """Whether the usage suggests a misplaced breakpoint, where the requests do not place it."""
    if after.call.is_explicit and after.marks and _right_mark(shared) is not None:
        return False
    return all(
        2 * call.read_tokens < tokens
        and call.write_tokens > 0
        and (
            call.cached_tokens > _PAST_SHARED_RATIO * tokens
            or call.prompt_tokens - call.cached_tokens <= _FRAMING_TOKENS
            or not call.is_explicit  # which puts its own breakpoint at the end
        )
        for call in (before.call, after.call)
    )
