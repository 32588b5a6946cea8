import ast
import re

import pytest

from tests.conftest import ROOT

STAGES = [
    "core",
    "clients",
    "inputs settings_files",
    "formats",
    "reading",
    "ledger",
    "pricing",
    "conversation",
    "diagnosis live",
    "results",
    "replay",
    "render",
    "sections",
    "reports",
    "views pipeline applying",
    "watching",
    "api __init__",
    "cli __main__",
]
RANKS = {name: rank for rank, names in enumerate(STAGES) for name in names.split()}


def imported_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (f"{alias.name}.__init__" for alias in node.names)


def test_no_stage_imports_a_later_one():
    backward = [
        (str(path), name)
        for path in (ROOT / "cachelens").rglob("*.py")
        for name in imported_names(path)
        if name.startswith("cachelens.")
        and RANKS[name.split(".")[1]] > RANKS[path.relative_to(ROOT).parts[1].removesuffix(".py")]
    ]
    assert backward == []


def stage_of(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py")


SQL_FILES = sorted((ROOT / "cachelens").rglob("*.sql"))
DEFINITION = re.compile(r"CREATE (?:OR REPLACE )?(?:TABLE|VIEW) (\w+\.\w+)")
RELATIONS = {name: path for path in SQL_FILES for name in DEFINITION.findall(path.read_text())}
# All that one stage may read of another's, and who may.
CONTRACTS = {
    "ledger.files": {"pricing", "results"},
    "ledger.calls": {"pricing", "views"},
    "ledger.requests": {"diagnosis", "views"},
    "ledger.session_totals": {"results"},
    "ledger.limit_readings": {"results"},
    "pricing.calls": {"diagnosis", "results"},
    "diagnosis.models": {"results"},
    "diagnosis.calls": {"results"},
    "store.calls": {"replay", "pipeline"},
    "results.files": {"replay", "sections", "reports", "views"},
    "results.session_totals": {"sections"},
    "results.limit_readings": {"sections"},
    "store.savings": {"replay"},
    "store.replayed": {"replay"},
}


def queries_in(path):
    """A SQL file without its comments, or a module's strings without its docstrings."""
    if path.suffix == ".sql":
        return re.sub(r"--.*", "", path.read_text())
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
    strings = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return "\n".join(str(node.value) for node in strings)


@pytest.fixture(scope="module")
def foreign_uses():
    """(stage, the two words before, relation) wherever a stage names another's relation."""
    return {
        (stage_of(path), before, name)
        for path in [*SQL_FILES, *(ROOT / "cachelens").rglob("*.py")]
        for before, name in re.findall(r"(\w+\s+\w+\s+|\w+\s+)?\b(\w+\.\w+)", queries_in(path))
        if name in RELATIONS and stage_of(RELATIONS[name]) != stage_of(path)
    }


def test_a_file_defines_one_relation_which_has_its_name_and_stage():
    assert len(RELATIONS) > 20
    for path in set(SQL_FILES) - {RELATIONS["store.calls"]}:
        assert DEFINITION.findall(path.read_text()) in ([], [f"{stage_of(path)}.{path.stem}"])


def test_a_stage_reads_only_the_contracts_of_earlier_ones(foreign_uses):
    reads = {(stage, name) for stage, _, name in foreign_uses}
    assert ("pricing", "ledger.calls") in reads
    assert [(stage, name) for stage, name in reads if stage not in CONTRACTS.get(name, ())] == []
    for name, readers in CONTRACTS.items():
        assert all(RANKS[stage] > RANKS[stage_of(RELATIONS[name])] for stage in readers)


def test_no_stage_changes_the_relation_of_another(foreign_uses):
    change = re.compile(r"\b(INSERT|UPDATE|DELETE|TRUNCATE|TABLE|VIEW)\b")
    assert [use for use in foreign_uses if change.search(use[1])] == []


@pytest.mark.parametrize("name", CONTRACTS)
def test_a_contract_lists_its_columns(name):
    text = queries_in(RELATIONS[name])
    last_select = re.split(r"^SELECT\b", text, flags=re.MULTILINE)[-1]
    assert not re.search(r"(^|,|\.)\s*\*\s*(,|FROM|EXCLUDE|REPLACE)", last_select)
