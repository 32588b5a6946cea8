"""Splits a miss where the predecessor's last breakpoint lies. What follows it was never cached."""

from msgspec import Struct
from msgspec.structs import replace

from cachelens.conversation.diagnosis.causes import CAUSES, worded
from cachelens.conversation.diagnosis.causes.caching import unmarked_tail
from cachelens.conversation.diagnosis.evidence import Found
from cachelens.conversation.diagnosis.pair import Pair
from cachelens.conversation.diagnosis.ranking import diagnose
from cachelens.core.records import Confidence

_LEAST_PART_TOKENS = 128  # a few tokens follow even a breakpoint on the last message


class MissPart(Struct, gc=False):
    cause: str
    confidence: Confidence
    evidence: str
    rebilled_tokens: int


def split(pair: Pair, cause: str, min_tokens: int) -> list[MissPart] | None:
    """In the order of the prompt. None if one cause accounts for all of it."""
    tail_tokens = pair.unmarked_tokens
    head_tokens = pair.rebilled_tokens - tail_tokens
    if (
        min(head_tokens, tail_tokens) < _LEAST_PART_TOKENS
        or CAUSES[cause].is_expected
        or pair.share
    ):
        return None
    cached = replace(pair, judged_tokens=pair.previous.cached_tokens, rebilled_tokens=head_tokens)
    head, tail = diagnose(cached, min_tokens), unmarked_tail(pair)
    if not head or head[0].cause == tail.cause:
        return None
    return [_part(head[0], head_tokens), _part(tail, tail_tokens)]


def _part(found: Found, tokens: int) -> MissPart:
    finding = worded(found)
    return MissPart(finding.cause, finding.confidence, finding.evidence, tokens)
