-- One row per file version that the report covers, as it may be shown.
CREATE OR REPLACE TABLE results.files AS
SELECT
    file_id, file_rank, path, is_present, format, skip_reason, fault, records, repeats, unbilled, rejected,
    rejections, fields, unknown_counts, complete_until
FROM ledger.files
