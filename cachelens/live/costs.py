"""What a conversation's next calls cost to send. Their new text and replies come on top."""

from math import ceil
from typing import NamedTuple

from cachelens.conversation.cost import costs_usd, tier_for
from cachelens.core.compacting import (
    USUAL_BASE_TOKENS,
    USUAL_CARRIED_TOKENS,
    USUAL_KEPT_SHARE,
    USUAL_REREAD_TOKENS,
    summary_tokens,
)
from cachelens.core.lifetimes import SHORT_TTL_SECONDS
from cachelens.live.prices import Price

FEW_CALLS = 10
# Once the agent has read its files again.
_COMPACTED_TOKENS = USUAL_BASE_TOKENS + USUAL_CARRIED_TOKENS[1] + USUAL_REREAD_TOKENS[1]


class Context(NamedTuple):
    tokens: int
    price: Price
    ttl_seconds: int

    @property
    def warm_usd(self) -> float:
        return self._usd(read=self.tokens)

    @property
    def cold_usd(self) -> float:
        is_long = self.ttl_seconds > SHORT_TTL_SECONDS
        return self._usd(written=self.tokens, long_written=self.tokens * is_long)

    @property
    def uncached_usd(self) -> float:
        return self._usd(uncached=self.tokens)

    def _usd(self, **tokens: int) -> float:
        return sum(costs_usd(tier_for(self.price.tiers, self.tokens), **tokens))

    @property
    def compacted(self) -> "Context":
        return self._replace(tokens=_COMPACTED_TOKENS)

    def summary_usd(self, is_warm: bool) -> float:
        """The client asks for the short lifetime on that call, whatever the session's is."""
        sent_usd = self.warm_usd if is_warm else self._usd(written=self.tokens)
        return sent_usd + self._usd(output=summary_tokens(max(0, self.tokens - USUAL_BASE_TOKENS)))

    def compacting_usd(self, is_warm: bool) -> float:
        """The summary, and the first call after it."""
        kept = self._replace(tokens=round(USUAL_KEPT_SHARE * USUAL_BASE_TOKENS))
        first_usd = self.compacted.cold_usd - (kept.cold_usd - kept.warm_usd)
        return self.summary_usd(is_warm) + first_usd

    def calls_to_pay_for_compacting(self, is_warm: bool) -> int | None:
        """None unless they are few."""
        saving_usd = self.warm_usd - self.compacted.warm_usd
        if saving_usd <= 0:
            return None
        extra_usd = self.compacting_usd(is_warm) - (self.warm_usd if is_warm else self.cold_usd)
        calls = 1 + max(0, ceil(extra_usd / saving_usd))
        return calls if calls <= FEW_CALLS else None
