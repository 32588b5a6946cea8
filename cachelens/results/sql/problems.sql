-- One row per file that was skipped or has a rejected record: path, first reason.
SELECT path, coalesce(skip_reason, 'line ' || (rejections ->> '$[0][0]') || ': ' || (rejections ->> '$[0][1]'))
FROM results.files
WHERE is_present AND (skip_reason NOTNULL OR rejected > 0)
ORDER BY skip_reason NOTNULL, path
