-- One row per model. The columns are those of models.ModelCache.
CREATE OR REPLACE TABLE diagnosis.models (
    model_key VARCHAR, does_cache BOOLEAN, is_explicit BOOLEAN, minimum_tokens INTEGER
)
