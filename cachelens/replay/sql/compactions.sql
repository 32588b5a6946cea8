-- One row per logged compaction that replaced a history with its summary. See aftermath.Compaction.
CREATE OR REPLACE TABLE replay.compactions (
    bundle UBIGINT, source VARCHAR, thread VARCHAR, key UBIGINT,
    carried_tokens BIGINT, kept_share DOUBLE, reread_tokens DOUBLE, seconds DOUBLE
)
