"""Tries policies on steps, and sums what each saves by slice."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from cachelens.conversation.replay.billing import Biller, may_be_pinged
from cachelens.conversation.replay.history import Assumptions, Prompt, Rewriter, Shape, shape_of
from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.conversation.replay.steps import Step, Tariff

# By the model that a policy switches to, or None for each call's own, and then by tariff id.
Tariffs = Mapping[str | None, Mapping[int, Tariff]]
_Prompts = list[tuple[Step, Prompt]]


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
    is_lone: bool  # the slice is one of lone calls
    usd: float = 0
    compactions: int = 0  # more than were logged


def histories(steps: Sequence[Step]) -> list[list[Step]]:
    """Returns the steps of each thread that came whole, in order."""
    threads: dict[int, list[Step]] = defaultdict(list)
    summarizing: dict[int, list[Step]] = defaultdict(list)  # by slice, which is of one session
    for step in steps:
        if step.summarizing_usd is not None:
            summarizing[step.slice_id].append(step)
    for step in steps:
        if step.thread_id is not None:
            threads[step.thread_id].append(step)
            if step.is_summarized:
                step.summarizing = [
                    each
                    for each in summarizing[step.slice_id]
                    if 0 <= step.started_at - each.started_at <= (step.gap_seconds or 0)
                ]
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
    lanes: dict[tuple[int, int], _Lane] = {}
    as_logged = _Billers(IN_FORCE, tariffs)
    for place in {(step.bundle, step.lane_id) for step in steps}:
        lanes[place] = _Lane(place[1], as_logged)
    for step in steps:
        if step.mean_of or step.mean_id is None:
            lanes[step.bundle, step.lane_id].add(step)
    for history in map(_History, histories(steps)):
        for place in {(step.bundle, step.lane_id) for step in history.steps}:
            lanes[place].histories.append(history)
    billers: dict[int, _Billers] = {}
    while lanes:
        (bundle, lane_id), lane = lanes.popitem()
        for trial_id, trial in trials_by_lane.get((bundle, lane_id), {}).items():
            if trial_id not in billers:
                billers[trial_id] = _Billers(trial.policy, tariffs)
            for step, usd, compactions in lane.sums(billers[trial_id], trial.assumed):
                yield Saving(bundle, trial_id, step.key, step.is_lone, usd, compactions)


class _Billers(dict[int, Biller]):
    """A policy's billers, by tariff id."""

    def __init__(self, policy: Policy, tariffs: Tariffs) -> None:
        self.policy, self.logged, self._used = policy, tariffs[None], tariffs[policy.model]
        self.is_in_force, self.history_rule = policy == IN_FORCE, policy.history_rule
        self.bills_every_call = self.is_in_force or policy.changes_every_call
        self.without_pings = self.is_in_force, policy.billing_rule
        self.changes_history, self.watched_tokens = policy.changes_history, policy.watched_tokens

    def __missing__(self, tariff_id: int) -> Biller:
        biller = Biller(self.policy, self.logged[tariff_id], self._used[tariff_id])
        return self.setdefault(tariff_id, biller)


class _History:
    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        later = [step for step in steps if step.previous_key is not None]
        self.largest_tokens = max([step.prompt_tokens for step in later], default=-1)
        self.has_large_results = any(step.large_results for step in later)
        self.has_rested = any(step.is_rested for step in later)

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.steps)


