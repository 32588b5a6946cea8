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

import cachelens
from cachelens.conversation.replay.history import Step
from cachelens.conversation.replay.policy import IN_FORCE, Policy
from cachelens.pricing.apply import TERMS_COLUMNS, KeyedTerms
from cachelens.replay.aftermath import (
    REREADING_CALLS,
    Aftermath,
    Assumptions,
    Compaction,
    Outlook,
    logged_compactions,
    measured,
)
from cachelens.replay.engine import Trial, replay, threads
from cachelens.replay.replayer import load_steps
from cachelens.results.calls import Calls

LATER_CALLS = 60
_UNDO = """
    UPDATE replay.steps SET
        cached_tokens = cached_tokens + $prompt - prompt_tokens, prompt_tokens = $prompt,
        previous_cached_tokens = previous_cached_tokens + $previous - previous_prompt_tokens,
        previous_prompt_tokens = $previous,
        shared_tokens = if(is_compacted OR shared_tokens = 0, 0,
            least(shared_tokens + if(shared_tokens > $least, $previous - previous_prompt_tokens, 0),
                $previous)),
        fault = if(is_compacted, NULL, fault), is_compacted = false, is_summarized = false
    WHERE key = $key
"""


def around(thread: list[Step], key: int) -> tuple[list[Step], list[Step]]:
    """The calls since the compaction before, and those up to the next."""
    at = next(n for n, step in enumerate(thread) if step.key == key)
    edges = [n for n, step in enumerate(thread) if step.is_summarized]
    start = max((n for n in edges if n < at), default=0)
    end = min((n for n in edges if n > at), default=len(thread))
    return thread[start:at], thread[at : min(end, at + LATER_CALLS)]


def costs_usd(calls: Calls, compaction: Compaction, aftermath: Aftermath) -> dict[str, float]:
    db = calls.db
    load_steps(calls, calls.bundles.keys())
    db.run("DELETE FROM replay.steps WHERE thread != $thread", thread=compaction.thread)
    (thread,) = threads(db, takes_all=True)
    before, after = around(thread, compaction.key)
    query = f"SELECT DISTINCT {TERMS_COLUMNS} FROM results.calls WHERE thread = $thread"
    terms = db.rows(KeyedTerms, query, thread=compaction.thread)

    def billed(policy: Policy, assumed: Assumptions) -> float:
        replay(db, calls.book, terms, [Trial(policy, after[0].workload, assumed)], True)
        return db.tuples(
            "SELECT sum(input_usd - summaries_usd) FROM replay.bills WHERE key IN $keys",
            keys=[step.key for step in after],
        )[0][0]

    found = {"logged": billed(IN_FORCE, Assumptions())}
    kept = [step.key for step in (thread[0], *before, *after)]
    db.run("DELETE FROM replay.steps WHERE key NOT IN $keys", keys=kept)
    growth = fmean(
        max(0, step.prompt_tokens - (step.previous_prompt_tokens or step.prompt_tokens))
        for step in before[-REREADING_CALLS:]
    )
    prompt = trigger = max(step.prompt_tokens for step in before)
    least = min(step.prompt_tokens for step in thread)
    for step in after:
        previous, prompt = prompt, prompt + max(1, round(growth))
        db.run(_UNDO, key=step.key, prompt=prompt, previous=previous, least=least)
    compacting = Policy("compact", compact_tokens=trigger)
    found["uncompacted"] = billed(IN_FORCE, Assumptions())
    found["summary alone"] = billed(compacting, Assumptions())
    return found | {each: billed(compacting, aftermath.assumed(each)) for each in get_args(Outlook)}


def main(logs: str) -> None:
    calls = cachelens.load(logs, db=":memory:")._calls
    found = logged_compactions(calls)
    print("All sources together:", measured(found, Aftermath()))
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for compaction in found:
        others = [each for each in found if each.thread != compaction.thread]
        alike = [each for each in others if each.source == compaction.source] or others
        costs = costs_usd(calls, compaction, measured(alike, measured(others, Aftermath())))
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
