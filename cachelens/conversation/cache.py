"""How a prompt cache behaves. The reports, the replay and the status line all use these rules."""

from typing import NamedTuple

from cachelens.core.lifetimes import CACHE_STEP_TOKENS, DEFAULT_MIN_TOKENS

DEFAULT_PROVEN_TOKENS = 128  # where logged requests prove a changed prefix


class Floor(NamedTuple):
    """The smallest shortfall that counts as a miss."""

    min_tokens: int | None = None
    min_share: float = 0

    @property
    def tokens(self) -> int:
        return DEFAULT_MIN_TOKENS if self.min_tokens is None else max(1, self.min_tokens)

    @property
    def proven_tokens(self) -> int:
        return DEFAULT_PROVEN_TOKENS if self.min_tokens is None else self.tokens

    def admits(self, unread_tokens: int, read_tokens: int, is_proven: bool = False) -> bool:
        """Whether a call that read these tokens, and failed to read those, has missed."""
        least_tokens = self.proven_tokens if is_proven else self.tokens
        readable_tokens = unread_tokens + read_tokens
        return unread_tokens >= least_tokens and unread_tokens > self.min_share * readable_tokens


def shortfall_tokens(previous_prompt_tokens: int, prompt_tokens: int, read_tokens: int) -> int:
    """How much of its predecessor's prompt a call failed to read from the cache."""
    shared = previous_prompt_tokens if previous_prompt_tokens < prompt_tokens else prompt_tokens
    return shared - read_tokens if shared > read_tokens else 0


def outlasts(gap_seconds: float | None, ttl_seconds: float | None) -> bool:
    """Whether the cache is known to have expired. A gap runs from one call's start to the next."""
    return gap_seconds is not None and ttl_seconds is not None and gap_seconds > ttl_seconds


def kept_automatically(tokens: int) -> int:
    """How many of these tokens an automatic cache holds. It keeps whole steps only."""
    return tokens - tokens % CACHE_STEP_TOKENS
