"""Checks the replay of compaction on sessions that really compacted.

Each logged compaction is taken out: the thread goes on growing as it did just before. The replay
then compacts there, knowing only the compactions of other threads, and what it bills for the next
calls is set beside what they really cost. Summaries are left out, since logs seldom hold them.

Usage: python -m benchmarks.compaction_check LOGS
"""

import sys
from collections import Counter, defaultdict
from statistics import fmean
from typing import get_args

from msgspec import structs

import cachelens
from cachelens.conversation.replay.billing import Biller
from cachelens.conversation.replay.history import REREADING_CALLS, Assumptions, Rewriter, shape_of
from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.conversation.replay.steps import Step, Tariff
from cachelens.replay.aftermath import Aftermath, Outlook, logged_compactions, measured
from cachelens.replay.parcels import selected_histories
from cachelens.replay.tariffs import logged_tariffs

LATER_CALLS = 60


def around(thread: list[Step], key: int) -> tuple[list[Step], list[Step]]:
    """The calls since the compaction before, and those up to the next."""
    at = next(n for n, step in enumerate(thread) if step.key == key)
    edges = [n for n, step in enumerate(thread) if step.is_summarized]
    start = max((n for n in edges if n < at), default=0)
    end = min((n for n in edges if n > at), default=len(thread))
    return thread[start:at], thread[at : min(end, at + LATER_CALLS)]


def uncompacted(step: Step, prompt_tokens: int, previous_tokens: int, least_tokens: int) -> Step:
    """The step with a prompt of this size, in a thread that was not compacted."""
    longer_tokens = previous_tokens - step.previous_prompt_tokens
    shared_tokens = step.shared_tokens + longer_tokens * (step.shared_tokens > least_tokens)
    return structs.replace(
        step,
        prompt_tokens=prompt_tokens,
        cached_tokens=step.cached_tokens + prompt_tokens - step.prompt_tokens,
        previous_prompt_tokens=previous_tokens,
        previous_cached_tokens=step.previous_cached_tokens + longer_tokens,
        shared_tokens=0 if step.is_compacted else min(shared_tokens, previous_tokens),
        fault=None if step.is_compacted else step.fault,
        is_compacted=False,
        is_summarized=False,
    )


def costs_usd(
    thread: list[Step], key: int, tariffs: dict[int, Tariff], aftermath: Aftermath
) -> dict[str, float]:
    before, after = around(thread, key)

    def billed(steps: list[Step], policy: Policy, assumed: Assumptions) -> float:
        """What the prompts of the later calls cost, without replies and summaries."""
        rewritten = Rewriter(policy, assumed, shape_of(steps)).rewrite(steps, tariffs)
        prompts = {s.key: structs.replace(each, summary_tokens=0) for s, each in rewritten}
        keys = {step.key for step in after}
        return sum(
            Biller(policy, tariffs[step.tariff_id], tariffs[step.tariff_id]).bill(
                structs.replace(step, output_tokens=0), prompts.get(step.key)
            )[0]
            for step in steps
            if step.key in keys and step.tokens_usd is not None
        )

    growth = fmean(
        max(0, step.prompt_tokens - (step.previous_prompt_tokens or step.prompt_tokens))
        for step in before[-REREADING_CALLS:]
    )
    prompt = trigger = max(step.prompt_tokens for step in before)
    least = min(step.prompt_tokens for step in thread)
    grown = [*[thread[0]] * (thread[0] is not before[0]), *before]
    for step in after:
        previous, prompt = prompt, prompt + max(1, round(growth))
        grown.append(uncompacted(step, prompt, previous, least))
    compacting = Policy("compact", compact_tokens=trigger)
    return {
        "logged": billed(thread, IN_FORCE, Assumptions()),
        "uncompacted": billed(grown, IN_FORCE, Assumptions()),
        "summary alone": billed(grown, compacting, Assumptions()),
    } | {each: billed(grown, compacting, aftermath.assumed(each)) for each in get_args(Outlook)}


def main(logs: str) -> None:
    calls = cachelens.load(logs, db=":memory:")._calls
    found, (_, tariffs) = logged_compactions(calls), logged_tariffs(calls)
    threads = {step.key: steps for steps in selected_histories(calls) for step in steps}
    print("All sources together:", measured(found, Aftermath()))
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for compaction in found:
        others = [each for each in found if each.thread != compaction.thread]
        alike = [each for each in others if each.source == compaction.source] or others
        aftermath = measured(alike, measured(others, Aftermath()))
        costs = costs_usd(threads[compaction.key], compaction.key, tariffs, aftermath)
        print(f"{compaction.source:12}", *(f"{name} ${usd:.2f}" for name, usd in costs.items()))
        # A log that begins in mid-conversation hides how small its prompt can get.
        for group in ("all", *["with their start"] * (compaction.carried_tokens is not None)):
            totals[group].update(costs | {"compactions": 1})
    for group, sums in totals.items():
        print(f"\n{sums.pop('compactions')} compactions, {group}")
        for name, usd in sums.items():
            saving = sums["uncompacted"] - usd
            print(f"{name:14} ${usd:7.2f} {usd / sums['logged'] - 1:+7.1%}   saves ${saving:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
