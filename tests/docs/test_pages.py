"""Every page's examples run, and its links lead somewhere. reader.py has the conventions."""

import re
from pathlib import Path

import pytest
from docs.pages import FENCED, PAGES, read
from support import ROOT

# A page goes to the test worker that compiles its system: that of the first word in its name.
GROUPS = {
    "README": "beach",
    "core": "othello",
    "commands": "beach",
    "own": "play",
    "game": "play",
    "researcher": "lab",
    "designer": "cards",
}


def in_its_group(page):
    word = Path(page).stem.split("-")[0]
    return pytest.param(page, marks=pytest.mark.xdist_group(GROUPS.get(word, word)))


@pytest.mark.parametrize("page", [in_its_group(page) for page in PAGES if "```" in read(page)])
def test_the_examples_run(page, reader):
    reader.follow(read(page), page)


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"`.*?`", "", FENCED.sub("", read(page)), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        # The site is built from docs/ alone.
        assert page == "README.md" or target.resolve().is_relative_to(ROOT / "docs"), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCED.sub("", read(target)), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


NOT_RUN = "<!-- not run: it can't -->\n"


@pytest.mark.parametrize(
    ("markdown", "reason"),
    [
        ("```\nno language\n```", "nothing checks"),
        ("```rust\nfn main() {}\n```", "nothing checks"),
        ("```python\nnever closed", "not closed"),
        ("```python\n1 / 0\n```", "division by zero"),
        ("```pycon\n>>> 1 + 1\n3\n```", "Expected"),
        ("```python\nprint(1)\n```\n```text\n2\n```", "what was printed"),
        ('```text title="unused.txt"\nx\n```', "nothing uses"),
        ('```python title="a.py"\n1 / 0\n```\n```sh\npython a.py\n```', "division by zero"),
        ('```python title="examples/pig.py"\nclass Cow:\n```', "no excerpt"),
        ("```toml\n[[card]]\nname = 'Free'\n```", "cost"),
        ("```sh\ntickboard run no-such-game\n```", "no-such-game"),
        ("```sh\ntickboard serve\n```", "mark as"),
        ("```sh\nmake test\n```", "mark as"),
        ("```console\n$ tickboard --version\ntickboard 99\n```", "printed"),
        (f"{NOT_RUN}```sh\ntickboard serve --no-such-option\n```", "no-such-option"),
        (f"{NOT_RUN}```console\n$ tickboard no-such-command\n```", "no-such-command"),
        (f"{NOT_RUN}```sh\nmake no-such-target\n```", "no-such-target"),
        (f"{NOT_RUN}```sh\npip install '.[no-such-extra]'\n```", "no-such-extra"),
        (f"{NOT_RUN}```sh\npython examples/missing.py\n```", "there is no"),
        (f"{NOT_RUN}```sh\nunknown-program\n```", "nothing checks"),
        (f"{NOT_RUN}```python\nif\n```", "syntax"),
        ("<!-- checked by test_that_is_missing -->\n```python\npass\n```", "no such test"),
    ],
)
def test_a_wrong_or_unchecked_block_fails(markdown, reason, reader):
    with pytest.raises(Exception, match=reason):
        reader.follow(markdown)
