"""The size at which a client has been compacting, as its logged compactions show it."""

from collections.abc import Sequence
from datetime import date
from itertools import takewhile
from math import inf
from statistics import median
from typing import NamedTuple

from cachelens.clients.levers import SizeLever, version_of
from cachelens.conversation.replay.policy import NEAR_TRIGGER_SHARE, is_near
from cachelens.replay.aftermath import Compaction
from cachelens.replay.today.defaults import default_triggers
from cachelens.replay.uses import Use

_TRIED_SHARE = 0.06  # this near to a value that the plan advises, a size is taken to be that value


class Run(NamedTuple):
    """The latest compactions that came at one size below the default."""

    trigger_tokens: int
    since: date | None
    last_at: float
    earlier_tokens: int | None = None  # of the run just before it


def latest_run(
    lever: SizeLever, compactions: Sequence[Compaction], uses: Sequence[Use]
) -> Run | None:
    """None if there is none, or a prompt has passed that size since."""
    chosen = _chosen(lever, sorted(compactions, key=lambda each: each.started_at), uses)
    if not (run := _agreeing(chosen, uses)):
        return None
    earlier_uses = [each for each in uses if each.largest_at < run[0].started_at]
    earlier = _agreeing(chosen[: -len(run)], earlier_uses)
    return Run(
        _trigger_tokens(lever, run),
        run[0].day,
        run[-1].started_at,
        _trigger_tokens(lever, earlier) if earlier else None,
    )


def _chosen(
    lever: SizeLever, compactions: Sequence[Compaction], uses: Sequence[Use]
) -> list[Compaction]:
    """Returns those that only a setting explains."""
    oldest, newest = version_of(None), max(version_of(each.client_version) for each in uses)
    usual = [default_triggers(lever, uses, version) for version in {oldest, newest}]
    # Some plans give a model a smaller window, which is then another model's default.
    windows = {each.tokens for each in lever.defaults}

    def is_chosen(found: Compaction) -> bool:
        sizes = [each[name].tokens for each in usual if (name := found.model_name or "") in each]
        if not (found.tokens and sizes) or found.is_idle:
            return False
        if any(is_near(found.tokens, each) for each in windows):
            own = [each for each in uses if each.model_name == found.model_name]
            if _passed_at(own, found.tokens) == -inf:
                return False
        return found.tokens < max(sizes) and not any(is_near(found.tokens, each) for each in sizes)

    return [each for each in compactions if is_chosen(each)]


def _agreeing(compactions: Sequence[Compaction], uses: Sequence[Use]) -> list[Compaction]:
    if not compactions:
        return []
    tokens = compactions[-1].tokens
    passed_at = _passed_at(uses, tokens)
    run = [
        *takewhile(
            lambda each: each.started_at > passed_at and is_near(each.tokens, tokens),
            reversed(compactions),
        )
    ]
    # Where the log does not say who began a compaction, one alone may be the user's.
    return run[::-1] if run[1:] or any(each.is_stated for each in run) else []


def _passed_at(uses: Sequence[Use], tokens: int) -> float:
    most_tokens = (1 + NEAR_TRIGGER_SHARE) * tokens
    return max((e.largest_at for e in uses if e.largest_prompt_tokens > most_tokens), default=-inf)


def _trigger_tokens(lever: SizeLever, run: Sequence[Compaction]) -> int:
    tokens = median(each.tokens for each in run)
    tried = (each for each in lever.tried_tokens if abs(each - tokens) <= _TRIED_SHARE * each)
    return next(tried, int(round(tokens + lever.plus, -4)) - lever.plus)
