-- One row per turn of a made-up conversation, for each length.
INSERT INTO replay.steps BY NAME
WITH turns AS (
    SELECT length, unnest(range(1, length + 1)) AS turn FROM (SELECT unnest($lengths::BIGINT[]) AS length)
)
SELECT
    (length * 1000000 + turn)::UBIGINT AS key,
    if(turn > 1, key - 1, NULL) AS previous_key,
    length::VARCHAR AS thread,
    0::UBIGINT AS workload, 0::UBIGINT AS terms_key,
    0.0 AS started_at, 0 AS file_rank, turn AS line,
    $system AS base_tokens,
    $system + (turn - 1) * $exchange + $current AS prompt_tokens,
    if(turn > 1, prompt_tokens - $exchange, NULL) AS previous_prompt_tokens,
    greatest($exchange - $current, 0) AS output_tokens,
    if(turn > 1, output_tokens, NULL) AS previous_output_tokens,
    if(turn > 1, $gap_seconds::DOUBLE, NULL) AS gap_seconds,
    gap_seconds AS previous_idle_seconds,
    if(turn < length, $gap_seconds::DOUBLE, 'infinity') AS idle_seconds,
    0.0 AS extra_usd, NULL::DOUBLE AS cost_usd,
    true AS is_selected, true AS is_request, true AS has_rates, true AS is_in_conversation, true AS starts_turn,
    false AS is_compacted, false AS is_summarized, false AS is_cut, NULL::VARCHAR AS fault,
    short_ttl_seconds() AS ttl_seconds, short_ttl_seconds() AS previous_ttl_seconds, 0.0 AS long_share,
    outlasts(gap_seconds, short_ttl_seconds()) IS TRUE AS has_expired,
    0 AS shared_tokens, 0 AS raced_tokens,
    $cache_style NOTNULL AS does_cache,
    $cache_style IS NOT DISTINCT FROM 'explicit' AS is_explicit,
    coalesce($minimum_tokens, 0) AS minimum_tokens,
    prompt_tokens AS cached_tokens,
    previous_prompt_tokens AS previous_cached_tokens,
    true AS is_on, true AS has_written
FROM turns
