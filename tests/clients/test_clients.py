from pathlib import Path
from typing import get_args

import pytest

from cachelens.clients import agent_log_folders, agents, clients, listed_agents
from cachelens.conversation.replay.policy import parse_policy
from cachelens.core.fingerprints import Blindness
from cachelens.replay.settings import how_to
from cachelens.replay.workloads import ModelUse, Workload


def folders_of(source):
    return [path for each in agents()[source].logs for path in each.paths()]


def test_the_default_log_folders(scratch_home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("APPDATA", str(scratch_home / "AppData/Roaming"))
    assert {str(path.relative_to(scratch_home)) for path in agent_log_folders()} >= {
        *(".claude/projects", ".config/claude/projects", ".pi/agent/sessions"),
        *(".codex/sessions", ".codex/archived_sessions", ".copilot"),
        *(".gemini/tmp", ".local/share/opencode", ".cline/data/sessions"),
        ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks",
        "AppData/Roaming/Cursor/User/globalStorage/saoudrizwan.claude-dev/tasks",
        "Library/Application Support/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks",
    }


@pytest.mark.parametrize(
    ("source", "environment", "folders"),
    [
        ("claude-code", {"CLAUDE_CONFIG_DIR": "a,$b"}, ["a/projects", "$b/projects"]),
        (
            "claude-code",
            {"CLAUDE_CONFIG_DIR": "", "HOME": "h", "XDG_CONFIG_HOME": "c"},
            ["h/.claude/projects", "c/claude/projects"],
        ),
        ("codex", {"CODEX_HOME": "a,b"}, ["a,b/sessions", "a,b/archived_sessions"]),
        ("pi", {"PI_CODING_AGENT_DIR": "~/p", "HOME": "/h"}, ["/h/p/sessions"]),
        (
            "pi",
            {"PI_CODING_AGENT_DIR": "p", "PI_CODING_AGENT_SESSION_DIR": "/s"},
            ["p/sessions", "/s"],
        ),
        ("gemini-cli", {"GEMINI_CLI_HOME": "g"}, ["g/.gemini/tmp", "g/.cache/.gemini/tmp"]),
        ("opencode", {"XDG_DATA_HOME": "{a,b}"}, ["{a,b}/opencode"]),
        ("opencode", {"XDG_DATA_HOME": "d", "OPENCODE_DB": "/x.db"}, ["d/opencode", "/x.db"]),
        ("kilo", {"XDG_DATA_HOME": "d", "KILO_DB": "x.db"}, ["d/kilo", "d/kilo/x.db"]),
        ("openclaw", {"OPENCLAW_STATE_DIR": "/s"}, ["/s/agents"]),
        (
            "openclaw",
            {"HOME": "/h", "OPENCLAW_HOME": "/o"},
            [f"/{home}/.{name}/agents" for home in "ho" for name in ("openclaw", "clawdbot")],
        ),
    ],
)
def test_the_environment_moves_log_folders(monkeypatch, source, environment, folders):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert folders_of(source) == [*map(Path, folders)]


def test_messages_list_the_agents_and_no_gateway():
    assert listed_agents("or") == (
        "Claude Code, Cline, Codex, Copilot CLI, Gemini CLI, Kilo, OpenClaw, OpenCode, Pi "
        "or Roo Code"
    )


def test_every_way_to_hide_a_request_has_a_fix():
    fixes = clients()["litellm"].logging_fixes | clients()["sdk"].logging_fixes
    assert set(fixes) == {"no_request", *get_args(Blindness)}


def change_for(policy, source, is_subagent=False, ttl_seconds=None, model="claude-opus-4-5"):
    workload = Workload(
        0,
        source,
        is_subagent=is_subagent,
        requests=1,
        automatic_requests=source == "codex",
        ttl_seconds=ttl_seconds,
    )
    way = how_to(parse_policy(policy), workload, [ModelUse("anthropic", model, model, 1, 10**6)])
    return way and ([each.text for each in way.snippets] or way.note)


@pytest.mark.parametrize(
    ("policy", "source", "change"),
    [
        ("model:m", "claude-code", ['{"model": "m"}']),
        ("model:m", "pi", ['{"defaultProvider": "anthropic", "defaultModel": "m"}']),
        ("ttl:12h", "codex", None),
        ("ttl:12h", "sdk", 'Send "prompt_cache_options": {"ttl": "12h"}.'),
        ("compact:167k", "claude-code", ['{"autoCompactWindow": 200000}']),
        ("compact:66k", "claude-code", None),
        ("limit:bash=2000", "claude-code", ['{"bashOutputMaxChars": 8000}']),
        ("limit:Grep=2000", "claude-code", None),
        (
            "none+limit:mcp__*=5k",
            "claude-code",
            ['{"env": {"DISABLE_PROMPT_CACHING": "1", "MAX_MCP_OUTPUT_TOKENS": "5000"}}'],
        ),
        ("stepped:1-2", "claude-code", None),
        ("ttl:1h+keepalive:9", "claude-code", None),
        ("ttl:1h", "pi", ["export PI_CACHE_RETENTION=long"]),
        ("keepalive:30", "pi", ['{"cacheWarming": "idle"}']),
        (
            "compact:120k",
            "pi",
            [
                '{"compaction": {"modelOverrides": '
                '{"anthropic/claude-opus-4-5": {"reserveTokens": 80000}}}}'
            ],
        ),
        ("model:m+compact:90k", "codex", ['model = "m"', "model_auto_compact_token_limit = 90000"]),
        ("ttl:5m", "codex", None),
        ("compact:262144", "gemini-cli", ['{"model": {"compressionThreshold": 0.25}}']),
        (
            "limit:run_shell_command=2k",
            "gemini-cli",
            ['{"tools": {"truncateToolOutputThreshold": 8000}}'],
        ),
        (
            "compact:100k",
            "opencode",
            [
                '{"compaction": {"reserved": 20000}, "provider": {"anthropic": {"models": '
                '{"claude-opus-4-5": {"limit": '
                '{"context": 120000, "input": 120000, "output": 32000}}}}}}'
            ],
        ),
        ("limit:bash=2k", "opencode", ['{"tool_output": {"max_bytes": 8000}}']),
        ("limit:read=2k", "opencode", None),
        ("ttl:1h", "opencode", None),
        ("limit:bash=2k", "kilo", ['{"tool_output": {"max_bytes": 8000}}']),
        ("keepalive:30", "openclaw", None),
        ("compact:100k", "cline", None),
        ("model:m", "roo-code", "Choose m in Roo Code's settings, under Providers."),
        ("none", "litellm", "Remove every cache_control marker from the requests."),
    ],
)
def test_a_policy_is_advised_only_in_values_that_the_client_accepts(policy, source, change):
    assert change_for(policy, source) == change


def test_subagents_have_settings_of_their_own():
    assert change_for("model:m+ttl:1h", "claude-code", is_subagent=True) == [
        '{"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "m"}, "subagentPromptCacheTtl": "1h"}'
    ]


def test_a_lifetime_in_use_is_not_set_again():
    assert change_for("ttl:1h", "claude-code", ttl_seconds=3600) == "It is already so."


def test_pi_gets_no_value_for_a_model_whose_window_is_unknown():
    assert "its window less 120000" in change_for("compact:120k", "pi", model="claude-new")


SIZED = [
    (a.name, lever) for a in agents().values() for lever in (a.levers.compact, *a.levers.limits)
]


@pytest.mark.parametrize("lever", [pytest.param(e, id=name) for name, e in SIZED if e and e.key])
def test_a_size_is_read_back_from_the_value_that_sets_it(lever):
    model = "anthropic/claude-opus-4-8"
    for tokens in lever.tried_tokens or [120_000]:
        read_back = lever.tokens_for(lever.value_for(tokens, model), model)
        assert read_back == pytest.approx(tokens, rel=0.01)
