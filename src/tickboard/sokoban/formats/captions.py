"""Which board the text between two boards speaks of.

A lone title line above its board, and keys below it, need nothing from here. For the other ways
of real collections the evidence is which board a caption touches, and whether the file begins
or ends with one.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from tickboard.sokoban.formats import textlines
from tickboard.sokoban.formats.textlines import Kind, Line

_RULE = re.compile(r"[;\s]*+[-=_~*]{3,}+[;\s]*+")
_FIELD = re.compile(
    r"""^[;/\s]*+([^\W\d][\w -]{0,24}[:=]\s*+\S|['"(])|\(c\)|©|\bcopyright""", re.IGNORECASE
)
_SENTENCE = re.compile(r"(\S++\s++){5,}+\S*\.")
_NUMBERED = re.compile(
    r"[;\s]*+((level|puzzle|screen|maze|no)\W{0,2}#?\d{1,5}\b.{0,40}|#?\d{1,5})", re.IGNORECASE
)
_LONGEST_TITLE = 60


class Caption(NamedTuple):
    heading: str = ""
    lines: tuple[Line, ...] = ()


class _Block(NamedTuple):
    """A gap's lines from `start` on, which may be the caption of the board that follows."""

    start: int
    has_heading: bool
    touches_last: bool
    touches_next: bool

    @property
    def leans(self) -> int:
        """1 toward the next board, -1 toward the last, 0 toward neither."""
        return self.touches_next - self.touches_last


class _Gap:
    """The text before the first board, between two, or after the last."""

    def __init__(self, lines: list[Line], is_moves: Callable[[str], bool]) -> None:
        self.lines = lines
        texts = ["?" if kind is Kind.QUOTED else text for text, kind in lines]
        self._parts = [not text.strip("; \t") or bool(_RULE.fullmatch(text)) for text in texts]
        self._moves = [bool(text) and is_moves(text) for text in texts]
        self._keys = [(textlines.key_of(text) or ("",))[0] for text in texts]
        self.end = len(lines)
        while self.end and self.parts(self.end - 1):
            self.end -= 1
        self.top = self._top(self.end)
        """With `end`, the last paragraph."""
        self.after_moves = next((at + 1 for at in range(self.end)[::-1] if self._has_moves(at)), 0)

    def parts(self, at: int) -> bool:
        """Whether a line sets paragraphs apart."""
        return self._parts[at]

    def key(self, at: int) -> str:
        return self._keys[at]

    def is_credit(self, at: int) -> bool:
        return self.key(at) == "author" or bool(textlines.credit_in(self.lines[at].text))

    def is_comment(self, at: int) -> bool:
        return self.lines[at].text.lstrip().startswith(";")

    def is_name(self, at: int) -> bool:
        """Whether a line could be a title."""
        if not 0 <= at < self.end or self.parts(at) or self._has_moves(at):
            return False
        text = self.lines[at].text
        return len(text) <= _LONGEST_TITLE and not (
            self._is_detail(at) or _SENTENCE.fullmatch(text)
        )

    def ends_with_a_name(self) -> bool:
        return self.end - self.top == 1 and self.is_name(self.top)

    def speaks_of_last(self, is_wanted: Callable[[int], bool]) -> bool:
        """Whether such a line comes before any moves, whose keys are the saved game's."""
        first_moves = next(filter(self._has_moves, range(self.end)), self.end)
        return any(map(is_wanted, range(first_moves)))

    def is_title(self, at: int) -> bool:
        return self.key(at) == "title"

    def keyed(self) -> _Block | None:
        """From the paragraph of the last `Title:` on."""
        title = next(filter(self.is_title, range(self.after_moves, self.end)[::-1]), None)
        if title is None:
            return None
        start, taken = title, set(map(self.key, range(title, self.end))) - {""} | {"collection"}
        top = self._top(title)
        if taken.isdisjoint(map(self.key, range(top, title))):
            while start > top and self._is_detail(start - 1):
                start -= 1
            start -= start == top + 1 and self.is_name(top)
        is_last = self.top <= title and self._is_detail(self.end - 1)
        block = self._block(start, start < title and self.is_name(start))
        return block._replace(touches_next=block.touches_next and is_last)

    def credited(self) -> _Block | None:
        """A last paragraph that ends in details, and the title above them if it has one."""
        first = self.end
        while first > self.top and self._is_detail(first - 1):
            first -= 1
        if first == self.end or any(map(self.is_title, range(first, self.end))):
            return None
        name = first - 1
        if name >= self.top and self.is_name(name) and (name == self.top or self._stands_out(name)):
            return self._block(name, True)
        return (
            self._block(first, False) if any(map(self.is_credit, range(first, self.end))) else None
        )

    def remarked(self) -> _Block | None:
        """A title that stands out from the lines around it, or that opens a run of comments."""
        names = [at for at in range(max(self.top, self.end - 3), self.end) if self.is_name(at)]
        is_banner = (
            self.top and self.end < len(self.lines) and self._is_ruled(self.top - 1, self.end)
        )
        numbered = [at for at in names if _NUMBERED.fullmatch(self.lines[at].text)]
        if numbered:
            return self._block(numbered[-1], True)
        opening = [at for at in names if self._stands_out(at) or (at == self.end - 1 == self.top)]
        return self._block(opening[-1], True) if opening and not is_banner else None

    def take(self, block: _Block) -> Caption:
        taken, self.lines[block.start :] = self.lines[block.start : self.end], []
        if not block.has_heading:
            return Caption("", tuple(taken))
        count = 1 + (len(taken) > 1 and bool(textlines.QUOTED_NAME.fullmatch(taken[1].text)))
        heading = " ".join(line.text.strip().lstrip("; \t") for line in taken[:count])
        return Caption(heading, tuple(taken[count:]))

    def _block(self, start: int, has_heading: bool) -> _Block:
        touches_next = all(line.text for line in self.lines[self.end :])
        return _Block(start, has_heading, self._top(start) == 0, touches_next)

    def _top(self, end: int) -> int:
        while end and not (self.parts(end - 1) or self._has_moves(end - 1)):
            end -= 1
        return end

    def _has_moves(self, at: int) -> bool:
        return self._moves[at]

    def _is_detail(self, at: int) -> bool:
        text, kind = self.lines[at]
        is_field = _FIELD.search(text) and not (
            _NUMBERED.fullmatch(text) or textlines.name_in(text)
        )
        return kind is Kind.QUOTED or bool(self.key(at) or is_field) or self.is_credit(at)

    def _is_ruled(self, *places: int) -> bool:
        return all(_RULE.fullmatch(self.lines[at].text) for at in places)

    def _stands_out(self, at: int) -> bool:
        opens_comments = self.is_comment(at) and (at == self.top or not self.is_comment(at - 1))
        return opens_comments or bool(_NUMBERED.fullmatch(self.lines[at].text))


def take_captions(texts: list[list[Line]], is_moves: Callable[[str], bool]) -> list[Caption]:
    """Each board's caption, if it has one, removed from the texts before and after the boards."""
    if all(map(_is_usual, texts[:-1])) and not any(line.text for line in texts[-1]):
        return [Caption()] * (len(texts) - 1)  # as most large files are
    header, *between, last = gaps = [_Gap(lines, is_moves) for lines in texts]
    if _titles_trail(header, between, last):
        return [_trailing_title(gap) for gap in gaps[1:]]
    keyed = [gap.keyed() for gap in between]
    starts_keyed, ends_keyed = header.keyed() is not None, last.speaks_of_last(last.is_title)
    keys_lead = starts_keyed and not ends_keyed and all(b.leans >= 0 for b in keyed if b)
    opening = header.credited()
    credits_lead = bool(opening and opening.has_heading) and not last.speaks_of_last(last.is_credit)

    def caption(gap: _Gap, block: _Block | None) -> _Block | None:
        if block and (keys_lead or (block.leans > 0 and (starts_keyed or not ends_keyed))):
            return block
        if block := gap.credited():
            is_marked = block.has_heading and block.touches_next and gap.is_comment(block.start)
            if block.leans > 0 or is_marked or (credits_lead and block.leans == 0):
                return block
        block = gap.remarked()
        is_lone = block and block.start == gap.end - 1
        return block if block and (is_lone or block.leans >= 0) and not _is_plain(gap) else None

    blocks = list(map(caption, between, keyed))
    first = _first_caption(header, between, blocks, gaps[1])
    return [
        gap.take(block) if block else Caption()
        for gap, block in zip(gaps, [first, *blocks], strict=False)
    ]


def _is_usual(lines: list[Line]) -> bool:
    """Empty, or a number by itself."""
    texts = [line.text for line in lines if line.text]
    return len(texts) < 2 and all(map(_NUMBERED.fullmatch, texts))


def _is_plain(gap: _Gap) -> bool:
    """A line by itself, which the reader judges once it knows the saved games."""
    around = gap.lines[max(0, gap.top - 1) : gap.top] + gap.lines[gap.end :]
    return gap.end - gap.top == 1 and not any(line.text for line in around)


def _first_caption(
    header: _Gap, between: list[_Gap], blocks: list[_Block | None], following: _Gap
) -> _Block | None:
    """The header's last lines may be the file's own, so they must be like the other captions."""
    others = [(gap, block) for gap, block in zip(between, blocks, strict=True) if block]
    own_end = blocks[0].start if blocks and blocks[0] else following.end
    has_title = following.speaks_of_last(lambda at: at < own_end and following.is_title(at))
    keys_lead = any(any(map(gap.is_title, range(b.start, gap.end))) for gap, b in others)
    if keys_lead and not has_title and (block := header.keyed()):
        return block
    is_titled = bool(others) or any(gap.ends_with_a_name() for gap in between)
    credits_lead = any(any(map(gap.is_credit, range(b.start, gap.end))) for gap, b in others)
    if block := header.credited():
        is_close = block.has_heading and block.touches_next and (is_titled or not between)
        if credits_lead or (is_close and not has_title):
            return block
    if _is_plain(header):
        return None
    length = min((gap.end - block.start for gap, block in others), default=1)
    block, at = header.remarked(), header.end - length
    if block and (block.start >= at or _NUMBERED.fullmatch(header.lines[block.start].text)):
        return block
    if at < header.top or not header.is_name(at) or header.lines[at].text[-1] in ".,:":
        return None
    block = header._block(at, True)
    is_marked = not between and header.is_comment(at) and block.touches_next
    return block if (is_titled or is_marked) and not has_title else None


def _titles_trail(header: _Gap, between: list[_Gap], last: _Gap) -> bool:
    """Whether every board has its title below it."""
    gaps = [*between, last]
    firsts = [_first_line(gap) for gap in gaps]
    for gap, at in zip(gaps, firsts, strict=True):
        after = next((n for n in range(at + 1, gap.end) if not gap.parts(n)), None)
        labels_moves = after is not None and gap._has_moves(after) and not gap.is_comment(at)
        if not gap.is_name(at) or labels_moves or (gap.top > at and gap.ends_with_a_name()):
            return False
    leanings = [gap._block(at, True).leans for gap, at in zip(between, firsts, strict=False)]
    are_comments = all(map(_Gap.is_comment, gaps, firsts))
    block = header.credited() or header.remarked()
    if block and block.has_heading and (block.touches_next or not between):
        return False
    if not any(firsts) and all(leaning < 0 for leaning in leanings):
        return bool(between) or are_comments
    return bool(between) and are_comments and not block and max(leanings) <= 0


def _first_line(gap: _Gap) -> int:
    return next((at for at in range(gap.end) if not gap.parts(at)), gap.end)


def _trailing_title(gap: _Gap) -> Caption:
    return Caption(gap.lines.pop(_first_line(gap)).text.strip().lstrip("; \t"))
