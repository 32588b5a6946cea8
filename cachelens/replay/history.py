"""What each prompt of a thread would have held under a rule for its history."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from cachelens.replay.policy import HistoryRule

# Assumed: a summary is a fifth of the history that it replaces, up to a limit.
SUMMARY_SHARE = 0.2
MAX_SUMMARY_TOKENS = 10_000


class Step(Struct, gc=False):
    key: int
    previous_key: int | None
    thread: str
    prompt_tokens: int
    previous_prompt_tokens: int | None
    previous_output_tokens: int | None
    base_tokens: int | None
    starts_turn: bool
    is_cut: bool
    is_compacted: bool


class Rewritten(Struct, gc=False):
    """A call that differs from the log."""

    history_id: int
    key: int
    prompt_tokens: int
    previous_prompt_tokens: int | None
    kept_tokens: int | None  # after a cut, the start of the prompt that is unchanged
    summary_tokens: int | None  # of a compaction that follows the call


class Shape(NamedTuple):
    system_tokens: int
    exchange_tokens: int
    message_tokens: int


class _State(NamedTuple):
    opening_tokens: int  # the first prompt, which no rule cuts
    history_tokens: int = 0
    exchanges: tuple[int, ...] = ()  # kept for a window only
    sent_tokens: int = 0
    is_summarized: bool = False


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


def rewrite(steps: Sequence[Step], rules: Sequence[HistoryRule]) -> Iterator[Rewritten]:
    """`steps` are one thread's, in order. A window replaces the logged cuts."""
    shape = shape_of(steps)
    for history_id, rule in enumerate(rules):
        states: dict[int | None, _State] = {}
        for step in steps:
            before = states.get(step.previous_key)
            state, is_cut = (
                _advance(before, step, rule, shape)
                if before
                else (_State(step.prompt_tokens), False)
            )
            prompt = state.opening_tokens + state.history_tokens
            summary = None
            if rule.compact_tokens is not None and prompt > rule.compact_tokens:
                summary = min(int(state.history_tokens * SUMMARY_SHARE), MAX_SUMMARY_TOKENS) or None
            states[step.key] = (
                _State(state.opening_tokens, summary, (), prompt, True)
                if summary
                else _State(state.opening_tokens, state.history_tokens, state.exchanges, prompt)
            )
            previous = before.sent_tokens if before else step.previous_prompt_tokens
            is_as_logged = (prompt, previous) == (step.prompt_tokens, step.previous_prompt_tokens)
            is_undone = bool(before and step.is_cut and rule.is_window)
            if is_cut or summary or is_undone or not is_as_logged:
                kept = shape.system_tokens if is_cut or (step.is_cut and not is_undone) else None
                yield Rewritten(history_id, step.key, prompt, previous, kept, summary)


def _advance(before: _State, step: Step, rule: HistoryRule, shape: Shape) -> tuple[_State, bool]:
    """The history as this call would send it, and whether its start has changed."""
    opening, tokens, exchanges = before[:3]
    is_cut = before.is_summarized
    logged_before = step.previous_prompt_tokens or 0
    # A logged cut hides how much was added, so the thread's usual growth stands in.
    is_undone = step.is_cut and rule.is_window
    growth = shape.exchange_tokens if is_undone else step.prompt_tokens - logged_before
    if growth < 0 or step.is_compacted:
        left = max(0, step.prompt_tokens - opening)
        if step.is_compacted:
            tokens, exchanges = min(max(0, tokens + max(0, growth)), left), ()
        else:
            kept = left / max(1, logged_before - opening)
            tokens, exchanges = round(tokens * kept), tuple(int(each * kept) for each in exchanges)
        opening = min(opening, step.prompt_tokens)
    else:
        tokens += growth
    if rule.window_pairs is not None and step.starts_turn:
        exchanges += (tokens - sum(exchanges),)
        if len(exchanges) > rule.window_pairs:
            tokens, exchanges, is_cut = tokens - exchanges[0], exchanges[1:], True
    if rule.step_tokens and opening + tokens > rule.step_tokens[1]:
        tokens, is_cut = max(0, rule.step_tokens[0] - opening), True
    return _State(opening, tokens, exchanges), is_cut
