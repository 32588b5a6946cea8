"""One rule per cause. A miss gets the first that fits; the others are its rivals."""

from collections.abc import Iterator

from cachelens.core.lifetimes import LONG_TTL_SECONDS, SHORT_TTL_SECONDS
from cachelens.core.records import Confidence, Finding
from cachelens.core.units import count, duration
from cachelens.diagnosis.causes import CAUSES
from cachelens.diagnosis.pair import Pair

LOOKBACK_POSITIONS = 20
_PREFIX_CAUSES = (
    *("tools_changed", "system_changed", "params_changed"),
    *("history_cut", "sliding_window", "history_edit"),
)
_REMEDIES = {
    "no_request": "the request is not logged; set LiteLLM's `store_prompts_in_spend_logs`",
    "redacted": "the messages are not logged; check LiteLLM's `turn_off_message_logging`",
    "truncated": "long texts are cut in the log; raise `MAX_STRING_LENGTH_PROMPT_IN_DB`",
    "media": "images and files are cut from the log; raise `MAX_BASE64_LENGTH_FOR_LOGGING`",
    "system_dropped": "payloads of /v1/messages omit a system prompt given as a list; "
    "add spend rows, with `store_prompts_in_spend_logs`",
    "span": "spans omit parts of the request; add the payloads of a LiteLLM logging callback",
}
_STRENGTH = {"proven": 0, "reported": 1, "likely": 2, "unknown": 3}
# Text after the last breakpoint is not cached, so a prompt this close may still fall short.
_THRESHOLD_SLACK_TOKENS = 256


def diagnose(pair: Pair, min_tokens: int) -> list[Finding]:
    """The fitting causes, best first. Empty if the shortfall is no miss."""
    changes = _prefix_changes(pair)
    switches = [found for found in (pair.logged("compaction"), _model_switch(pair)) if found]
    if pair.current.is_caching_off:
        is_changed = switches or any(found.confidence == "proven" for found in changes)
        if is_changed or _is_short(pair):
            return []
    if not switches and _only_uncached_tail_changed(pair, min_tokens):
        return []
    fitting = [
        *switches,
        _provider_change(pair),
        _below_minimum(pair) or _threshold_crossing(pair) or _cache_not_requested(pair),
        _idle(pair),
        *changes,
        _deployment_change(pair),
        *([] if pair.is_identical else [_resume(pair), _branch(pair)]),
        _lookback_overflow(pair),
    ]
    findings = [found for found in fitting if found]
    return findings or [_short_idle(pair) or _provider_side(pair) or _unexplained(pair)]


def _only_uncached_tail_changed(pair: Pair, min_tokens: int) -> bool:
    """All that was cached was read, and little of the rest stayed the same."""
    previous, read_tokens = pair.previous, pair.current.read_tokens
    if not (pair.is_explicit and pair.diff and pair.diff.changes):
        return False
    unread_tokens = pair.diff.kept_share * previous.prompt_tokens - read_tokens
    return 0 < previous.cached_tokens <= read_tokens and unread_tokens < min_tokens


def _is_short(pair: Pair) -> bool:
    shared_tokens = min(pair.previous.prompt_tokens, pair.current.prompt_tokens)
    return shared_tokens < (pair.minimum_tokens or 0)


def _differs(before: str | None, after: str | None) -> bool:
    return before is not None and after is not None and before != after


def _model_switch(pair: Pair) -> Finding | None:
    before, after = pair.previous.model_name, pair.current.model_name
    if not _differs(before, after):
        return None
    evidence = f"model changed from {before} to {after}"
    return Finding("model_switch", "proven", evidence, evidence)


def _provider_change(pair: Pair) -> Finding | None:
    before, after = pair.previous.route, pair.current.route
    if not _differs(before, after):
        return None
    root = "calls alternate between " + " and ".join(sorted((str(before), str(after))))
    return Finding("route_change", "proven", f"provider changed from {before} to {after}", root)


def _minimum(pair: Pair) -> tuple[Confidence, str]:
    if pair.is_minimum_documented:
        return "proven", f"the minimum of {count(pair.minimum_tokens)}"
    return "likely", f"the smallest cached prompt, {count(pair.minimum_tokens)}"


def _below_minimum(pair: Pair) -> Finding | None:
    if not (pair.is_below_minimum(pair.previous) and pair.is_below_minimum(pair.current)):
        return None
    confidence, minimum = _minimum(pair)
    evidence = f"a prompt of {count(pair.current.prompt_tokens)} tokens, below {minimum}"
    return Finding("below_minimum", confidence, evidence)


def _threshold_crossing(pair: Pair) -> Finding | None:
    previous, current = pair.previous, pair.current
    if pair.minimum_tokens is None or previous.cached_tokens:
        return None
    confidence, minimum = _minimum(pair)
    if previous.prompt_tokens >= pair.minimum_tokens:
        is_near = previous.prompt_tokens < pair.minimum_tokens + _THRESHOLD_SLACK_TOKENS
        if not (pair.is_explicit and previous.caching and is_near):
            return None
        confidence = "likely"
    if pair.is_explicit and not current.write_tokens:
        return None
    sizes = f"{count(previous.prompt_tokens)} to {count(current.prompt_tokens)} tokens"
    return Finding(
        "threshold_crossing", confidence, f"the prompt grew from {sizes}, past {minimum}"
    )


