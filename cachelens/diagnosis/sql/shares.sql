-- One row per call of an endpoint. The columns are those of endpoints.grouping.Share.
CREATE OR REPLACE TABLE diagnosis.shares (
    key UBIGINT,
    endpoint VARCHAR,
    common_tokens INTEGER,
    is_measured BOOLEAN,
    place VARCHAR,
    form VARCHAR,
    ttl_seconds INTEGER,
    flaws VARCHAR[],
    tool_names JSON,
    opening_hashes UBIGINT[],
    is_misplaced_by_usage BOOLEAN,
    gap_seconds DOUBLE,
    previous_key UBIGINT
)
