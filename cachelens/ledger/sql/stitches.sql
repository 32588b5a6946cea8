-- One row per call of a conversation that began in an earlier file.
CREATE OR REPLACE TABLE ledger.stitches (
    key UBIGINT, thread VARCHAR, session_id VARCHAR, previous_key UBIGINT, findings JSON
)
