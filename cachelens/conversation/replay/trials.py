"""Tries policies on steps, and sums what each saves by slice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from cachelens.conversation.replay.billing import Biller
from cachelens.conversation.replay.history import Assumptions, Prompt, Rewriter, Shape, shape_of
from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.conversation.replay.steps import Step, Tariff

# By the model that a policy switches to, or None for each call's own, and then by tariff id.
Tariffs = Mapping[str | None, Mapping[int, Tariff]]


class Trial(Struct, frozen=True):
    policy: Policy
    assumed: Assumptions = Assumptions()


class Saving(Struct, gc=False):
    """What a trial saves in one slice, against the replay of the logs as they are.

    The replay's own error then cancels. For `IN_FORCE` it is that error: the bill less its replay.
    """

    bundle: int
    trial_id: int
    call_key: int  # of any call in the slice
    usd: float = 0
    compactions: int = 0  # more than were logged


def histories(steps: Iterable[Step]) -> list[list[Step]]:
    """Returns the steps of each thread that came whole, in order."""
    threads: dict[int, list[Step]] = defaultdict(list)
    for step in steps:
        if step.thread_id is not None:
            threads[step.thread_id].append(step)
    return [
        sorted(each, key=lambda s: (s.started_at, s.file_rank, s.line, not s.is_request, s.key))
        for each in threads.values()
    ]


def savings(
    steps: list[Step],
    trials_by_lane: Mapping[tuple[int, int], Mapping[int, Trial]],
    tariffs: Tariffs,
) -> Iterator[Saving]:
    """Tries trials, given by their ids, on the steps of each bundle and lane."""
    as_logged, lanes = _Billers(IN_FORCE, tariffs), defaultdict[tuple[int, int], _Lane](_Lane)
    for step in steps:
        if step.hits or step.hits_id is None:
            lanes[step.bundle, step.lane_id].steps.append(step)
    for history in map(_History, histories(steps)):
        for place in {(step.bundle, step.lane_id) for step in history.steps}:
            lanes[place].histories.append(history)
    billers: dict[int, _Billers] = {}
    for (bundle, lane_id), lane in lanes.items():
        call_keys = {step.slice_id: step.key for step in lane.steps}
        for trial_id, trial in trials_by_lane.get((bundle, lane_id), {}).items():
            if trial_id not in billers:
                billers[trial_id] = _Billers(trial.policy, tariffs)
            sums = _Sums(billers[trial_id], as_logged)
            sums.try_on(lane, lane_id, trial, tariffs[None])
            for slice_id in sums.usd | sums.compactions:
                usd, compactions = sums.usd[slice_id], sums.compactions[slice_id]
                if usd or compactions:
                    yield Saving(bundle, trial_id, call_keys[slice_id], usd, compactions)


class _Billers(dict[int, Biller]):
    """A policy's billers, by tariff id."""

    def __init__(self, policy: Policy, tariffs: Tariffs) -> None:
        self._policy, self._logged, self._used = policy, tariffs[None], tariffs[policy.model]
        self.is_in_force = policy == IN_FORCE
        self.bills_every_call = self.is_in_force or policy.changes_every_call
        self.drops_context, self.watched_tokens = policy.drops_context, policy.watched_tokens

    def __missing__(self, tariff_id: int) -> Biller:
        biller = Biller(self._policy, self._logged[tariff_id], self._used[tariff_id])
        return self.setdefault(tariff_id, biller)


class _History:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        later = [step for step in steps if step.previous_key is not None]
        self.largest_tokens = max([step.prompt_tokens for step in later], default=-1)
        self.has_large_results = any(step.large_results for step in later)

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.steps)


class _Lane:
    def __init__(self) -> None:
        self.steps: list[Step] = []  # single calls and means, which together are each call once
        self.histories: list[_History] = []  # of the threads that have a call in this lane

    @cached_property
    def means(self) -> dict[int | None, Step]:
        return {step.hits_id: step for step in self.steps if step.hits}


