-- One row per model among some priced calls.
SELECT
    cache_kind(model_name, cache_style) AS model_key,
    any_value(cache_style) AS cache_style,
    any_value(documented_tokens) AS documented_tokens,
    max(write_tokens) > 0 AS has_written,
    min(prompt_tokens) FILTER (read_tokens + write_tokens > 0) AS smallest_cached_tokens
FROM ({calls})
GROUP BY model_key
