"""The manual's pages, and the fenced blocks in them."""

import re
from typing import NamedTuple

from support import ROOT

PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]

FENCED = re.compile(
    r"^(?: *<!-- (?P<note>[^\n]*) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)(?P<settings>[^\n]*)\n(?P<text>.*?)^(?P=indent)```",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    language: str
    text: str
    line: int
    file: str | None  # from title="NAME" after the language
    note: str  # from an HTML comment just above

    @property
    def is_run(self):
        return not self.note.startswith("not run: ")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_in(markdown):
    for found in FENCED.finditer(markdown):
        title = re.search(r'title="(.*?)"', found["settings"])
        line = markdown.count("\n", 0, found.start("text"))
        text = re.sub(f"(?m)^{found['indent']}", "", found["text"])
        yield Block(found["language"], text, line, title and title[1], found["note"] or "")


def blocks(page, language):
    return [block.text for block in blocks_in(read(page)) if block.language == language]
