-- One row per model that caches: between which prompt sizes caching began.
WITH asked AS (
    SELECT
        model_name, prompt_tokens, documented_tokens,
        read_tokens + write_tokens > 0 AS is_cached
    FROM $selected
    WHERE does_cache AND NOT is_sum AND cache_read_tokens NOTNULL AND (
        read_tokens + write_tokens > 0
        -- An uncached prompt says something about the minimum only if caching was on.
        OR is_explicit AND asks_for_caching(0, caching, prompt_tokens, minimum_tokens) IS NOT FALSE
        -- An automatic cache reports no writes, so a large first call says nothing.
        OR NOT is_explicit AND prompt_tokens < documented_tokens
    )
)
SELECT
    model_name AS model,
    max(prompt_tokens) FILTER (NOT is_cached) AS largest_uncached,
    min(prompt_tokens) FILTER (is_cached) AS smallest_cached,
    any_value(documented_tokens) AS documented
FROM asked
GROUP BY model_name
ORDER BY model_name NULLS FIRST
