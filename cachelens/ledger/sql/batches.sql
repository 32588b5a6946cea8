-- One row per seed. The conversations that began in one hour and folder are a batch, which is
-- named by the digest of its sightings.
CREATE OR REPLACE TABLE ledger.batches AS
WITH seeds AS (
    SELECT seed, min(started_at) AS started_at, min(folder) AS folder, sum(digest) AS digests
    FROM ledger.members GROUP BY seed
),
placed AS (
    SELECT
        seed, digests,
        floor(min(started_at) OVER together / 3600) AS first_hour,
        min(folder) OVER together AS first_folder
    FROM seeds LEFT JOIN ledger.conversations USING (seed)
    WINDOW together AS (PARTITION BY coalesce(conversation, seed))
)
SELECT seed, hash(sum(digests) OVER (PARTITION BY first_hour, first_folder)) AS batch FROM placed
