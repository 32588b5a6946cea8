-- One row per miss. The columns are those of verdicts.Verdict.
CREATE OR REPLACE TABLE diagnosis.verdicts (
    key UBIGINT,
    previous_key UBIGINT,
    rebilled_tokens INTEGER,
    cause VARCHAR,
    confidence VARCHAR,
    evidence VARCHAR,
    root VARCHAR,
    rivals JSON,
    spots JSON,
    stopped_at VARCHAR,
    parts JSON
)
