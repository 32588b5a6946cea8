-- One row per policy and workload that it is tried on. See policy.Policy.
CREATE OR REPLACE TABLE replay.policies (
    policy_id INTEGER,
    workload UBIGINT,
    caching BOOLEAN,
    ttl_seconds INTEGER,
    keepalive_seconds BIGINT,
    model VARCHAR,
    replaced_model VARCHAR,
    fixed_causes VARCHAR[],
    caches_whole_prompt BOOLEAN,
    mends_shared_prompt BOOLEAN,
    bills_every_call BOOLEAN,  -- else only those that it changes
    near_pause BOOLEAN,        -- see engine.Trial
    watched_tokens BIGINT,     -- a thread that stays at or below this keeps its history,
    has_limits BOOLEAN         -- unless it has a result to limit
)
