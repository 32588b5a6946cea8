import ast

from tests.conftest import ROOT

STAGES = [
    "core",
    "clients",
    "inputs",
    "formats",
    "reading",
    "ledger",
    "pricing",
    "diagnosis",
    "results",
    "pipeline",
    "replay",
    "render",
    "sections",
    "reports",
    "views forgetting watching",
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
