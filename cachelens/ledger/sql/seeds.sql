-- One row per seed, file and what may tie it to other seeds, with a digest of all that is known.
CREATE OR REPLACE TABLE ledger.seeds AS
WITH places AS (
    SELECT
        file_id,
        hash(parse_dirpath(path)) AS folder,
        -- What its rank follows from. The rank itself moves with every new file.
        hash(path, if(is_present, 0, modified_ns)) AS place
    FROM ledger.files
),
known AS (
    -- A call with no date, and the ratio of a service tier, are priced as of today.
    SELECT *, if(coalesce(started_at, 0) < 86400 OR service_tier NOTNULL, $today, '') AS priced_on
    FROM ledger.members JOIN places USING (file_id)
)
SELECT
    seed, file_id, folder,
    if(thread IS NULL, NULL, hash(thread)) AS thread_mark,
    if(continues_thread IS NULL, NULL, hash(continues_thread)) AS continued_mark,
    bool_or(contains(fingerprints, '"offers"')) AS has_messages,
    min(started_at) AS started_at, min(line) AS first_line, max(line) AS last_line,
    count(*) AS sightings,
    sum(hash(*COLUMNS(* EXCLUDE (file_rank)))) AS digests
FROM known
GROUP BY ALL
