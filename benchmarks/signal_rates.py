"""How often a call misses with a signal and without, among those that no firmer rule explains.

Usage: python -m benchmarks.signal_rates LOGS
"""

import sys

import cachelens
from cachelens.conversation.diagnosis.causes.history import LEAST_SHRINK_TOKENS

SHRANK = f"shrunk_tokens >= {LEAST_SHRINK_TOKENS}"
AFTER_REASONING = "starts_turn AND has_turn_reasoned"
SIGNALS = {
    "A new turn after one with reasoning": AFTER_REASONING,
    "The prompt shrank": f"{SHRANK} AND (is_explicit OR NOT ({AFTER_REASONING}))",
    "A new turn": "starts_turn",
    "At most 3 s after the last call": "gap_seconds <= 3",
}
RATES = """
    WITH calls AS (
        SELECT *, previous_prompt_tokens - prompt_tokens AS shrunk_tokens,
            last_value(if(thinking_tokens > 0, false, nullif(starts_turn, false)) IGNORE NULLS)
            OVER (
                PARTITION BY thread ORDER BY started_at, file_rank, line
                ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) IS FALSE AS has_turn_reasoned
        FROM results.calls
    )
    SELECT source, ({signal}) IS TRUE AS has_signal, count(cause), count(*) FROM calls
    WHERE predecessor_key NOTNULL AND is_request AND (
        cause = 'unexplained' OR cause = 'history_edit' AND confidence = 'likely' AND root NOTNULL
        OR cause IS NULL
            AND coalesce(gap_seconds, 0) <= coalesce(cache_ttl_seconds, short_ttl_seconds())
    )
    GROUP BY ALL
"""


def main(logs: str) -> None:
    print("| Signal | Source | Misses with it | Without |\n|---|---|---|---|")
    with cachelens.load(logs, db=":memory:") as loaded:
        for name, signal in SIGNALS.items():
            rows = loaded._calls.db.tuples(RATES.format(signal=signal))
            rates = {(source, has): f"{misses} of {calls:,}" for source, has, misses, calls in rows}
            for source in sorted(source for source, has in rates if has):
                print(
                    f"| {name} | {source} | {rates[source, True]} | {rates.get((source, False))} |"
                )


if __name__ == "__main__":
    main(sys.argv[1])
