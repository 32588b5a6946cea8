-- One row per two seeds that a call, a predecessor or a thread have in common.
WITH named AS MATERIALIZED (SELECT seed, previous_key FROM ledger.members WHERE previous_key NOTNULL),
marks AS NOT MATERIALIZED (
    SELECT seed, key AS mark FROM ledger.members
    WHERE key IN (FROM ledger.repeated UNION ALL SELECT unnest(list(previous_key)) FROM named)
    UNION ALL
    FROM named
    UNION ALL
    SELECT seed, unnest([thread_mark, continued_mark]) FROM ledger.seeds
),
shared AS (SELECT mark, min(seed) AS lowest FROM marks GROUP BY mark HAVING lowest != max(seed))
SELECT DISTINCT seed, lowest FROM marks JOIN shared USING (mark) WHERE seed != lowest
