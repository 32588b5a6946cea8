-- One row per call whose predecessor was inferred.
CREATE OR REPLACE TABLE diagnosis.links (key UBIGINT, previous_key UBIGINT, first_key UBIGINT)
