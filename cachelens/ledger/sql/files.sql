-- One row per file version under those paths, unless its calls have moved to another of them.
-- Files still on disk rank first, and of two exports the later.
CREATE OR REPLACE TABLE ledger.files AS
SELECT
    file_id, path, size_bytes, modified_ns, format, skip_reason, fault,
    records, repeats, unbilled, rejected, rejections, fields, unknown_counts, complete_until,
    is_current AND is_on_disk AS is_present,
    row_number() OVER (ORDER BY NOT is_present, complete_until DESC NULLS FIRST, path, modified_ns DESC)::INTEGER
        AS file_rank
FROM stored_rows('files') JOIN ledger.paths USING (path)
WHERE is_present
    OR NOT is_present AND $has_history AND (moved_to IS NULL OR moved_to NOT IN (SELECT path FROM ledger.paths))
