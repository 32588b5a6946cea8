-- One row per logged compaction that replaced a history with its summary, and one with no key
-- for each bundle. See aftermath.Compaction.
WITH calls AS (
    SELECT
        bundle, source, thread, prompt_tokens, read_tokens, compaction_seconds, key,
        -- The size in Claude Code's telemetry may be that of the messages alone.
        if(auto_compacted_tokens = 0, 0, greatest(auto_compacted_tokens, previous_prompt_tokens)) AS tokens,
        auto_compacted_tokens NOTNULL AS is_stated,
        (auto_compacted_tokens > 0 AND cache_ttl_seconds >= $long_ttl_seconds AND gap_seconds >= $idle_seconds)
            IS TRUE AS is_idle,
        is_summarized(cause, prompt_tokens, previous_prompt_tokens, is_stated) AS is_summarized,
        if(cause = 'compaction', NULL, greatest(prompt_tokens - coalesce(previous_prompt_tokens, prompt_tokens), 0))
            AS growth,
        row_number() OVER in_order AS position,
        first(prompt_tokens) OVER in_order AS opening_tokens
    FROM $chosen
    WHERE kind = 'call' AND bundle IN (FROM listed($bundles))
        AND thread IN (
            SELECT few(thread) FROM $chosen
            WHERE cause = 'compaction' AND bundle IN (FROM listed($bundles))
        )
    WINDOW in_order AS (PARTITION BY thread ORDER BY started_at, file_rank, line, key)
)
SELECT
    bundle, source, thread, key, tokens, is_stated, is_idle,
    if(prompt_tokens > opening_tokens, prompt_tokens - opening_tokens, NULL) AS carried_tokens,
    least(read_tokens / greatest(least(opening_tokens, prompt_tokens), 1), 1) AS kept_share,
    -- How much more the calls after it grew than as many before it.
    if(
        count(growth) OVER later * 2 >= $calls AND count(growth) OVER earlier * 2 >= $calls,
        sum(growth) OVER later - count(growth) OVER later * avg(growth) OVER earlier,
        NULL
    ) AS reread_tokens,
    compaction_seconds AS seconds
FROM calls
WINDOW
    later AS (PARTITION BY thread ORDER BY position ROWS BETWEEN 1 FOLLOWING AND $calls FOLLOWING),
    earlier AS (PARTITION BY thread ORDER BY position ROWS BETWEEN $calls PRECEDING AND 1 PRECEDING)
QUALIFY is_summarized
UNION ALL BY NAME SELECT bundle FROM listed($bundles) AS given (bundle)
