-- One row per bundle that was diagnosed on another view of one of its models.
SELECT DISTINCT bundle
FROM (
    SELECT DISTINCT bundle, cache_kind(model_name, cache_style) AS model_key, does_cache, is_explicit, minimum_tokens
    FROM store.calls
) AS held
JOIN diagnosis.models USING (model_key)
WHERE (held.does_cache, held.is_explicit, held.minimum_tokens)
    IS DISTINCT FROM (models.does_cache, models.is_explicit, models.minimum_tokens)
