-- One row per set of terms and tier of prompt size. Rates are dollars per token; null is unpriced.
CREATE OR REPLACE TABLE pricing.rates (
    terms_key UBIGINT,
    above_tokens BIGINT,
    up_to_tokens BIGINT,
    model_name VARCHAR,
    route VARCHAR,
    cache_style VARCHAR,
    documented_tokens INTEGER,  -- the smallest prompt that the model caches
    long_ttl_seconds INTEGER,
    hides_writes BOOLEAN,  -- an agent's log of this route may count them as input
    has_own_price BOOLEAN,
    discount DOUBLE,
    input_rate DOUBLE,
    read_rate DOUBLE,
    write_rate DOUBLE,
    long_write_rate DOUBLE,
    output_rate DOUBLE,
    search_rate DOUBLE,
    -- What such a token costs above one of text.
    audio_input_premium DOUBLE,
    audio_read_premium DOUBLE,
    audio_output_premium DOUBLE,
    image_output_premium DOUBLE
)
