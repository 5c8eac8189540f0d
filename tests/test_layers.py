import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "schema": set(),
    "models": set(),
    "analytics": {"schema"},
    "etl": {"schema", "models", "analytics"},
}
MUST_NOT_IMPORT = {
    "schema": {"torch", "transformers"},
    "models": {"duckdb", "sqlalchemy", "sqlite3"},
    "analytics": {"torch", "transformers"},
    "etl": set(),
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which this test cannot follow"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_what_it_may(layer):
    allowed = MAY_IMPORT[layer] | {layer, "errors"}
    imports = [(path, name) for path in (ROOT / layer).rglob("*.py") for name in imported(path)]
    assert imports
    assert [
        f"{path.relative_to(ROOT)} imports {'.'.join(name)}"
        for path, name in imports
        if name[0] in MUST_NOT_IMPORT[layer] or (name[0] == "attendb" and not set(name[1:2]) & allowed)
    ] == []
