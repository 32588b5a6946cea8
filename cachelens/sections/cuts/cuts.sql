-- One row per kind of cut: what its rewrites cost, spread over the threads in which they happen.
WITH cuts AS (
    SELECT thread, cause, rebilled_tokens, rebilled_usd, rebilled_equivalents
    FROM $selected WHERE cause IN shortens_history_causes()
),
thread_sizes AS (
    SELECT thread, count(*) AS requests FROM $selected
    WHERE is_request AND thread IN (SELECT few(thread) FROM cuts) GROUP BY thread
),
by_thread AS (
    SELECT
        cause, thread, count(*) AS cuts, sum(rebilled_tokens) AS tokens,
        usd_sum(rebilled_usd) AS usd, steady_sum(rebilled_equivalents) AS equivalents
    FROM cuts GROUP BY cause, thread
)
SELECT
    cause,
    sum(by_thread.cuts) AS cuts,
    sum(tokens) / sum(by_thread.cuts) AS mean_rebilled_tokens,
    usd_sum(usd) AS rebilled_usd,
    steady_sum(equivalents) AS rebilled_equivalents,
    sum(requests) / sum(by_thread.cuts) AS calls_per_cut,
    usd_sum(usd) / sum(requests) AS usd_per_call,
    steady_sum(equivalents) / sum(requests) AS equivalents_per_call
FROM by_thread JOIN thread_sizes USING (thread)
GROUP BY cause
ORDER BY rebilled_usd DESC, rebilled_equivalents DESC, cause