def _cache_not_requested(pair: Pair) -> Finding | None:
    previous, current = pair.previous, pair.current
    if not pair.is_explicit:
        return None
    for side, which in ((current, "this call"), (previous, "the previous call")):
        if side.is_caching_off:
            root = "requests do not ask for caching"
            if side.caching is False:
                return Finding("cache_not_requested", "proven", f"caching was off on {which}", root)
            evidence = (
                f"{which} neither read nor wrote the cache at {count(side.prompt_tokens)} tokens"
            )
            return Finding("cache_not_requested", "likely", evidence, root)
    shared_tokens = min(previous.prompt_tokens, current.prompt_tokens)
    never_cached = shared_tokens - max(previous.cached_tokens, current.read_tokens)
    if previous.cached_tokens and never_cached * 2 > pair.rebilled_tokens:
        evidence = f"{count(never_cached)} tokens of the previous call lay past its last breakpoint"
        root = "the last breakpoint is not on the last message"
        return Finding("cache_not_requested", "proven", evidence, root)
    if pair.diff and pair.diff.is_tail_unmarked and not pair.diff.changes:
        evidence = "the last breakpoint lies before the point that the previous call cached"
        return Finding("cache_not_requested", "proven", evidence, "the last breakpoint moves back")
    return None


def _idle(pair: Pair) -> Finding | None:
    if pair.ttl_seconds is None and (pair.gap_seconds or 0) > LONG_TTL_SECONDS:
        return _idle_on_automatic_cache(pair)
    if not pair.is_past_ttl:
        return None
    evidence = f"idle {duration(pair.gap_seconds)}, TTL {duration(pair.ttl_seconds)}"
    root = f"pauses outlast the cache's {duration(pair.ttl_seconds)}"
    return Finding("idle_ttl", "proven", evidence, root)


def _short_idle(pair: Pair) -> Finding | None:
    is_long = pair.ttl_seconds is None and (pair.gap_seconds or 0) > SHORT_TTL_SECONDS
    return _idle_on_automatic_cache(pair) if is_long else None


def _idle_on_automatic_cache(pair: Pair) -> Finding:
    evidence = f"idle {duration(pair.gap_seconds)}; this cache's lifetime is not logged"
    return Finding("idle_ttl", "likely", evidence, "pauses outlast an automatic cache")


def _prefix_changes(pair: Pair) -> list[Finding]:
    """Stronger evidence first, then in the order of the prompt."""
    changes = [found for found in pair.findings or () if found.cause in _PREFIX_CAUSES]
    changes += _changed_settings(pair)
    if diff := pair.diff:
        if diff.is_complete:  # the requests themselves overrule signals
            changes = [found for found in changes if found.confidence != "likely"]
        changes = diff.changes + changes
    order = list(CAUSES)
    return sorted(
        changes, key=lambda found: (_STRENGTH[found.confidence], order.index(found.cause))
    )


def _changed_settings(pair: Pair) -> Iterator[Finding]:
    before, after = (
        {**(side.settings or {}), "speed": side.speed or "standard"}
        for side in (pair.previous, pair.current)
    )
    for name, value in after.items():
        if _differs(before.get(name), value):
            evidence = f"{name} changed from {before[name]} to {value}"
            yield Finding("params_changed", "likely", evidence, f"{name} changes mid-conversation")


def _deployment_change(pair: Pair) -> Finding | None:
    before, after = pair.previous.deployment, pair.current.deployment
    if not _differs(before, after) or _model_switch(pair):
        return None
    evidence = f"deployment changed from {str(before)[:20]} to {str(after)[:20]}"
    root = f"calls to {pair.current.model_name} alternate between deployments"
    return Finding("route_change", "likely", evidence, root)  # two may share one cache


def _resume(pair: Pair) -> Finding | None:
    before, after = pair.previous.client_version, pair.current.client_version
    if _differs(before, after):
        return Finding("resume", "likely", f"resumed with client {after}, after {before}")
    return pair.logged("resume")


def _branch(pair: Pair) -> Finding | None:
    previous, current = pair.previous, pair.current
    if current.vantage == "client" and _differs(previous.session_id, current.session_id):
        return Finding("branch", "likely", "the first call of a session forked from another")
    return pair.logged("branch")


def _lookback_overflow(pair: Pair) -> Finding | None:
    added = max(pair.added_positions or 0, pair.diff.blocks_to_breakpoint if pair.diff else 0)
    if not pair.is_explicit or added <= LOOKBACK_POSITIONS:
        return None
    evidence = f"{added} new blocks; the provider looks back {LOOKBACK_POSITIONS}"
    return Finding("lookback_overflow", "likely", evidence, "one step adds over 20 blocks")


def _provider_side(pair: Pair) -> Finding | None:
    was_cached = pair.previous.cached_tokens or not pair.is_explicit
    if not (pair.is_identical and was_cached) or pair.gap_seconds is None:
        return None
    evidence = f"the same prefix, on the same route, {duration(pair.gap_seconds)} later"
    root = f"the provider dropped an unchanged prefix of {pair.current.model_name}"
    return Finding("provider_side", "proven", evidence, root)


def _unexplained(pair: Pair) -> Finding:
    previous, current = pair.previous, pair.current
    if not previous.cached_tokens and not current.cached_tokens and current.caching:
        evidence = "caching was asked for, but nothing was read or written"
    else:
        expected = min(previous.prompt_tokens, current.prompt_tokens)
        evidence = f"read {count(current.read_tokens)} of {count(expected)} tokens"
        if pair.gap_seconds is not None:
            evidence += f" after {duration(pair.gap_seconds)}"
        if current.prompt_tokens < previous.prompt_tokens:
            evidence += (
                f"; the prompt shrank by {count(previous.prompt_tokens - current.prompt_tokens)}"
            )
    blindness = pair.diff.blindness if pair.diff else None
    remedy = _REMEDIES.get(
        blindness or ("no_request" if current.vantage == "gateway" and not pair.diff else "")
    )
    return Finding(
        "unexplained", "unknown", f"{evidence}; {remedy}" if remedy else evidence, remedy
    )