class _Lane:
    """The steps of one lane. What several trials have in common is worked out once."""

    def __init__(self, lane_id: int, as_logged: _Billers) -> None:
        self._id, self._as_logged = lane_id, as_logged
        # Single calls and means, which together are each call once.
        self._beside_pauses: list[Step] = []
        self._unpaused: list[Step] = []
        self._means: dict[int | None, Step] = {}
        self._examples: dict[int, Step] = {}  # one in each slice
        self.histories: list[_History] = []  # of the threads that have a call in this lane
        self._unpaused_usd: dict[object, dict[int, float]] = {}
        self._prompts: dict[tuple[Policy, Assumptions], _Prompts] = {}

    def add(self, step: Step) -> None:
        (self._beside_pauses if may_be_pinged(step) else self._unpaused).append(step)
        self._examples[step.slice_id] = step
        if step.mean_of:
            self._means[step.mean_id] = step

    def sums(self, billers: _Billers, assumed: Assumptions) -> Iterator[tuple[Step, float, int]]:
        """For each slice that a trial changes, yields one of its steps, dollars and compactions.

        It first bills each call with its logged prompt, and then what a new prompt changes.
        """
        saved_usd: dict[int, float] = {}
        compactions: dict[int, int] = {}
        if billers.bills_every_call or billers.policy.fixed_causes:
            if billers.without_pings not in self._unpaused_usd:
                self._unpaused_usd[billers.without_pings] = self._bill(self._unpaused, billers, {})
            saved_usd |= self._unpaused_usd[billers.without_pings]
            self._bill(self._beside_pauses, billers, saved_usd)
        if self.histories and (billers.changes_history or billers.policy.least_idle_tokens):
            if (rule := (billers.history_rule, assumed)) not in self._prompts:
                self._prompts[rule] = self._rewritten(billers, assumed)
            for step, prompt in self._prompts[rule]:
                at = step.slice_id
                compactions[at] = compactions.get(at, 0) + prompt.compactions
                saved_usd[at] = saved_usd.get(at, 0) + self._saved_by(prompt, step, billers)
        for slice_id, usd in saved_usd.items():
            if usd or compactions.get(slice_id):
                yield self._examples[slice_id], usd, compactions.get(slice_id, 0)

    def _bill(
        self, steps: list[Step], billers: _Billers, saved_usd: dict[int, float]
    ) -> dict[int, float]:
        """Adds what a policy saves on these steps to `saved_usd`, by slice, and returns that."""
        is_every_call, fixed_causes = billers.bills_every_call, billers.policy.fixed_causes
        for step in steps:
            biller = billers[step.tariff_id]
            if (is_every_call or step.fault in fixed_causes) and biller.tiers:
                before_usd = step.tokens_usd if billers.is_in_force else self._replayed_usd(step)
                if before_usd is not None:
                    usd = (step.mean_of or 1) * (before_usd - biller.bill(step)[0])
                    saved_usd[step.slice_id] = saved_usd.get(step.slice_id, 0) + usd
        return saved_usd

    def _saved_by(self, prompt: Prompt, step: Step, billers: _Billers) -> float:
        """Returns what a new prompt saves, on top of the rest of its policy."""
        biller, before_usd = billers[step.tariff_id], self._replayed_usd(step)
        if before_usd is None or not biller.tiers:
            return (step.summarizing_usd or 0) if prompt.is_spared else 0
        if billers.bills_every_call or step.fault in billers.policy.fixed_causes:
            before_usd = biller.bill(step)[0]
        return (step.mean_of or 1) * (before_usd - biller.bill(step, prompt)[0])

    def _replayed_usd(self, step: Step) -> float | None:
        """Returns what a replay bills for the step as logged, or None if no policy changes that."""
        if step.replayed_usd is None and step.tokens_usd is not None:
            step.replayed_usd = self._as_logged[step.tariff_id].bill(step)[0]
        return step.replayed_usd

    def _rewritten(self, billers: _Billers, assumed: Assumptions) -> _Prompts:
        """The steps whose prompts a policy changes. A hit that stays plain only shifts its mean."""
        policy, prompts = billers.policy, _Prompts()
        shifts: dict[int, _Shift] = {}
        for history in self.histories:
            is_limited = policy.output_limits and history.has_large_results
            is_undone = history.has_rested and policy.least_idle_tokens
            if history.largest_tokens <= billers.watched_tokens and not (is_limited or is_undone):
                continue
            rewriter = Rewriter(policy, assumed, history.shape)
            for step, prompt in rewriter.rewrite(history.steps, billers.logged):
                if step.lane_id != self._id:
                    continue
                if step.mean_id is not None and prompt.is_plain:
                    if (shift := shifts.get(step.mean_id)) is None:
                        sizes = billers[step.tariff_id].linear_sizes(step.prompt_tokens)
                        shift = shifts[step.mean_id] = _Shift(*sizes)
                    if shift.takes(step, prompt):
                        continue
                prompts.append((step, prompt))
        return prompts + [each.applied_to(self._means[mean_id]) for mean_id, each in shifts.items()]


class _Shift(Struct, gc=False):
    """The sum of what a policy adds to the prompts of some hits, whose cost stays linear."""

    least_tokens: float
    most_tokens: float
    tokens: int = 0
    previous_tokens: int = 0

    def takes(self, hit: Step, prompt: Prompt) -> bool:
        """Adds a hit's change, unless its cost would then no longer be linear in its sizes."""
        change = prompt.tokens - hit.prompt_tokens
        previous_change = (prompt.previous_tokens or 0) - (hit.previous_prompt_tokens or 0)
        if (
            previous_change > change
            or hit.previous_cached_tokens + previous_change < self.least_tokens
            or prompt.tokens > self.most_tokens
        ):
            return False
        self.tokens += change
        self.previous_tokens += previous_change
        return True

    def applied_to(self, mean: Step) -> tuple[Step, Prompt]:
        tokens = mean.prompt_tokens + self.tokens / mean.mean_of
        previous_tokens = (mean.previous_prompt_tokens or 0) + self.previous_tokens / mean.mean_of
        return mean, Prompt(tokens, previous_tokens, 0)  # type: ignore[arg-type]
