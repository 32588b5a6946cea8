-- The number of calls in an earlier export that this one lacks.
SELECT count(*) FROM read_parquet($file, hive_partitioning = false)
ANTI JOIN views.exported USING (key)
WHERE vantage NOTNULL AND kind != 'pass'
