-- One row per selected call, with its block.
SELECT calls.*, timeline, block, block_hours.name AS block_name
FROM $selected AS calls
LEFT JOIN reports.block_hours ON timeline = {timeline} AND hour = floor(started_at / 3600) * 3600
