-- One row per agent with sums from its metrics that stand for calls which no log holds.
SELECT source, count(DISTINCT key) FROM ledger.members WHERE is_metric(kind, vantage, answered_at)
GROUP BY source ORDER BY source
