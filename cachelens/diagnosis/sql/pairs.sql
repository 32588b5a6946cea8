-- One row per model: how its cache works, by its documentation or else by what the logs show.
CREATE OR REPLACE TABLE model_caches AS
SELECT
    coalesce(model_name, '') AS model_key,
    any_value(cache_style) NOTNULL OR max(read_tokens + write_tokens) > 0 AS does_cache,
    coalesce(any_value(cache_style) = 'explicit', max(write_tokens) > 0) AS is_explicit,
    any_value(minimum_tokens) AS documented_tokens,
    min(prompt_tokens) FILTER (read_tokens + write_tokens > 0) AS smallest_cached_tokens,
    coalesce(documented_tokens, if(is_explicit, smallest_cached_tokens, NULL)) AS minimum_tokens
FROM calls
GROUP BY model_key;

-- One row per call that has a predecessor.
CREATE OR REPLACE TABLE pairs AS
SELECT
    call.key,
    previous.key AS previous_key,
    previous.prompt_tokens AS previous_prompt_tokens,
    previous.read_tokens AS previous_read_tokens,
    previous.write_tokens AS previous_write_tokens,
    previous.output_tokens AS previous_output_tokens,
    if(call.started_at < previous.started_at, 0, call.started_at - previous.started_at) AS gap_seconds,
    coalesce(previous.ttl_seconds, if(is_explicit, 300, NULL)) AS cache_ttl_seconds,
    CASE
        WHEN does_cache AND call.cache_read_tokens NOTNULL AND call.kind != 'pass'
            THEN greatest(0, least(previous.prompt_tokens, call.prompt_tokens) - call.read_tokens)
    END AS shortfall_tokens
FROM calls AS call
JOIN calls AS previous ON previous.key = call.previous_key AND previous.key != call.key
JOIN model_caches ON model_key = coalesce(call.model_name, '');

-- One row per miss. `rivals` are the other causes that fit.
CREATE OR REPLACE TABLE verdicts (
    key UBIGINT,
    previous_key UBIGINT,
    rebilled_tokens INTEGER,
    cause VARCHAR,
    confidence VARCHAR,
    evidence VARCHAR,
    root VARCHAR,
    rivals JSON,
    spots JSON
);

CREATE OR REPLACE VIEW sides AS
SELECT
    key, session_id, vantage, model_name, route, deployment, client_version, speed,
    prompt_tokens, input_tokens, read_tokens, write_tokens, caching, settings
FROM calls;
