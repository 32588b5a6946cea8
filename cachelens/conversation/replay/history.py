"""What each prompt of a thread would have held under a rule for its history."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from math import inf
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from cachelens.clients import Summarizing
from cachelens.conversation.replay.policy import Policy
from cachelens.core.additions import CHARS_PER_TOKEN
from cachelens.core.compacting import summary_tokens
from cachelens.core.lifetimes import LONG_TTL_SECONDS

# A thread whose base prompt is near the trigger would otherwise be compacted on every call.
_MAX_LEFT_SHARE = 0.75
IDLE_SECONDS = 0.9 * LONG_TTL_SECONDS
REREADING_CALLS = 20  # after a compaction, in which the agent reads its files again
REFETCHED_SHARE = 0.5  # of the part of a tool result that a limit cut off. No log shows it


class Assumptions(Struct, frozen=True):
    """What a replay takes to follow when a policy drops context."""

    carried_tokens: int | None = None  # on top of the base prompt; None is the summary alone
    reread_tokens: int = 0
    kept_share: float = 1  # of the base prompt, that stays cached
    refetched_share: float = REFETCHED_SHARE
    summarizing: Summarizing = Summarizing()


class Step(Struct, gc=False):
    key: int
    previous_key: int | None
    thread: str
    prompt_tokens: int
    previous_prompt_tokens: int | None
    previous_output_tokens: int | None = None
    base_tokens: int | None = None
    starts_turn: bool = True
    is_cut: bool = False
    is_compacted: bool = False
    is_summarized: bool = False
    shared_tokens: int = 0
    large_results: dict[str, list[int]] | None = None
    resting_ttl_seconds: int | None = None  # of its cache, if a pause of `IDLE_SECONDS` follows
    workload: int = 0


class Rewritten(Struct, gc=False, omit_defaults=True):
    """A call that differs from the log."""

    policy_id: int
    key: int
    prompt_tokens: int
    previous_prompt_tokens: int | None
    shared_tokens: int = 0
    kept_tokens: int | None = None  # after a cut, the start of the prompt that is unchanged
    is_undone: bool = False  # the compaction that the log has here would not have happened
    summarized_tokens: int | None = None  # by a compaction just before the call
    is_summarized_uncached: bool = False
    summary_tokens: int | None = None
    idle_summary_tokens: int | None = None  # of a compaction in the pause after it
    extra_calls: float = 0  # that fetch what a limit cut off


class Shape(NamedTuple):
    system_tokens: int
    exchange_tokens: int
    message_tokens: int


class _Prompt(Struct, gc=False):
    opening_tokens: int  # which no rule cuts
    tokens: int
    exchanges: tuple[int, ...] = ()  # kept for a window only
    calls_since_summary: int | None = None  # that the policy made
    sent_tokens: int = 0  # by the last call


def shape_of(steps: Sequence[Step]) -> Shape:
    """A thread's typical sizes, from the calls on which it simply grew."""
    growths, messages = [], []
    for step in steps:
        growth = step.prompt_tokens - (step.previous_prompt_tokens or step.prompt_tokens)
        if growth > 0 and not (step.is_cut or step.is_compacted):
            growths.append(growth)
            if step.starts_turn:
                messages.append(max(0, growth - (step.previous_output_tokens or 0)))
    first, message = steps[0], round(median(messages or [0]))
    system = first.prompt_tokens - message if first.base_tokens is None else first.base_tokens
    return Shape(min(max(0, system), first.prompt_tokens), round(median(growths or [0])), message)


