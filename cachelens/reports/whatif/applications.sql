-- One row per source that holds conversations of the user's own application: their usual sizes.
SELECT
    source,
    median(coalesce(minimum_tokens, 0))::BIGINT AS minimum_tokens,
    coalesce(median(prompt_tokens) FILTER (previous_prompt_tokens IS NULL), 0)::BIGINT AS opening_tokens,
    coalesce(
        median(prompt_tokens - previous_prompt_tokens) FILTER (
            prompt_tokens > previous_prompt_tokens AND (cause IN drops_oldest_causes()) IS NOT TRUE
        ),
        0
    )::BIGINT AS growth_tokens
FROM $selected
WHERE source NOT IN (SELECT unnest($agents::VARCHAR[]))
GROUP BY source
HAVING count(previous_prompt_tokens) > 0
ORDER BY source
