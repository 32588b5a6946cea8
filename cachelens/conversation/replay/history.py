"""What each prompt of a thread would have held under a rule for its history."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from math import inf
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from cachelens.clients import Summarizing
from cachelens.conversation.replay.policy import NEAR_TRIGGER_SHARE, Defaults, Policy, is_near
from cachelens.conversation.replay.steps import IDLE_SECONDS, Step, Tariff
from cachelens.core.additions import CHARS_PER_TOKEN
from cachelens.core.compacting import summary_tokens
from cachelens.core.lifetimes import LONG_TTL_SECONDS

# A thread whose base prompt is near the trigger would otherwise be compacted on every call.
_MAX_LEFT_SHARE = 0.75
_SAME_TRIGGER_SHARE = 0.05  # a logged compaction this close to a policy's trigger is the same one
REREADING_CALLS = 20  # after a compaction, in which the agent reads its files again
REFETCHED_SHARE = 0.5  # of the part of a tool result that a limit cut off. No log shows it


class Assumptions(Struct, frozen=True):
    """What a replay takes to follow when a policy drops context."""

    carried_tokens: int | None = None  # on top of the base prompt; None is the summary alone
    reread_tokens: int = 0
    kept_share: float = 1  # of the base prompt, that stays cached
    refetched_share: float = REFETCHED_SHARE
    summarizing: Summarizing = Summarizing()
    # By a pattern for the tool: all that is left of a result above its limit, if not the limit.
    preview_tokens: tuple[tuple[str, int], ...] = ()


class Prompt(Struct, gc=False):
    """What a call sends under a policy, and what it leaves for the next call of its thread."""

    tokens: int
    previous_tokens: int | None
    opening_tokens: int  # which no rule cuts
    exchanges: tuple[int, ...] = ()  # the size of each, kept for a window only
    calls_since_summary: int | None = None  # that the policy made
    calls_since_undone: int | None = None  # since a logged compaction that the policy prevents
    shared_tokens: int = 0
    kept_tokens: int | None = None  # after a cut, the start of the prompt that is unchanged
    is_undone: bool = False  # the compaction that the log has here would not have happened
    is_spared: bool = False  # this call wrote the summary of such a one, and so is not made
    spared_summary_tokens: int = 0  # of such a one, where the log lacks that call
    extra_calls: float = 0  # that fetch what a limit cut off
    # Of a compaction just before the call.
    summarized_tokens: int = 0
    is_summarized_uncached: bool = False
    summary_tokens: int = 0
    # Of a compaction in the pause after the call.
    idle_summary_tokens: int = 0
    rested_tokens: int | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the prompt differs from the logged one in its size alone."""
        is_whole = self.kept_tokens is None and not self.is_spared
        return is_whole and not (self.idle_summary_tokens or self.extra_calls)

    @property
    def compactions(self) -> int:
        """Returns how many more compactions than the log has there are at this call."""
        return bool(self.summary_tokens) + bool(self.idle_summary_tokens) - self.is_undone


class Shape(NamedTuple):
    system_tokens: int
    exchange_tokens: int
    message_tokens: int
    least_tokens: int  # its smallest prompt: no summary brings it below that


def shape_of(steps: Sequence[Step]) -> Shape:
    """A thread's typical sizes, from the calls on which it simply grew."""
    growths, messages = [], []
    for step in steps:
        growth = _growth_tokens(step)
        if growth > 0 and not (step.is_cut or step.is_compacted):
            growths.append(growth)
            if step.starts_turn:
                messages.append(max(0, growth - step.previous_output_tokens))
    first, message = steps[0], round(median(messages or [0]))
    system = first.prompt_tokens - message if first.base_tokens is None else first.base_tokens
    system, least = min(max(0, system), first.prompt_tokens), min(s.prompt_tokens for s in steps)
    return Shape(system, round(median(growths or [0])), message, least)


