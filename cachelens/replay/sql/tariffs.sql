-- One row per tariff in the bundles that hold a selected call, as steps.Tariff but for its rates.
SELECT DISTINCT
    hash(terms_key, does_cache, is_explicit, minimum_tokens), model_name,
    does_cache, is_explicit, coalesce(minimum_tokens, 0), has_options(is_explicit, long_ttl_seconds),
    (model, provider, priced_at, speed, service_tier, region, refusal)
FROM store.calls WHERE bundle IN (SELECT bundle FROM $selected)
