"""How each model's cache works: by its documentation, or else by what all the logs show."""

from collections.abc import Iterable

from msgspec import Struct


class ModelUse(Struct):
    """What some calls to a model show. The columns of sql/model_uses.sql."""

    model_key: str  # see cache_kind in sql/macros.sql
    cache_style: str | None
    documented_tokens: int | None
    has_written: bool
    smallest_cached_tokens: int | None


class ModelCache(Struct, frozen=True):
    model_key: str
    does_cache: bool
    is_explicit: bool  # it must be asked for
    minimum_tokens: int | None


def model_caches(uses: Iterable[ModelUse]) -> list[ModelCache]:
    by_model: dict[str, list[ModelUse]] = {}
    for use in uses:
        by_model.setdefault(use.model_key, []).append(use)
    return [_model_cache(by_model[key]) for key in sorted(by_model)]


def _model_cache(uses: list[ModelUse]) -> ModelCache:
    style, minimum_tokens = uses[0].cache_style, uses[0].documented_tokens
    smallest = min(filter(None, (use.smallest_cached_tokens for use in uses)), default=None)
    is_explicit = style == "explicit" if style else any(use.has_written for use in uses)
    if minimum_tokens is None and is_explicit:
        minimum_tokens = smallest
    return ModelCache(uses[0].model_key, bool(style or smallest), is_explicit, minimum_tokens)