class Rewriter:
    """Applies one policy to one thread. A window replaces the logged cuts."""

    def __init__(self, policy: Policy, assumed: Assumptions, shape: Shape) -> None:
        self._policy, self._assumed, self._shape = policy, assumed, shape
        self._is_window = policy.is_window
        self._defaults = defaults = policy.defaults or Defaults()
        self._triggers = dict(defaults.trigger_tokens if policy.compact_tokens is None else ())
        self._trigger = inf if policy.compact_tokens is None else policy.compact_tokens
        idle_tokens = defaults.idle_tokens if policy.idle_tokens is None else policy.idle_tokens
        self._idle_trigger = inf if idle_tokens is None else idle_tokens
        self._kept_tokens = round(assumed.kept_share * min(shape.system_tokens, shape.least_tokens))

    def rewrite(
        self, steps: Sequence[Step], tariffs: Mapping[int, Tariff]
    ) -> Iterator[tuple[Step, Prompt]]:
        """Yields the steps whose prompt differs from the log. `steps` are in order."""
        prompts: dict[int | None, Prompt] = {}
        is_window, trigger, idle_trigger = self._is_window, self._trigger, self._idle_trigger
        watched_tokens, has_limits = self._policy.watched_tokens, bool(self._policy.output_limits)
        triggers, logged = self._triggers, [step for step in steps if step.is_summarized]
        rested_keys = {step.previous_key for step in logged if step.is_rested}
        if logged and _has_trigger(steps, trigger):
            trigger = inf
        reread_tokens = round(self._assumed.reread_tokens / REREADING_CALLS)
        for step in steps:
            before, logged_tokens = prompts.get(step.previous_key), step.prompt_tokens
            if triggers:
                trigger = triggers.get(tariffs[step.tariff_id].model_name or "", inf)
            if before is not None:
                prompt = self._grown(before, step, trigger)
                if prompt.calls_since_summary is not None:
                    prompt.calls_since_summary += 1
                    if prompt.calls_since_summary <= REREADING_CALLS:
                        prompt.tokens += reread_tokens
                if prompt.calls_since_undone is not None:
                    prompt.calls_since_undone += 1
                    if 0 < prompt.calls_since_undone <= REREADING_CALLS:
                        # The logged growth includes what the agent had to read again.
                        prompt.tokens -= min(reread_tokens, max(0, _growth_tokens(step)))
                if prompt.is_undone:
                    yield from ((e, Prompt(0, None, 0, is_spared=True)) for e in step.summarizing)
                if prompt.tokens < prompt.opening_tokens:
                    prompt.opening_tokens = prompt.tokens
            elif (
                logged_tokens > watched_tokens
                or (has_limits and step.large_results)
                or step.key in rested_keys
            ):
                opening_tokens = logged_tokens if is_window else self._shape.least_tokens
                prompt = Prompt(logged_tokens, step.previous_prompt_tokens, opening_tokens)
            else:
                continue  # as logged so far
            if has_limits and step.large_results:
                self._limit(prompt, step)
            if is_window and before is not None:
                self._slide(prompt, step)
            if prompt.tokens > trigger and step.previous_key is not None:
                self._compact(prompt)
            is_idle = step.idle_seconds >= IDLE_SECONDS
            if is_idle and prompt.tokens > idle_trigger and step.key not in rested_keys:
                self._rest(prompt, step, tariffs[step.tariff_id])
            prompts[step.key] = prompt
            if (
                prompt.tokens != logged_tokens
                or prompt.previous_tokens != step.previous_prompt_tokens
                or prompt.kept_tokens is not None
                or prompt.is_undone
                or prompt.idle_summary_tokens
                or prompt.extra_calls
                or (step.is_cut and is_window and before is not None)
            ):
                if step.shared_tokens or step.is_cut:
                    self._keep_misses(prompt, step)
                yield step, prompt

    def _grown(self, before: Prompt, step: Step, trigger: float) -> Prompt:
        """The prompt as this call would send it, before any rule acts on it."""
        opening, since = before.opening_tokens, before.calls_since_summary
        prompt = Prompt(
            before.tokens,
            before.tokens,
            opening,
            before.exchanges,
            since,
            before.calls_since_undone,
        )
        if before.rested_tokens is not None:
            prompt.tokens, prompt.kept_tokens = before.rested_tokens, self._kept_tokens
        logged_before = step.previous_prompt_tokens or 0
        growth = step.prompt_tokens - logged_before
        if step.is_summarized and self._undoes(step, before, trigger):
            self._undo(prompt, step)
        elif step.is_cut and self._is_window:
            # The log hides how much was added, so the thread's usual growth stands in.
            prompt.tokens += self._shape.exchange_tokens
        elif step.is_compacted:
            prompt.tokens, prompt.exchanges = (
                min(prompt.tokens + max(0, growth), step.prompt_tokens),
                (),
            )
        elif growth < 0:
            kept = max(0, step.prompt_tokens - opening) / max(1, logged_before - opening)
            prompt.tokens = min(opening, step.prompt_tokens) + round(
                (prompt.tokens - opening) * kept
            )
            prompt.exchanges = tuple(int(each * kept) for each in prompt.exchanges)
        else:
            prompt.tokens += growth
        return prompt

    def _undoes(self, step: Step, before: Prompt, trigger: float) -> bool:
        """Whether the compaction that the log has before this step would not have happened."""
        logged_tokens = step.compacted_tokens
        if step.is_rested and logged_tokens < self._policy.least_idle_tokens:
            return True
        if before.calls_since_summary is not None and logged_tokens > trigger:
            return not step.is_rested
        undone = self._policy.undone_trigger_tokens
        if not undone or step.auto_compacted_tokens == 0 or step.is_rested:
            return False
        return is_near(logged_tokens, undone) and undone < trigger < inf

    def _undo(self, prompt: Prompt, step: Step) -> None:
        prompt.is_undone, prompt.calls_since_undone = True, -1
        logged_before = step.previous_prompt_tokens or 0
        # Where the log hides how much was added, the thread's usual growth stands in.
        added_tokens = (step.auto_compacted_tokens or 0) - logged_before
        prompt.tokens += added_tokens if added_tokens > 0 else self._shape.exchange_tokens
        if not step.summarizing:
            least = self._shape.least_tokens
            prompt.spared_summary_tokens = min(
                summary_tokens(logged_before - least), max(1, step.prompt_tokens - least)
            )

    def _limit(self, prompt: Prompt, step: Step) -> None:
        excesses = [
            chars // CHARS_PER_TOKEN - (_least_for(tool, self._assumed.preview_tokens) or limit)
            for tool, sizes in (step.large_results or {}).items()
            if (limit := _least_for(tool, self._policy.output_limits))
            for chars in sizes
            if chars // CHARS_PER_TOKEN > limit
        ]
        if excesses and (growth := _growth_tokens(step)) > 0:
            refetched = self._assumed.refetched_share
            prompt.tokens -= round(min(sum(excesses), growth) * (1 - refetched))
            prompt.extra_calls = refetched

    def _slide(self, prompt: Prompt, step: Step) -> None:
        pairs, steps = self._policy.window_pairs, self._policy.step_tokens
        if pairs is not None and step.starts_turn:
            prompt.exchanges += (prompt.tokens - prompt.opening_tokens - sum(prompt.exchanges),)
            if len(prompt.exchanges) > pairs:
                prompt.tokens -= prompt.exchanges[0]
                prompt.exchanges, prompt.kept_tokens = (
                    prompt.exchanges[1:],
                    self._shape.system_tokens,
                )
        if steps and prompt.tokens > steps[1]:
            prompt.tokens = max(steps[0], prompt.opening_tokens)
            prompt.kept_tokens = self._shape.system_tokens

    def _compact(self, prompt: Prompt) -> None:
        """Clients compact when a prompt is about to pass the trigger."""
        uncached_share = self._assumed.summarizing.uncached_share
        if summarized := self._summarize(prompt):
            prompt.summarized_tokens = round(prompt.tokens * (uncached_share or 1))
            prompt.is_summarized_uncached = uncached_share is not None
            prompt.summary_tokens, prompt.tokens = summarized
            prompt.kept_tokens = self._kept_tokens

    def _rest(self, prompt: Prompt, step: Step, tariff: Tariff) -> None:
        """Compacts during a pause, just before a cache of an hour would expire."""
        policy = self._policy
        is_long = (policy.ttl_seconds or step.ttl_seconds) >= LONG_TTL_SECONDS
        is_as_logged = (
            step.prompt_tokens > (self._defaults.idle_tokens or inf)
            and step.ttl_seconds >= LONG_TTL_SECONDS
            and step.started_at >= self._defaults.idle_logged_since
        )
        if not (tariff.is_explicit and is_long) or is_as_logged or policy.caching is False:
            return
        if summarized := self._summarize(prompt):
            prompt.idle_summary_tokens, prompt.rested_tokens = summarized

    def _summarize(self, prompt: Prompt) -> tuple[int, int] | None:
        """Returns the sizes of the summary and of the prompt after it, if it is worth making.

        No summary takes a prompt below its thread's smallest. A log that begins in mid-conversation
        hides how small that can be, so its saving comes out too low.
        """
        least, carried = self._shape.least_tokens, self._assumed.carried_tokens
        summary = summary_tokens(prompt.tokens - least)
        summary = min(summary, carried or summary)
        kept = round(self._assumed.summarizing.kept_history_share * (prompt.tokens - least))
        after_tokens = least + max(carried or summary, kept + summary)
        if summary <= 0 or after_tokens > _MAX_LEFT_SHARE * prompt.tokens:
            return None
        prompt.opening_tokens = min(prompt.opening_tokens, least)
        prompt.exchanges, prompt.calls_since_summary = (), 0
        return summary, after_tokens

    def _keep_misses(self, prompt: Prompt, step: Step) -> None:
        """A logged miss loses as many tokens as it did, down to the base prompt."""
        shortened = max(0, (step.previous_prompt_tokens or 0) - (prompt.previous_tokens or 0))
        shared = step.shared_tokens
        prompt.shared_tokens = max(min(shared, self._shape.least_tokens), shared - shortened)
        if step.is_cut and prompt.kept_tokens is None and not self._is_window:
            prompt.kept_tokens = self._shape.system_tokens


def _has_trigger(steps: Sequence[Step], trigger: float) -> bool:
    """Whether the thread was logged under this trigger. Its own compactions then stand."""
    sizes = (step.compacted_tokens for step in steps if step.is_summarized and not step.is_rested)
    return any(abs(each - trigger) <= _SAME_TRIGGER_SHARE * each for each in sizes) and all(
        step.prompt_tokens <= (1 + NEAR_TRIGGER_SHARE) * trigger for step in steps
    )


def _growth_tokens(step: Step) -> int:
    return step.prompt_tokens - (step.previous_prompt_tokens or step.prompt_tokens)


def _least_for(tool: str, sizes: Sequence[tuple[str, int]]) -> int | None:
    """Returns the least of the sizes whose pattern fits the tool's name."""
    fitting = (size for tools, size in sizes if fnmatchcase(tool.lower(), tools.lower()))
    return min(fitting, default=None)
