-- One row per policy. The columns are those of policy.Policy.
CREATE OR REPLACE TABLE replay.policies (
    policy_id INTEGER,
    caching BOOLEAN,
    ttl_seconds INTEGER,
    keepalive_seconds BIGINT,
    model VARCHAR,
    history_id INTEGER,
    without_cause VARCHAR,
    caches_whole_prompt BOOLEAN
)
