-- One row per file for whose calls the user has named a model.
CREATE OR REPLACE TABLE pricing.default_models (file_id UBIGINT, default_model VARCHAR)
