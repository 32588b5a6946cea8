"""The settings that an agent has now, from its files and its latest sessions."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cached_property
from math import inf
from zoneinfo import ZoneInfo

from msgspec import UNSET, Struct, structs

from cachelens.clients.levers import Lever, SizeLever, Version, has_passed, version_of
from cachelens.conversation.replay.policy import NO_CHANGE, Defaults, Policy, is_near
from cachelens.core.lifetimes import TTL_SECONDS
from cachelens.replay.aftermath import Compaction
from cachelens.replay.candidates import UPGRADE
from cachelens.replay.today import defaults
from cachelens.replay.today.windows import Run, latest_run
from cachelens.replay.uses import Use, latest, lifetime_in_use
from cachelens.replay.workloads import Owned, Workload, model_uses
from cachelens.settings_files.journal import Edit
from cachelens.settings_files.layers import Layers, Model, Stated


class Held(Struct, frozen=True):
    """A value in force that is not the one that the client came with."""

    lever: str  # as candidates name it
    workloads: Owned
    name: str
    value: object
    policy: Policy
    since: date | None = None
    earlier: Policy | None = None  # what it replaced, if that can be replayed on the calls since
    earlier_value: object = None  # None if the key was not set
    stated: Stated | None = None  # None if only the logs show it
    is_applied: bool = False  # by `cachelens apply`


class Agent:
    """One agent's calls at any time, for one person, and its files if they speak for those."""

    def __init__(
        self,
        owned: Owned,
        uses: Sequence[Use],
        compactions: Sequence[Compaction],
        layers: Layers | None,
        edits: Sequence[Edit],
        zone: ZoneInfo,
    ) -> None:
        self._owned, self._uses, self._compactions = owned, uses, compactions
        self._layers, self._edits, self._zone = layers, edits, zone
        self._levers = levers = owned[0].levers
        self.version = defaults.version_in_use(uses)
        self._newest = defaults.NEWEST if self.version else ()
        main = next(iter(model_uses(latest(uses))), None)
        self._model = Model(main.provider, main.model) if main else Model(None, "")
        self._run = latest_run(levers.compact, compactions, uses) if levers.compact else None
        # Whether it compacts an idle main thread, on a version that can.
        self.may_rest = not (
            self._is_turned_off(levers.idle)
            or defaults.shows_no_idle_compaction(levers, uses, compactions)
        )
        self._window = self._held_window(levers.compact) if levers.compact else None
        self.held = list(self._held())

    @cached_property
    def trigger_tokens(self) -> float:
        """No prompt would pass this size, on the client's newest version."""
        if self._window and self._window.policy.compact_tokens:
            return self._window.policy.compact_tokens
        usual = defaults.default_triggers(self._levers.compact, self._uses, self._newest)
        names = {each.model_name or "" for each in latest(self._uses) if each.replayable_usd}
        return max((usual[each].tokens if each in usual else inf for each in names), default=inf)

    def compacts_near(self, tokens: int) -> bool:
        """Whether it does so now, by a setting or by a default that its plan gives it."""
        if self._window:
            return is_near(self._window.policy.compact_tokens or 0, tokens)
        sized = (each for each in self._compactions if each.tokens and not each.is_idle)
        last = max(sized, key=lambda each: each.started_at, default=None)
        return bool(last and is_near(last.tokens, tokens))

    def _held(self) -> Iterator[Held]:
        levers = self._levers
        yield from filter(None, (self._window, self._upgrade()))
        yield from filter(None, map(self._lifetime, self._owned))
        if levers.idle and (found := self._size(levers.idle)):
            usual = defaults.idle_default(levers, version_of(self.version))
            earlier = Policy("", undone_idle_tokens=usual.tokens) if usual else None
            yield self._from_file("idle", found[0], Policy("", idle_tokens=found[1]), earlier)
        for limit in levers.limits:
            if found := self._size(limit):
                policy = Policy("", output_limits=((limit.tools, found[1]),))
                yield self._from_file(limit.lever_name, found[0], policy)

    def baselines(self, workload: Workload, in_force: Policy) -> tuple[Policy, Policy]:
        """Adds the client's defaults: those of its newest version, and of the one in use."""
        in_force, version = in_force.joined(self._dropped_window()), version_of(self.version)
        newest, outdated = (
            in_force.joined(Policy("", defaults=self._unlogged_defaults(workload, each)))
            for each in (self._newest, version)
        )
        if self.version and not defaults.idle_default(self._levers, version):
            outdated = structs.replace(outdated, idle_tokens=None)  # it ignores that setting
        return newest, outdated

    def _unlogged_defaults(self, workload: Workload, version: Version) -> Defaults | None:
        may_rest = self.may_rest and not workload.is_subagent
        return defaults.unlogged_defaults(self._levers, self._uses_of(workload), version, may_rest)

    def _uses_of(self, workload: Workload) -> list[Use]:
        return [each for each in self._uses if each.workload == workload.id]

    def _dropped_window(self) -> Policy:
        """Undoes the logged compactions at a size that is no longer in force."""
        run, tokens = self._run, self._window and self._window.policy.compact_tokens
        if not run or (tokens and is_near(run.trigger_tokens, tokens)):
            return NO_CHANGE
        return self._replacing(run.trigger_tokens, None)

    def subagent_ttl_seconds(self) -> int | None:
        """Subagents may have run long ago, so only the latest calls overrule their default."""
        if not (default := self._levers.subagent_ttl):
            return None
        own = [each for each in latest(self._uses) if each.is_subagent and each.lifetime_seconds]
        return lifetime_in_use(own, TTL_SECONDS.values()).seconds if own else TTL_SECONDS[default]

    def without_window(self, baseline: Policy) -> Policy:
        """Returns the baseline with the client's default in place of the window in force."""
        if baseline.compact_tokens is None:
            return baseline
        unset = structs.replace(baseline, compact_tokens=None)
        return self._replacing(baseline.compact_tokens, None, self._newest).joined(unset)

    def _held_window(self, lever: SizeLever) -> Held | None:
        run = self._run
        if found := self._size(lever):
            stated, tokens = found
            since = (each for each in self._uses if each.first_at > self._set_at(stated))
            if not any(has_passed(each.largest_prompt_tokens, tokens) for each in since):
                return self._stated_window(lever, stated, tokens)
        # A file that changed after the last such compaction has the later word.
        if not run or (not found and self._layers and self._layers.user.changed_at > run.last_at):
            return None
        tokens, model = run.trigger_tokens, str(self._model)
        return Held(
            "compact",
            self._owned,
            ".".join(self._model.filled(lever.key)),
            lever.value_for(tokens, model),
            Policy("", compact_tokens=tokens),
            run.since,
            self._replacing(tokens, run.earlier_tokens),
            run.earlier_tokens and lever.value_for(run.earlier_tokens, model),
        )

    def _stated_window(self, lever: SizeLever, stated: Stated, tokens: int) -> Held:
        run, edit, model = self._run, self._edit(stated), str(self._model)
        if run and not is_near(run.trigger_tokens, tokens):
            run = Run(tokens, None, inf, run.trigger_tokens)
        earlier_tokens = run.earlier_tokens if run else None
        if edit and edit.earlier is not UNSET:
            earlier_tokens = lever.tokens_for(stated._replace(value=edit.earlier).number, model)
        return self._from_file(
            "compact",
            stated,
            Policy("", compact_tokens=tokens),
            self._replacing(tokens, earlier_tokens),
            since=run.since if run else None,
            earlier_value=earlier_tokens and lever.value_for(earlier_tokens, model),
        )

    def _replacing(self, tokens: int, earlier_tokens: int | None, version: Version = ()) -> Policy:
        """Returns the policy that puts an earlier size, or else the default, in place of this."""
        version = version or version_of(self.version)
        usual = defaults.default_triggers(self._levers.compact, self._uses, version)
        triggers = []
        for name, default in sorted(usual.items()):
            # A default that every version has is the most that the model holds.
            most_tokens = inf if default.since else default.tokens
            size = int(min(earlier_tokens or default.tokens, most_tokens))
            if size != min(tokens, most_tokens):
                triggers.append((name, size))
        return Policy("", defaults=Defaults(tuple(triggers)), undone_trigger_tokens=tokens)

    def _upgrade(self) -> Held | None:
        """The version in use, if it compacts where an earlier one in the logs did not."""
        levers, uses, version = self._levers, self._uses, version_of(self.version)
        oldest = min((version_of(e.client_version) for e in uses if e.client_version), default=())
        if oldest >= version or not self._compactions:
            return None
        now, then = (defaults.default_triggers(levers.compact, uses, v) for v in (version, oldest))
        changed = [name for name in sorted(now.keys() & then.keys()) if now[name] != then[name]]
        new, earlier = [now[name] for name in changed if not self._window], NO_CHANGE
        if new:
            sizes = tuple((name, then[name].tokens) for name in changed)
            earlier = Policy("", defaults=Defaults(sizes), undone_trigger_tokens=new[0].tokens)
        idle = defaults.idle_default(levers, version)
        if idle and idle != defaults.idle_default(levers, oldest):
            new, earlier = [*new, idle], earlier.joined(Policy("", undone_idle_tokens=inf))
        days = [e.day for e in uses if e.day and any(defaults.has_default(e, d) for d in new)]
        if not days:
            return None
        return Held(UPGRADE, self._owned, "version", self.version, NO_CHANGE, min(days), earlier)

    def _lifetime(self, workload: Workload) -> Held | None:
        levers = self._levers
        if not (levers.short_ttl and levers.long_ttl):
            return None
        values = dict(zip(TTL_SECONDS.values(), (levers.short_ttl, levers.long_ttl), strict=True))
        uses = self._uses_of(workload)
        seconds, since, earlier_seconds = lifetime_in_use(uses, values)
        if workload.is_subagent and (now := self.subagent_ttl_seconds()) and now != seconds:
            seconds, since, earlier_seconds = now, None, None
        stated = self._stated(levers.long_ttl, workload.is_subagent)
        asked = next((s for s, e in values.items() if stated and e.value == stated.value), None)
        if stated and asked:
            later = [each for each in uses if each.first_at > self._set_at(stated)]
            if lifetime_in_use(later, values).seconds not in (None, asked):
                stated = None
            elif asked != seconds:
                seconds, since, earlier_seconds = asked, None, seconds
        if not (seconds and (earlier_seconds or (stated and asked))):
            return None
        policy, earlier = Policy("", ttl_seconds=seconds), None
        if earlier_seconds:
            idle = self._unlogged_defaults(workload, version_of(self.version)) or Defaults()
            earlier = Policy("", ttl_seconds=earlier_seconds, defaults=idle)
        earlier_value = earlier_seconds and values[earlier_seconds].value
        if stated and asked:
            return self._from_file(
                "lifetime", stated, policy, earlier, (workload,), since, earlier_value
            )
        name, value = values[seconds].key_for(workload.is_subagent)[-1], values[seconds].value
        return Held("lifetime", (workload,), name, value, policy, since, earlier, earlier_value)

    def _from_file(
        self,
        lever: str,
        stated: Stated,
        policy: Policy,
        earlier: Policy | None = None,
        workloads: Owned | None = None,
        since: date | None = None,
        earlier_value: object = None,
    ) -> Held:
        """`since` is the first day on which the logs show it."""
        is_applied, set_at = bool(self._edit(stated)), self._set_at(stated)
        if set_at < inf and (is_applied or not since):
            since = datetime.fromtimestamp(set_at, self._zone).date()
            if earlier and all(each.last_at < set_at for each in self._uses):
                earlier = NO_CHANGE  # that day's calls all came before it
        return Held(
            lever,
            workloads or self._owned,
            stated.name,
            stated.number,
            policy,
            since,
            earlier if since else None,
            earlier_value,
            stated,
            is_applied,
        )

    def _stated(self, lever: Lever, is_subagent: bool = False) -> Stated | None:
        return self._layers.in_force(lever, is_subagent, self._model) if self._layers else None

    def _size(self, lever: SizeLever) -> tuple[Stated, int] | None:
        stated = self._stated(lever)
        tokens = stated and lever.tokens_for(stated.number, str(self._model))
        return (stated, tokens) if stated and tokens else None

    def _is_turned_off(self, lever: Lever | None) -> bool:
        switches = (Lever(name.split(".")) for name in (lever.requires if lever else ()))
        return any((found := self._stated(each)) and found.value is False for each in switches)

    def _edit(self, stated: Stated) -> Edit | None:
        """Returns the edit by which `apply` set this value, if it did."""
        place = stated.document and str(stated.document.path), stated.key
        last = next((e for e in reversed(self._edits) if (e.file, e.key) == place), None)
        return last if last and last.value == stated.value else None

    def _set_at(self, stated: Stated) -> float:
        """It was set then at the latest. Nothing dates a shell's variable."""
        if edit := self._edit(stated):
            return edit.at
        return stated.document.changed_at if stated.document else inf
