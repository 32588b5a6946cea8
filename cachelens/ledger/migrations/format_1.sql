CREATE TABLE ledger_format (version INTEGER NOT NULL);
INSERT INTO ledger_format VALUES (1);

-- One row per version of a file. When a path gets new content, the old row stays as history.
CREATE TABLE files (
    file_id UBIGINT NOT NULL,
    path VARCHAR NOT NULL,
    is_current BOOLEAN NOT NULL,
    size_bytes BIGINT NOT NULL,
    modified_ns BIGINT NOT NULL,
    read_bytes BIGINT NOT NULL,
    edges_digest UBIGINT NOT NULL,  -- of the first and last bytes that were read
    format VARCHAR,                 -- null for a skipped file
    layout VARCHAR,
    reader_version BIGINT NOT NULL,
    registry_version BIGINT NOT NULL,  -- of all the formats that were tried
    skip_reason VARCHAR,
    records BIGINT NOT NULL,
    repeats BIGINT NOT NULL,
    unbilled BIGINT NOT NULL,
    rejected BIGINT NOT NULL,
    rejections JSON,                -- [[line, reason], ...]
    -- Base64; only the reader that wrote it understands it. Left to choose, DuckDB packs it slowly.
    checkpoint VARCHAR USING COMPRESSION zstd
);

-- One row per call and file that holds it. The columns are those of records.Call.
CREATE TABLE sightings (
    key UBIGINT NOT NULL,
    file_id UBIGINT NOT NULL,
    line BIGINT NOT NULL,
    source VARCHAR NOT NULL,
    vantage VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    is_copy BOOLEAN,
    request_id VARCHAR,
    session_id VARCHAR,
    agent_id VARCHAR,
    thread VARCHAR,
    previous_key UBIGINT,
    continues_thread VARCHAR,
    started_at DOUBLE,
    answered_at DOUBLE,
    is_local_time BOOLEAN,
    model VARCHAR,
    provider VARCHAR,
    deployment VARCHAR,
    speed VARCHAR,
    service_tier VARCHAR,
    region VARCHAR,
    refusal VARCHAR,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    long_write_tokens INTEGER,
    output_tokens INTEGER,
    web_searches INTEGER,
    logged_cost_usd DOUBLE,
    lacks_cache_counts BOOLEAN,
    estimated_tokens BIGINT,
    base_tokens INTEGER,
    caching BOOLEAN,
    ttl_seconds INTEGER,
    settings JSON,
    findings JSON,
    fingerprints JSON,
    turns INTEGER,
    starts_turn BOOLEAN,
    added_positions INTEGER,
    added_chars JSON,
    project VARCHAR,
    branch VARCHAR,
    client_version VARCHAR,
    policy VARCHAR,
    "user" VARCHAR,
    team VARCHAR,
    api_key VARCHAR,
    labels JSON
);

-- One row per distinct piece of a fingerprint's lists. See fingerprints.py.
CREATE TABLE pieces (hash UBIGINT NOT NULL, body VARCHAR NOT NULL);
