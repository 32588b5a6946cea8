-- Takes one row per row of a file without a header, as a format's query makes it of `cells`.
CREATE TEMP TABLE rows AS
WITH cells AS (
    SELECT * EXCLUDE (ordinality), ordinality + $lines_before AS line
    FROM read_csv(
        $file, columns = $columns, delim = $delimiter, quote = '"', escape = '"', header = false,
        auto_detect = false, strict_mode = true, compression = 'none', hive_partitioning = false
    ) WITH ORDINALITY
)
FROM ($query)
