-- One row per policy. The columns are those of policy.Policy.
CREATE OR REPLACE TABLE policies (
    policy_id INTEGER,
    caching BOOLEAN,
    ttl_seconds INTEGER,
    keepalive_seconds BIGINT,
    model VARCHAR,
    history_id INTEGER,
    without_cause VARCHAR,
    caches_whole_prompt BOOLEAN
);

-- One row per rule and call that it changes. The columns are those of history.Rewritten.
CREATE OR REPLACE TABLE rewritten (
    history_id INTEGER,
    key UBIGINT,
    prompt_tokens BIGINT,
    previous_prompt_tokens BIGINT,
    kept_tokens BIGINT,
    summary_tokens BIGINT
);

-- The rates of each call under its own model (''), and under those that policies name.
CREATE OR REPLACE TABLE replay_rates AS SELECT '' AS target, * FROM rates;
