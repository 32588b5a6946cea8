-- A compaction call is logged in a file of its own, and continues the thread that it sums up.
UPDATE calls SET previous_key = found.previous_key
FROM (
    SELECT later.key, earlier.key AS previous_key
    FROM (SELECT key, continues_thread, started_at FROM calls WHERE continues_thread NOTNULL) AS later
    ASOF JOIN (
        SELECT thread, started_at, max(key) AS key FROM calls
        WHERE kind = 'call' AND thread IN (SELECT continues_thread FROM calls)
        GROUP BY thread, started_at
    ) AS earlier ON earlier.thread = later.continues_thread AND later.started_at > earlier.started_at
) AS found
WHERE found.key = calls.key;

-- A call that writes nothing shows no tier, and keeps that of the thread's latest write.
UPDATE calls SET ttl_seconds = carried.ttl_seconds
FROM (
    SELECT
        key,
        last_value(
            CASE
                WHEN write_tokens = 0 THEN NULL
                WHEN long_write_tokens = write_tokens THEN long_ttl_seconds
                ELSE 300
            END IGNORE NULLS
        ) OVER (PARTITION BY thread ORDER BY started_at, file_rank, line ROWS UNBOUNDED PRECEDING)
            AS ttl_seconds
    FROM calls
    WHERE thread IN (SELECT thread FROM calls WHERE long_write_tokens > 0 AND ttl_seconds IS NULL)
) AS carried
WHERE carried.key = calls.key AND calls.ttl_seconds IS NULL AND carried.ttl_seconds > 300;
