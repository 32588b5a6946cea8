-- One row per set of paths under which values were found, the most common first.
SELECT
    count(*) AS files, fields ->> 'response' AS response, fields ->> 'request' AS request,
    fields ->> 'timestamp' AS timestamp, fields ->> 'session' AS session
FROM results.files WHERE is_present AND fields NOTNULL
GROUP BY ALL
ORDER BY files DESC, response, request, timestamp, session
