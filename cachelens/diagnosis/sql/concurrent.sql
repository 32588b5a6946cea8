-- One row per call that paid for a prefix which an unanswered call was already caching.
WITH forms AS (
    SELECT key, unnest(from_json(
        fingerprints, '[{"form": "VARCHAR", "breakpoints": [["VARCHAR"]], "system_end": ["VARCHAR"]}]'
    )) AS logged
    FROM ledger.requests WHERE has_messages
),
-- A point is [place, prefix, share], as in fingerprints.Breakpoint.
points AS (
    SELECT
        key,
        logged.form AS form,
        unnest(if(len(logged.breakpoints) > 0, logged.breakpoints, [logged.system_end])) AS point,
        logged.breakpoints[-1][1] AS last_place
    FROM forms
),
cold AS (
    SELECT
        key, form, model_name, deployment, started_at, answered_at, read_tokens, prompt_tokens,
        point[2]::UBIGINT AS prefix,
        -- Usage gives the size at the last breakpoint. Elsewhere it is estimated from characters.
        coalesce(is_explicit AND point[1] = last_place, false) AS is_exact,
        if(is_explicit, read_tokens + write_tokens, prompt_tokens) AS cached_tokens,
        if(is_exact, cached_tokens, least(cached_tokens, prompt_tokens * point[3]::DOUBLE))::INTEGER
            AS prefix_tokens
    FROM points JOIN pricing.calls USING (key) JOIN diagnosis.models ON model_key = cache_kind(model_name, cache_style)
    WHERE does_cache AND cache_read_tokens NOTNULL AND prefix != 0 AND started_at NOTNULL
        AND prefix_tokens >= coalesce(minimum_tokens, 0)
        -- An estimate may overshoot a prefix that was read in full.
        AND read_tokens < prefix_tokens * if(is_exact, 1, 0.5)
),
raced AS (
    SELECT
        *,
        arg_max((key, started_at, answered_at), answered_at) OVER (
            PARTITION BY prefix, form, model_name, deployment ORDER BY started_at, key
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS writer
    FROM cold
)
SELECT
    key,
    writer[1] AS previous_key,
    prefix_tokens - read_tokens AS rebilled_tokens,
    is_exact,
    started_at - writer[2] AS lead_seconds
FROM raced
WHERE writer[3] > started_at AND rebilled_tokens >= $min_tokens
    AND rebilled_tokens > $min_share * prefix_tokens
QUALIFY row_number() OVER (PARTITION BY key ORDER BY rebilled_tokens DESC, form) = 1
