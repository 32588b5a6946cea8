"""What a client does with nothing set, by its file in clients/. What the logs show overrules it."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf

from cachelens.clients.levers import Default, Levers, SizeLever, Version, has_passed, version_of
from cachelens.conversation.replay.policy import Defaults
from cachelens.replay.aftermath import Compaction
from cachelens.replay.uses import Use

NEWEST: Version = (10**9,)


def version_in_use(uses: Sequence[Use]) -> str | None:
    """The newest on the last day that names one."""
    named = (each for each in uses if each.client_version)
    latest = max(named, key=lambda e: (str(e.day), version_of(e.client_version)), default=None)
    return latest.client_version if latest else None


def default_triggers(
    lever: SizeLever | None, uses: Sequence[Use], version: Version
) -> dict[str, Default]:
    """By model, when that version compacts."""
    if not lever:
        return {}
    by_model = defaultdict(list)
    for each in uses:
        by_model[each.model_name or ""].append(each)
    found = {}
    for name, own in by_model.items():
        for default in lever.defaults_for(name, f"{own[-1].provider}/{own[-1].model}", version):
            sizes = (each.largest_prompt_tokens for each in own if has_default(each, default))
            if not has_passed(max(sizes, default=0), default.tokens):
                found[name] = default
                break
    return found


def has_default(use: Use, default: Default) -> bool:
    """Whether these calls were made by a version that has the default."""
    return not default.since or version_of(use.client_version) >= version_of(default.since)


def idle_default(levers: Levers, version: Version) -> Default | None:
    return next(levers.idle.defaults_for("", "", version), None) if levers.idle else None


def shows_no_idle_compaction(
    levers: Levers, uses: Sequence[Use], compactions: Sequence[Compaction]
) -> bool:
    """Whether the client let caches expire that it should have compacted, and compacted none.

    It is then run with no terminal, or closed before each pause.
    """
    default = idle_default(levers, NEWEST)
    if not default or any(each.is_idle for each in compactions):
        return False
    own = (each for each in uses if not each.is_subagent and has_default(each, default))
    return any(each.largest_expired_tokens > default.tokens for each in own)


def unlogged_defaults(
    levers: Levers, uses: Sequence[Use], version: Version, may_rest: bool
) -> Defaults | None:
    """Returns what that version would do on a workload's calls, and its logs do not show."""
    triggers = [
        (name, default.tokens)
        for name, default in sorted(default_triggers(levers.compact, uses, version).items())
        if any(
            each.model_name == name
            and each.largest_prompt_tokens > default.tokens
            and not has_default(each, default)
            for each in uses
        )
    ]
    idle = idle_default(levers, version) if may_rest else None
    if idle and any(each.largest_prompt_tokens > idle.tokens for each in uses):
        since = min((each.first_at for each in uses if has_default(each, idle)), default=inf)
        return Defaults(tuple(triggers), idle.tokens, since)
    return Defaults(tuple(triggers)) if triggers else None
