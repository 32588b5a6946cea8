-- One row per file that was just read. The columns are those of jobs.Outcome.
CREATE OR REPLACE TEMP TABLE outcomes (
    path VARCHAR,
    file_id UBIGINT,
    dropped_ids UBIGINT[],
    resumed_id UBIGINT,
    resumed_line BIGINT,
    open_lines BIGINT[]
)
