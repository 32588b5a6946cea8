-- One row per id on the server that has no call in the day's file: it is new, or was not billed.
WITH held AS (SELECT request_id, started_at FROM durable.sightings WHERE file_id = $file_id),
offered AS (
    FROM read_csv(
        $ids, columns = {id: 'VARCHAR', started_at: 'DOUBLE'}, header = false, auto_detect = false,
        delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false, hive_partitioning = false
    )
)
SELECT id FROM offered
-- In a partitioned table an id may return, at another time.
ANTI JOIN held ON trim(id) = request_id AND coalesce(abs(offered.started_at - held.started_at) < 0.002, true)
-- An id such as `None` is stored as none.
ANTI JOIN (FROM held WHERE request_id IS NULL) AS nameless
    ON length(id) < 5 AND round(offered.started_at, 3) = round(nameless.started_at, 3)
WHERE id NOTNULL
