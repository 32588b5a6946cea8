CREATE OR REPLACE MACRO from_local_time(seconds) AS
    epoch(make_timestamp((seconds * 1e6)::BIGINT)::TIMESTAMPTZ);

-- One row per path that the report covers.
CREATE OR REPLACE TABLE scope (path VARCHAR, is_on_disk BOOLEAN);

-- One row per call that another log holds under a different key.
CREATE OR REPLACE TABLE twins (key UBIGINT, twin_key UBIGINT);
