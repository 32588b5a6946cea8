import json
import os
import random
import re
import shlex
import shutil
import subprocess
import time
from datetime import date, timedelta
from pathlib import Path

import pytest
import yaml

from cachelens.settings_files.live import live_edits
from tests.conftest import COMMAND, ROOT, run
from tests.live.sessions import call, transcript
from tests.live.test_hook import RESUME, SWITCH
from tools.make_sample_logs import coding_session
from tools.simulated.clients import write_log
from tools.simulated.provider import DAY, MONDAY

MARKETPLACE = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())
PLUGIN = ROOT / MARKETPLACE["plugins"][0]["source"]
HOOKS = (PLUGIN / "hooks/hooks.json").read_text()
SKILL = PLUGIN / "skills/cachelens/SKILL.md"
_, FRONT_MATTER, INSTRUCTIONS = SKILL.read_text().split("---\n", 2)
SKILLS_COMMANDS = list(dict.fromkeys(re.findall(r"`(cachelens [^`]+)`", INSTRUCTIONS)))
EVENTS = {"UserPromptSubmit": {"prompt": "Hi"}, "SessionStart": RESUME, "PreModelSwitch": SWITCH}
MAX_ANSWER_BYTES = 10_000


def test_the_hooks_are_those_that_apply_sets_up(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    applied = {edit.key[1]: [edit.value] for edit in live_edits() if edit.key[0] == "hooks"}
    script = r"\"${CLAUDE_PLUGIN_ROOT}/hooks/run.sh\""
    assert json.loads(HOOKS.replace(script, "cachelens")) == {"hooks": applied}


def test_the_plugin_has_no_version_that_could_hold_back_an_update():
    """Without one, Claude Code goes by the commit."""
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())
    (listed,) = MARKETPLACE["plugins"]
    assert listed["name"] == manifest["name"] and "version" not in listed | manifest


@pytest.fixture
def cold_session():
    transcript(call(7230, write=400_000))
    for folder in ("plugin data", "project/.claude", "bin"):
        Path(folder).mkdir(parents=True)
    Path("bin/mkdir").symlink_to(shutil.which("mkdir"))  # the system's folder may have a cachelens


def fire(event, command=None, path=COMMAND.parent):
    """Runs a hook as Claude Code does: by default the plugin's."""
    command = command or json.loads(HOOKS)["hooks"][event][0]["hooks"][0]["command"]
    given = {"hook_event_name": event, "session_id": "s", "transcript_path": "session.jsonl"}
    variables = {
        "PATH": f"{path}:{Path('bin').absolute()}",
        "PYTHONPATH": str(ROOT),
        "CLAUDE_PLUGIN_ROOT": str(PLUGIN),
        "CLAUDE_PLUGIN_DATA": "plugin data",
        "CLAUDE_PROJECT_DIR": "project",
    }
    result = subprocess.run(
        command,
        shell=True,
        input=json.dumps(given | EVENTS[event]),
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    assert not result.stderr
    return json.loads(result.stdout) if result.stdout else None


@pytest.mark.parametrize("event", EVENTS)
def test_a_hook_warns_unless_apply_has_set_up_the_same(cold_session, event):
    assert "400k tokens again" in str(fire(event))
    assert run("apply", "--live", "--yes").exit_code == 0
    assert fire(event) is None


def test_the_users_own_hook_blocks_once_and_the_plugin_keeps_the_other_events(cold_session):
    own = "cachelens hook --block"
    settings = {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": own}]}]}}
    Path("project/.claude/settings.local.json").write_text(json.dumps(settings))
    first, second = ([fire("UserPromptSubmit", each) for each in (None, own)] for _ in range(2))
    assert first[0] is None and first[1]["decision"] == "block"
    assert second == [None, None]
    assert fire("SessionStart")


def test_a_hook_in_a_file_that_the_client_ignores_silences_nothing(cold_session, scratch_home):
    run("apply", "--live", "--yes")
    settings = scratch_home / ".claude/settings.json"
    settings.write_text(f"// A comment.\n{settings.read_text()}")
    assert "400k tokens again" in fire("UserPromptSubmit")["systemMessage"]


@pytest.mark.parametrize("is_another_program", [False, True])
def test_a_missing_command_blocks_nothing_and_is_named_once(cold_session, is_another_program):
    if is_another_program:
        Path("bin/cachelens").write_text("#!/bin/sh\necho Usage; echo Unknown >&2; exit 2\n")
        Path("bin/cachelens").chmod(0o755)
    first, *later = (fire(event, path="nowhere") for event in ("UserPromptSubmit", *EVENTS))
    assert first.keys() == {"systemMessage"} and "PATH" in first["systemMessage"]
    assert later == [None] * len(EVENTS)


def test_the_skill_follows_the_open_format():
    about = yaml.safe_load(FRONT_MATTER)
    assert about.keys() <= {"name", "description", "license", "compatibility", "allowed-tools"}
    assert about["name"] == SKILL.parent.name
    assert 0 < len(about["description"]) <= 1024


def test_the_skill_allows_only_its_own_reports_without_asking():
    tools = yaml.safe_load(FRONT_MATTER)["allowed-tools"]
    allowed = re.findall(r"Bash\((.*?)\)", tools)
    assert tools == " ".join(f"Bash({command})" for command in allowed)
    assert set(allowed) <= {each for each in SKILLS_COMMANDS if each.endswith(" --brief")}


def test_each_command_of_the_skill_gives_a_short_answer(scratch_home, monkeypatch):
    monkeypatch.setenv("CACHELENS_DB", str(scratch_home / "ledger"))
    rng, today = random.Random(1), int((time.time() - MONDAY) // DAY)
    for day in range(today - 28, today + 1):
        log = scratch_home / f".claude/projects/shop/{day}.jsonl"
        write_log(log, coding_session(rng, day).records)
    whole = run("analyze", "--json").stdout
    assert len(whole) > 5 * MAX_ANSWER_BYTES
    miss = json.loads(whole)["misses"][0]
    examples = {
        "DAY": str(date.today() - timedelta(days=3)),
        "SESSION_ID": miss["session_id"],
        "REQUEST_ID": miss["request_id"],
        "SETTING": "promptCacheTtl",
    }
    to_read = dict(re.findall(r"\| `(cachelens .*?)` \| (.*) \|", INSTRUCTIONS))
    settings = scratch_home / ".claude/settings.json"
    for command in SKILLS_COMMANDS:
        before = settings.exists() and settings.read_text()
        result = run(*(examples.get(word, word) for word in shlex.split(command)[1:]))
        assert result.exit_code == 0, f"{command}\n{result.output}"
        assert 0 < len(result.output.encode()) < MAX_ANSWER_BYTES, command
        # These logs show no subscription and no changed setting.
        for key in {*re.findall(r"`(\w+)`", to_read.get(command, ""))} - {"limits", "in_force"}:
            assert f'"{key}":' in result.stdout, command
        is_changed = before != (settings.exists() and settings.read_text())
        assert is_changed == ("--yes" in command), command
    assert not [*Path().glob("*.html")]
