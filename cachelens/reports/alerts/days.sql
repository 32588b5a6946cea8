-- One row per day of all calls, of each team and of each project. Names ignore case, as --team does.
WITH summed AS (
    SELECT
        day, team, project,
        sum(picodollars(cost_usd)) AS picos,
        sum(read_tokens) AS reads,
        -- A call whose cache counts were cut from the log says nothing of the hit rate.
        sum(prompt_tokens) FILTER (is_blind IS NOT TRUE) AS prompts,
        sum(picodollars(if(is_blind, 0, prompt_tokens * (input_rate - read_rate)))) AS stake_picos
    FROM $selected WHERE cost_usd > 0
    GROUP BY day, team, project HAVING picos > 0
),
owned AS (
    SELECT NULL AS "column", NULL AS name, * FROM summed
    UNION ALL SELECT 'team', team, * FROM summed WHERE team != ''
    UNION ALL SELECT 'project', project, * FROM summed WHERE project != ''
)
SELECT
    "column",
    min(min(name)) OVER (PARTITION BY "column", lower(min(name))) AS name,
    day,
    dollars(sum(picos)) AS cost_usd,
    sum(reads) AS read_tokens,
    coalesce(sum(prompts), 0) AS prompt_tokens,
    coalesce(dollars(sum(stake_picos)), 0) AS at_stake_usd
FROM owned
GROUP BY "column", lower(owned.name), day
ORDER BY "column", name, day
