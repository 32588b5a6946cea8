-- One row per stored call. Ranks have moved if files came or went. The grouping shows DuckDB that
-- the join adds no row, so that it skips the join for a query that needs no rank.
SELECT shelved.* REPLACE (files.file_rank AS file_rank)
FROM ({shelved}) AS shelved
LEFT JOIN (SELECT file_id, min(file_rank) AS file_rank FROM ledger.files GROUP BY file_id) AS files
    ON files.file_id = shelved.file_id
