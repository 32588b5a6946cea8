-- One row: what became of the records in the files on disk.
WITH on_disk AS (
    SELECT
        count(format) AS files,
        count(skip_reason) AS skipped_files,
        coalesce(sum(records) FILTER (format NOTNULL), 0) AS records,
        coalesce(sum(repeats) FILTER (format NOTNULL), 0) AS repeats,
        coalesce(sum(rejected) FILTER (format NOTNULL), 0) AS rejected,
        coalesce(sum(unbilled) FILTER (format NOTNULL), 0) AS unbilled
    FROM results.files WHERE is_present
),
billed AS (
    SELECT
        count(*) FILTER (is_present) AS stored,
        coalesce(sum(present_sightings), 0) AS sightings
    FROM results.calls WHERE kind != 'pass'
),
gone AS (
    SELECT
        count(*) AS gone_requests,
        coalesce(usd_sum(cost_usd), 0) AS gone_usd,
        count(DISTINCT file_id) AS gone_files
    FROM $selected WHERE kind != 'pass' AND NOT is_present
)
SELECT
    files, skipped_files, records,
    repeats + sightings - stored AS duplicates,
    rejected, stored, unbilled,
    records - repeats - sightings - rejected - unbilled AS ignored,
    gone_files, gone_requests, gone_usd,
    (
        SELECT coalesce(json_group_object(format, files), '{}')
        FROM (
            SELECT format, count(*) AS files FROM results.files
            WHERE is_present AND format NOTNULL GROUP BY format
        )
    ) AS formats,
    (
        SELECT coalesce(list(each ORDER BY files DESC, name), [])
        FROM (
            SELECT name, count(*) AS files, min(path) AS first_file
            FROM results.files, listed_names(unknown_counts) AS names (name)
            GROUP BY name
        ) AS each
    ) AS unknown_counts
FROM on_disk, billed, gone
