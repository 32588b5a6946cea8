-- One row per UTC day of a model: the tokens of the calls whose prompt lies in a range of sizes.
SELECT
    make_timestamp((dated_at * 1e6)::BIGINT)::DATE AS day,
    [
        sum(input_tokens), sum(read_tokens), sum(write_tokens - coalesce(long_write_tokens, 0)),
        sum(coalesce(long_write_tokens, 0)), sum(coalesce(output_tokens, 0))
    ]
FROM $selected
WHERE model_name = $model AND NOT is_sum AND prompt_tokens > $above AND prompt_tokens <= $up_to
GROUP BY 1
