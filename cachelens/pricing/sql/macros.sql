-- What tokens cost to write to the cache. `long_tokens` of them go to the longer, dearer tier.
CREATE MACRO write_cost(tokens, long_tokens, rate, long_rate) AS
    tokens * rate + long_tokens * (long_rate - rate);

-- A write that shows no tier is on the short one.
CREATE MACRO written_ttl(is_long, long_ttl_seconds) AS if(is_long, long_ttl_seconds, short_ttl_seconds());
