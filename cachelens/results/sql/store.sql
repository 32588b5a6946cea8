-- The tables of a new store. `Calls.by_bundle` adds some more.

-- One row: updating.Overview.
CREATE TABLE store.overview AS SELECT NULL::UBIGINT AS scope_digest, []::VARCHAR[] AS ledger_warnings;

-- One row per billed call: all that reports know of it. Null means unknown or unpriced.
CREATE TABLE store.calls (
    key UBIGINT,
    bundle UBIGINT,               -- see ledger/bundles.py
    lane_id UBIGINT,             -- its workload, before any team is renamed

    -- Its best sighting. A bundle's calls at one time are in the order of `file_rank` and `line`.
    file_id UBIGINT, file_rank INTEGER, line BIGINT,
    is_present BOOLEAN,          -- in a file that is still on disk
    present_sightings INTEGER,
    request_file_ids UBIGINT[],  -- the files that hold its request

    -- As logged: see records.Call.
    source VARCHAR, kind VARCHAR, request_id VARCHAR, agent_id VARCHAR, started_at DOUBLE,
    model VARCHAR, provider VARCHAR, deployment VARCHAR, deployment_name VARCHAR,
    speed VARCHAR, service_tier VARCHAR,
    region VARCHAR, refusal VARCHAR, project VARCHAR, branch VARCHAR, client_version VARCHAR,
    policy VARCHAR, operation VARCHAR, "user" VARCHAR, team VARCHAR, api_key VARCHAR, labels JSON,
    team_id VARCHAR, user_id VARCHAR, api_key_id VARCHAR,
    input_tokens INTEGER, cache_read_tokens INTEGER, cache_write_tokens INTEGER,
    long_write_tokens INTEGER, output_tokens INTEGER, logged_cost_usd DOUBLE,
    estimated_tokens BIGINT, base_tokens INTEGER, caching BOOLEAN, turns INTEGER,
    starts_turn BOOLEAN, added_chars JSON, has_output_stub BOOLEAN, lacks_input_count BOOLEAN,
    thinking_tokens INTEGER, large_results JSON, compaction_seconds DOUBLE,
    auto_compacted_tokens INTEGER, launched_agents JSON,
    run_cost_usd DOUBLE,         -- what a headless client states for the whole session and model
    dated_at DOUBLE,             -- its start; for a coding agent its reply, as their other tools count
    day DATE,                    -- of that, in the report's time zone
    is_request BOOLEAN,          -- and not a further pass of one
    read_tokens INTEGER, write_tokens INTEGER, prompt_tokens INTEGER,  -- unknown counts as 0
    is_blind BOOLEAN,            -- its cache counts were cut from the log
    is_sum BOOLEAN,              -- of many calls, such as a batch

    -- Its model. The last three may be inferred: see conversation/models.py.
    model_name VARCHAR, route VARCHAR, cache_style VARCHAR, documented_tokens INTEGER,
    long_ttl_seconds INTEGER, does_cache BOOLEAN, is_explicit BOOLEAN, minimum_tokens INTEGER,

    -- Its price. Rates are dollars per token.
    terms_key UBIGINT, priced_at DOUBLE, input_rate DOUBLE, read_rate DOUBLE,
    input_usd DOUBLE, read_usd DOUBLE, write_usd DOUBLE, output_usd DOUBLE, search_usd DOUBLE,
    cost_usd DOUBLE,
    charged_usd DOUBLE,          -- the same, where that is the biller's word
    rate_ratio DOUBLE,           -- of what it then paid for tokens to the list's rates; else 1
    unpriced_id UBIGINT,         -- where that is null: the same for a request and its passes
    media_usd DOUBLE,            -- the part of that by which audio and images cost more than text
    miss_premium_rate DOUBLE,    -- what a token that was not read cost above one that was
    input_equivalents DOUBLE,    -- a cost in uncached tokens, for logs that name no model

    -- Its place in a conversation.
    session_id VARCHAR, thread VARCHAR, ttl_seconds INTEGER, predecessor_key UBIGINT,
    previous_prompt_tokens INTEGER, previous_read_tokens INTEGER, previous_write_tokens INTEGER,
    previous_output_tokens INTEGER, gap_seconds DOUBLE,
    cache_ttl_seconds INTEGER,   -- of what the predecessor left
    shortfall_tokens INTEGER,    -- that it left, and this call did not read
    is_independent BOOLEAN,      -- it is in no session: no call under its `session_id` continues another
    has_cut_signal BOOLEAN,      -- the log says that old messages were dropped

    -- Its place among independent calls that share a prompt: see conversation/diagnosis/endpoints/.
    endpoint VARCHAR, common_tokens INTEGER, is_common_measured BOOLEAN, common_place VARCHAR,
    endpoint_gap_seconds DOUBLE, endpoint_ttl_seconds INTEGER,
    is_endpoint_warm BOOLEAN,    -- an earlier call had answered, inside the lifetime
    tool_names JSON, opening_hashes UBIGINT[],  -- by which it may be named
    flaws VARCHAR[],             -- the causes that keep it from reading, or would if it were warm

    -- Its miss. `rivals` are the other causes that fit.
    previous_key UBIGINT,        -- the predecessor, or the call that this one raced
    previous_request_id VARCHAR, -- of that, for a miss
    cause VARCHAR, is_expected BOOLEAN, confidence VARCHAR, evidence VARCHAR, root VARCHAR,
    rivals JSON, spots JSON, rebilled_tokens INTEGER, rebilled_usd DOUBLE, waste_usd DOUBLE,
    rebilled_equivalents DOUBLE,
    stopped_at VARCHAR,          -- where reading stopped, if it is unexplained
    parts JSON                   -- null if it has one; read it with `priced_parts`
);

-- One row per trial and slice in which it changes something. See conversation/replay/trials.py.
CREATE TABLE store.savings (
    bundle UBIGINT, trial_id UBIGINT, call_key UBIGINT, is_lone BOOLEAN, usd DOUBLE, compactions INTEGER
);

-- Says that `savings` has all that these trials save in one lane of a bundle.
CREATE TABLE store.replayed (bundle UBIGINT, lane_id UBIGINT, trial_ids UBIGINT[])
