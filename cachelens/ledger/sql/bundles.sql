-- One row per seed and file. The conversations that began in one hour and folder are a bundle. Its
-- name is that hour and the digest of its sightings, so that a range of names is a stretch of time.
CREATE OR REPLACE TABLE ledger.bundles AS
WITH tied AS NOT MATERIALIZED (
    SELECT * REPLACE (coalesce(conversation, seed) AS conversation)
    FROM ledger.seeds LEFT JOIN ledger.conversations USING (seed)
),
begun AS MATERIALIZED (
    SELECT
        conversation, min(folder) AS first_folder, sum(digests) AS digests,
        least(greatest(floor(min(started_at) / 3600), 0), (1 << 20) - 1)::UBIGINT AS first_hour
    FROM tied GROUP BY conversation
),
named AS (
    SELECT first_hour, first_folder, (first_hour << 44) + (hash(sum(digests)) >> 20) AS bundle
    FROM begun GROUP BY first_hour, first_folder
)
SELECT
    bundle, seed, file_id,
    min(first_line) AS first_line, max(last_line) AS last_line, sum(sightings)::BIGINT AS sightings
FROM tied JOIN begun USING (conversation) JOIN named USING (first_hour, first_folder)
GROUP BY ALL
