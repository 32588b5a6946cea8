-- One row per cut, prune or compaction that was a miss and made the prompt smaller.
WITH counted AS (
    SELECT
        *,
        count(*) OVER (
            PARTITION BY thread ORDER BY started_at, file_rank, line, key
            ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
        ) AS calls_after
    FROM (
        SELECT
            key, request_id, session_id, thread, started_at, $is_selected AS is_selected, file_rank, line, cause, read_rate,
            rebilled_tokens, rebilled_usd, rebilled_equivalents,
            -- The new message is not known apart, so this is a lower bound.
            previous_prompt_tokens + coalesce(previous_output_tokens, 0) - prompt_tokens AS removed_tokens
        FROM $chosen
        WHERE is_request AND thread IN (
            SELECT few(thread) FROM $selected WHERE cause IN one_off_cut_causes()
        )
    )
)
SELECT
    public_id(request_id, key) AS request_id, session_id, cause,
    rebilled_tokens AS surviving_tokens, removed_tokens,
    rebilled_usd AS rewrite_usd,
    removed_tokens * read_rate AS saving_per_call_usd,
    ceil(round(
        coalesce(rebilled_usd / nullif(saving_per_call_usd, 0), rebilled_equivalents / (read_ratio() * removed_tokens)), 6
    ))::BIGINT AS break_even_calls,
    calls_after,
    calls_after >= break_even_calls AS has_paid,
    calls_after * saving_per_call_usd - rebilled_usd AS net_usd
FROM counted
WHERE cause IN one_off_cut_causes() AND removed_tokens > 0
    AND is_selected
ORDER BY net_usd, rebilled_tokens DESC, key
