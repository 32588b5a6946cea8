-- One row per call, with a key for everything but its size that its price depends on.
CREATE OR REPLACE VIEW pricing.with_terms AS
SELECT
    *,
    -- Prices change by UTC day; DeepSeek's also within the day.
    if(contains(model, 'deepseek'), 1800, 86400) AS price_step_seconds,
    floor(started_at / price_step_seconds) * price_step_seconds AS priced_at,
    hash(model, provider, priced_at, speed, service_tier, region, refusal) AS terms_key
FROM (
    SELECT calls.* REPLACE (coalesce(model, default_model) AS model)
    FROM ledger.calls LEFT JOIN pricing.default_models USING (file_id)
)
