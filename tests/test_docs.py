"""The manual's examples run. Each package's tests run the examples of its own pages."""

import re
import shlex

import pytest
from support import ROOT

PAGES = ["README.md", *(f"docs/{page}.md" for page in ("core", "own-game", "beach"))]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tickboard.core.registry._registered", {})
    assert blocks(page, "python")
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), {"__name__": __name__})
    for line in "".join(blocks(page, "sh")).splitlines():
        done = cli(*shlex.split(line, comments=True)[1:])
        assert done.code == 0, done.err


def test_the_sample_level_loads():
    from tickboard.beach import Level

    assert Level.parse(blocks("docs/beach-files.md", "text")[0]).name == "Round the rock"
