-- One row per target, set of terms and tier of prompt size, as in pricing/sql/rates.sql.
CREATE OR REPLACE TABLE replay.rates (
    target VARCHAR,  -- the model that a policy names, or '' for each call's own
    terms_key UBIGINT,
    above_tokens BIGINT,
    up_to_tokens BIGINT,
    cache_style VARCHAR,
    documented_tokens INTEGER,
    input_rate DOUBLE,
    read_rate DOUBLE,
    write_rate DOUBLE,
    long_write_rate DOUBLE,
    output_rate DOUBLE
)
