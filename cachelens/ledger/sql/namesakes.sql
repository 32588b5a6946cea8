-- One row per sighting whose key, or whose predecessor's, also names another call.
CREATE OR REPLACE TABLE ledger.namesakes (sighting_id UBIGINT, key UBIGINT, previous_key UBIGINT)