class Rewriter:
    """One policy on one thread. A window replaces the logged cuts."""

    def __init__(
        self, policy: Policy, assumed: Assumptions, shape: Shape, least_tokens: int
    ) -> None:
        """`least_tokens` is the thread's smallest prompt: no summary brings it below that."""
        self._policy, self._assumed, self._shape = policy, assumed, shape
        self._least_tokens = least_tokens
        self._is_window = policy.is_window
        self._trigger = inf if policy.compact_tokens is None else policy.compact_tokens
        self._idle_trigger = inf if policy.idle_tokens is None else policy.idle_tokens
        self._reread_tokens = round(assumed.reread_tokens / REREADING_CALLS)
        self._kept_tokens = round(assumed.kept_share * min(shape.system_tokens, least_tokens))

    def rewrite(self, steps: Sequence[Step], policy_id: int) -> Iterator[Rewritten]:
        """`steps` are in order."""
        states: dict[int | None, _Prompt] = {}
        watched = -1 if self._is_window else min(self._trigger, self._idle_trigger)
        has_limits = bool(self._policy.output_limits)
        for step in steps:
            before, is_limited = states.get(step.previous_key), has_limits and step.large_results
            if before is None and step.prompt_tokens <= watched and not is_limited:
                continue  # as logged so far
            logged = Rewritten(policy_id, step.key, step.prompt_tokens, step.previous_prompt_tokens)
            row = Rewritten(policy_id, step.key, 0, step.previous_prompt_tokens)
            if before:
                prompt = self._grown(before, step, row)
            else:
                opening = step.prompt_tokens if self._is_window else self._least_tokens
                prompt = _Prompt(opening, step.prompt_tokens)
            if is_limited:
                self._limit(prompt, step, row)
            if before and self._is_window:
                self._slide(prompt, step, row)
            if prompt.tokens > self._trigger and step.previous_key is not None:
                self._compact(prompt, row)
            row.prompt_tokens = prompt.sent_tokens = prompt.tokens
            if step.resting_ttl_seconds and prompt.tokens > self._idle_trigger:
                self._rest(prompt, step, row)
            states[step.key] = prompt
            if row != logged or (before and step.is_cut and self._is_window):
                if step.shared_tokens or step.is_cut:
                    self._keep_misses(step, row)
                yield row

    def _grown(self, before: _Prompt, step: Step, row: Rewritten) -> _Prompt:
        """The prompt as this call would send it, before any rule acts on it."""
        opening, exchanges, since = (
            before.opening_tokens,
            before.exchanges,
            before.calls_since_summary,
        )
        row.previous_prompt_tokens, logged_before = (
            before.sent_tokens,
            step.previous_prompt_tokens or 0,
        )
        growth = step.prompt_tokens - logged_before
        if before.tokens != before.sent_tokens:  # summarized in the pause
            row.kept_tokens = self._kept_tokens
        row.is_undone = step.is_summarized and since is not None and logged_before > self._trigger
        if row.is_undone or (step.is_cut and self._is_window):
            # The log hides how much was added, so the thread's usual growth stands in.
            tokens = before.tokens + self._shape.exchange_tokens
        elif step.is_compacted:
            tokens, exchanges = min(before.tokens + max(0, growth), step.prompt_tokens), ()
        elif growth < 0:
            kept = max(0, step.prompt_tokens - opening) / max(1, logged_before - opening)
            tokens = min(opening, step.prompt_tokens) + round((before.tokens - opening) * kept)
            exchanges = tuple(int(each * kept) for each in exchanges)
        else:
            tokens = before.tokens + growth
        if since is not None:
            since += 1
            tokens += self._reread_tokens if since <= REREADING_CALLS else 0
        return _Prompt(opening if opening < tokens else tokens, tokens, exchanges, since)

    def _limit(self, prompt: _Prompt, step: Step, row: Rewritten) -> None:
        excesses = [
            chars // CHARS_PER_TOKEN - limit
            for tool, sizes in (step.large_results or {}).items()
            if (limit := self._limit_of(tool))
            for chars in sizes
            if chars // CHARS_PER_TOKEN > limit
        ]
        growth = step.prompt_tokens - (step.previous_prompt_tokens or step.prompt_tokens)
        if excesses and growth > 0:
            refetched = self._assumed.refetched_share
            prompt.tokens -= round(min(sum(excesses), growth) * (1 - refetched))
            row.extra_calls = refetched

    def _limit_of(self, tool: str) -> int | None:
        limits = self._policy.output_limits
        fitting = (size for tools, size in limits if fnmatchcase(tool.lower(), tools.lower()))
        return min(fitting, default=None)

    def _slide(self, prompt: _Prompt, step: Step, row: Rewritten) -> None:
        pairs, steps = self._policy.window_pairs, self._policy.step_tokens
        if pairs is not None and step.starts_turn:
            prompt.exchanges += (prompt.tokens - prompt.opening_tokens - sum(prompt.exchanges),)
            if len(prompt.exchanges) > pairs:
                prompt.tokens -= prompt.exchanges[0]
                prompt.exchanges, row.kept_tokens = prompt.exchanges[1:], self._shape.system_tokens
        if steps and prompt.tokens > steps[1]:
            prompt.tokens = max(steps[0], prompt.opening_tokens)
            row.kept_tokens = self._shape.system_tokens

    def _compact(self, prompt: _Prompt, row: Rewritten) -> None:
        """Clients do it when a prompt is about to pass the trigger."""
        tokens, uncached_share = prompt.tokens, self._assumed.summarizing.uncached_share
        if summary := self._summarize(prompt):
            row.summarized_tokens, row.summary_tokens = (
                round(tokens * (uncached_share or 1)),
                summary,
            )
            row.is_summarized_uncached = uncached_share is not None
            row.kept_tokens = self._kept_tokens

    def _rest(self, prompt: _Prompt, step: Step, row: Rewritten) -> None:
        if (self._policy.ttl_seconds or step.resting_ttl_seconds or 0) >= LONG_TTL_SECONDS:
            row.idle_summary_tokens = self._summarize(prompt)

    def _summarize(self, prompt: _Prompt) -> int | None:
        """Returns the size of the summary, or None if that would not be worth making."""
        least, carried = self._least_tokens, self._assumed.carried_tokens
        summary = summary_tokens(prompt.tokens - least)
        summary = min(summary, carried or summary)
        kept = round(self._assumed.summarizing.kept_history_share * (prompt.tokens - least))
        after_tokens = least + max(carried or summary, kept + summary)
        if summary <= 0 or after_tokens > _MAX_LEFT_SHARE * prompt.tokens:
            return None
        prompt.opening_tokens, prompt.tokens = min(prompt.opening_tokens, least), after_tokens
        prompt.exchanges, prompt.calls_since_summary = (), 0
        return summary

    def _keep_misses(self, step: Step, row: Rewritten) -> None:
        """A logged miss loses as many tokens as it did, down to the base prompt."""
        shortened = max(0, (step.previous_prompt_tokens or 0) - (row.previous_prompt_tokens or 0))
        shared = step.shared_tokens
        row.shared_tokens = max(min(shared, self._least_tokens), shared - shortened)
        if step.is_cut and row.kept_tokens is None and not self._is_window:
            row.kept_tokens = self._shape.system_tokens
