-- One row per file that was skipped, gave no call or has a rejected record: path, first reason.
SELECT
    path,
    coalesce(skip_reason, 'line ' || (rejections ->> '$[0][0]') || ': ' || (rejections ->> '$[0][1]'), fault)
        AS reason
FROM results.files
WHERE is_present AND reason NOTNULL
ORDER BY fault IS NULL, skip_reason NOTNULL, path
