-- One row per call, with a key for everything but its size that its price depends on.
CREATE OR REPLACE VIEW with_terms AS
SELECT
    * REPLACE (coalesce(model, getvariable('default_model')::VARCHAR) AS model),
    -- Prices change by UTC day; DeepSeek's also within the day.
    if(contains(model, 'deepseek'), 1800, 86400) AS price_step_seconds,
    floor(started_at / price_step_seconds) * price_step_seconds AS priced_at,
    hash(concat_ws('|', model, '', provider, '', priced_at::BIGINT, '', speed, '', service_tier, '',
        region, '', refusal)) AS terms_key
FROM merged;

-- One row per set of terms and tier of prompt size. Rates are dollars per token; null is unpriced.
CREATE OR REPLACE TABLE rates (
    terms_key UBIGINT,
    above_tokens BIGINT,
    up_to_tokens BIGINT,
    model_name VARCHAR,
    route VARCHAR,
    cache_style VARCHAR,
    minimum_tokens INTEGER,
    long_ttl_seconds INTEGER,
    discount DOUBLE,
    input_rate DOUBLE,
    read_rate DOUBLE,
    write_rate DOUBLE,
    long_write_rate DOUBLE,
    output_rate DOUBLE,
    search_rate DOUBLE
);

CREATE OR REPLACE TABLE terms AS
SELECT DISTINCT terms_key, model, provider, priced_at, speed, service_tier, region, refusal
FROM with_terms;
