-- One row per source that holds conversations of the user's own application: their usual sizes.
SELECT
    source,
    median(minimum_tokens)::BIGINT AS minimum_tokens,
    coalesce(median(prompt_tokens) FILTER (previous_key IS NULL), 0)::BIGINT AS opening_tokens,
    coalesce(
        median(prompt_tokens - previous_prompt_tokens) FILTER (prompt_tokens > previous_prompt_tokens AND NOT is_cut),
        0
    )::BIGINT AS growth_tokens
FROM replay.steps
WHERE source NOT IN (SELECT unnest($agents::VARCHAR[]))
GROUP BY source
HAVING count(previous_key) > 0
ORDER BY source
