-- One row per call to replay: what the cache model takes as given, from logs or from a profile.
CREATE OR REPLACE TABLE replay.steps (
    key UBIGINT, previous_key UBIGINT, bundle UBIGINT, thread VARCHAR,
    started_at DOUBLE, file_rank INTEGER, line BIGINT,
    workload UBIGINT, is_request BOOLEAN, starts_turn BOOLEAN,
    is_in_conversation BOOLEAN,  -- and not a summary or another call beside it
    is_selected BOOLEAN,  -- else it only builds up its thread's history

    model_name VARCHAR, terms_key UBIGINT, has_rates BOOLEAN, cost_usd DOUBLE, rate_ratio DOUBLE,
    extra_usd DOUBLE,     -- for searches, audio and images
    does_cache BOOLEAN, is_explicit BOOLEAN, minimum_tokens INTEGER,

    base_tokens BIGINT, prompt_tokens BIGINT, output_tokens BIGINT, cached_tokens BIGINT,
    previous_prompt_tokens BIGINT, previous_output_tokens BIGINT, previous_cached_tokens BIGINT,
    is_on BOOLEAN, has_written BOOLEAN,
    long_share DOUBLE,    -- of its write that is on the longer tier

    ttl_seconds INTEGER, previous_ttl_seconds INTEGER, gap_seconds DOUBLE, has_expired BOOLEAN,
    idle_seconds DOUBLE, previous_idle_seconds DOUBLE,  -- until the first call that continues it

    is_compacted BOOLEAN, is_summarized BOOLEAN, is_cut BOOLEAN, large_results JSON,
    fault VARCHAR,        -- a cause that no lifetime or history rule prevents
    shared_tokens BIGINT, -- that other threads kept warm, or a change left intact
    raced_tokens BIGINT,

    common_tokens BIGINT, -- that an independent call shares with its endpoint
    is_flawed BOOLEAN     -- they vary, or the breakpoint lies after what does
)
