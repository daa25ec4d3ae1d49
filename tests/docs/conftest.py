import shutil
import sys
import types

import pytest
from docs.reader import Reader
from support import EXAMPLES


@pytest.fixture
def reader(cli, capsys, tmp_path, monkeypatch):
    """A reader in an empty folder with a copy of examples/, who leaves no module or game behind."""
    shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setattr("tickboard.core.registry._registered", {})
    for example in EXAMPLES.glob("*.py"):  # a page may write a module of the same name
        monkeypatch.delitem(sys.modules, example.stem, raising=False)
    monkeypatch.setitem(sys.modules, "session", session := types.ModuleType("session"))
    yield Reader(cli, capsys, vars(session))
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
