"""The manual's examples run. Each package's tests run the examples of its own pages."""

import re
import shlex

import pytest
from support import ROOT

NAMES = ("core", "own-game", "own-game-compiled", "world-entities", "world-shipping", "beach")
PAGES = ["README.md", *(f"docs/guides/{page}.md" for page in NAMES)]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tickboard.core.registry._registered", {})
    assert blocks(page, "python")
    for index, code in enumerate(blocks(page, "python")):
        (file := tmp_path / f"example{index}.py").write_text(code, encoding="utf-8")
        exec(compile(code, file, "exec"), {"__name__": __name__})  # the compiler reads the file
    for line in "".join(blocks(page, "sh")).splitlines():
        done = cli(*shlex.split(line, comments=True)[1:])
        assert done.code == 0, done.err


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_sample_level_loads():
    from tickboard.beach import Level

    assert Level.parse(blocks("docs/reference/beach-files.md", "text")[0]).name == "Round the rock"