class _Shift(Struct, gc=False):
    """By how much a policy changes the sizes of some hits, in sum, within which sizes."""

    least_tokens: float
    most_tokens: float
    tokens: int = 0
    previous_tokens: int = 0


class _Sums:
    """What one trial saves in one lane, by slice."""

    def __init__(self, billers: _Billers, as_logged: _Billers) -> None:
        self._billers, self._as_logged = billers, as_logged
        self.usd: dict[int, float] = defaultdict(float)
        self.compactions: dict[int, int] = defaultdict(int)

    def try_on(self, lane: _Lane, lane_id: int, trial: Trial, logged: Mapping[int, Tariff]) -> None:
        """First bills each call with its logged prompt, and then what a new prompt changes."""
        policy, billers = trial.policy, self._billers
        for step in lane.steps if billers.bills_every_call or policy.fixed_causes else ():
            if billers.bills_every_call or step.fault in policy.fixed_causes:
                before_usd = step.tokens_usd if billers.is_in_force else self._replayed_usd(step)
                self._add(step, before_usd, None)
        shifts: dict[int | None, _Shift] = {}
        for history in lane.histories if billers.drops_context else ():
            is_limited = policy.output_limits and history.has_large_results
            if history.largest_tokens > billers.watched_tokens or is_limited:
                rewriter = Rewriter(policy, trial.assumed, history.shape)
                self._add_prompts(rewriter.rewrite(history.steps, logged), lane, lane_id, shifts)
        for hits_id, shift in shifts.items():
            mean = lane.means[hits_id]
            tokens = mean.prompt_tokens + shift.tokens / mean.hits
            previous_tokens = (mean.previous_prompt_tokens or 0) + shift.previous_tokens / mean.hits
            self._add(mean, self._unchanged_usd(mean), Prompt(tokens, previous_tokens, 0))  # type: ignore[arg-type]

    def _add_prompts(
        self,
        rewritten: Iterable[tuple[Step, Prompt]],
        lane: _Lane,
        lane_id: int,
        shifts: dict[int | None, _Shift],
    ) -> None:
        """A hit that is still a plain hit only shifts its mean."""
        for step, prompt in rewritten:
            if step.lane_id != lane_id:
                continue
            if step.hits_id is not None and prompt.is_plain:
                if (shift := shifts.get(step.hits_id)) is None:
                    sizes = self._billers[step.tariff_id].linear_sizes(step.prompt_tokens)
                    shift = shifts[step.hits_id] = _Shift(*sizes)
                change = prompt.tokens - step.prompt_tokens
                previous_change = (prompt.previous_tokens or 0) - (step.previous_prompt_tokens or 0)
                least_tokens = step.previous_cached_tokens + previous_change
                if (
                    previous_change <= change
                    and shift.least_tokens <= least_tokens
                    and prompt.tokens <= shift.most_tokens
                ):
                    shift.tokens += change
                    shift.previous_tokens += previous_change
                    continue
            self._add(step, self._unchanged_usd(step), prompt)
            self.compactions[step.slice_id] += prompt.compactions

    def _add(self, step: Step, before_usd: float | None, prompt: Prompt | None) -> None:
        biller = self._billers[step.tariff_id]
        if before_usd is not None and biller.tiers:
            self.usd[step.slice_id] += (step.hits or 1) * (
                before_usd - biller.bill(step, prompt)[0]
            )

    def _replayed_usd(self, step: Step) -> float | None:
        if step.replayed_usd is None and step.tokens_usd is not None:
            step.replayed_usd = self._as_logged[step.tariff_id].bill(step)[0]
        return step.replayed_usd

    def _unchanged_usd(self, step: Step) -> float | None:
        """What the call costs under the policy with its logged prompt."""
        biller = self._billers[step.tariff_id]
        if (
            step.tokens_usd is not None
            and biller.tiers
            and (self._billers.bills_every_call or step.fault in biller.fixed_causes)
        ):
            return biller.bill(step)[0]
        return self._replayed_usd(step)
