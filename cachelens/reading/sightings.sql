-- Writes one sighting per row that has a template.
COPY (
    SELECT * EXCLUDE (context)
    FROM (
        FROM (FROM rows WHERE request_id NOTNULL)
        POSITIONAL JOIN (SELECT unnest(from_json($keys, '["UBIGINT"]')) AS key)
    )
    JOIN read_ndjson($templates, columns = $columns, hive_partitioning = false) USING (context)
) TO $target (FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 500, WRITE_BLOOM_FILTER false)
