-- One row per source, person, export and day, at any time, as silence._Day.
WITH exports AS (SELECT file_id FROM results.files WHERE format = 'cachelens-export'),
days AS (
    SELECT
        source, if(source IN (SELECT unnest($local_agents::VARCHAR[])), "user", NULL) AS person,
        if(file_id IN (FROM exports), file_id, NULL) AS export_id,
        day, coalesce(usd_sum(cost_usd), 0) AS cost_usd
    FROM $chosen WHERE day NOTNULL GROUP BY ALL
)
SELECT
    source, person, path AS export, complete_until, day, cost_usd,
    (SELECT max(day) FROM results.calls) AS anyones_last_day
FROM days LEFT JOIN results.files ON file_id = export_id
