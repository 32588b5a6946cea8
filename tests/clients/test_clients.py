from pathlib import Path
from typing import get_args

import pytest

from cachelens.clients import agent_log_folders, agents, clients, listed_agents
from cachelens.core.fingerprints import Blindness
from cachelens.replay.policy import parse_policy
from cachelens.replay.settings import how_to


def test_the_default_log_folders(scratch_home, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name)
    assert [str(path.relative_to(scratch_home)) for path in agent_log_folders()] == [
        ".claude/projects",
        ".config/claude/projects",
        ".codex/sessions",
        ".codex/archived_sessions",
        ".pi/agent/sessions",
    ]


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
    ],
)
def test_the_environment_moves_log_folders(monkeypatch, source, environment, folders):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert agents()[source].logs.paths() == [*map(Path, folders)]


def test_messages_list_the_agents_and_no_gateway():
    assert listed_agents("or") == "Claude Code, Codex or Pi"


def test_every_way_to_hide_a_request_has_a_fix():
    assert set(clients()["litellm"].logging_fixes) == {"no_request", *get_args(Blindness)}


@pytest.mark.parametrize(
    ("policy", "source", "is_subagent", "change"),
    [
        ("model:m", "claude-code", False, "Set ANTHROPIC_MODEL=m."),
        ("model:m", "claude-code", True, "Set CLAUDE_CODE_SUBAGENT_MODEL=m."),
        (
            "none",
            "claude-code",
            False,
            "Set DISABLE_PROMPT_CACHING=1; it applies to subagents too.",
        ),
        ("none", "claude-code", True, None),
        ("stepped:1-2", "claude-code", False, None),
        ("ttl:1h+keepalive:9", "claude-code", False, None),
        ("ttl:5m", "pi", True, "Unset PI_CACHE_RETENTION."),
        (
            "ttl:1h+compact:9",
            "pi",
            False,
            "Set PI_CACHE_RETENTION=long. Run /compact at that size.",
        ),
        ("model:m", "codex", False, "Start with --model m."),
        ("model:m+ttl:1h", "codex", False, None),
        ("none", "litellm", False, "Remove every cache_control marker from the requests."),
    ],
)
def test_a_policy_is_advised_only_if_the_client_has_all_of_its_settings(
    policy, source, is_subagent, change
):
    assert how_to(parse_policy(policy), source, is_subagent) == change
