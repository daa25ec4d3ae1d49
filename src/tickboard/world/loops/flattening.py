"""Turning a step's branches into selects, which always vectorise.

Any instruction of a step is safe to run when its branch is not taken: windows cover every read,
and no division or shift can trap. LLVM doesn't know that, and gives up on some of these loops.
"""

import re

from tickboard.compiler.emitting.ir import Block, Function

_MOST_INSTRUCTIONS = 6000
_PHI = re.compile(r"(\S+) = phi (\S+) (.*)")
_INCOMING = re.compile(r"\[(\S+), (\S+)\]")
_STORE = re.compile(r"store (\S+) (\S+), ptr (\S+), align 1")


def flatten(code: Function, first: Block) -> bool:
    """Merge the blocks from `first` to the current one, unless they loop or are too long."""
    blocks = _in_order(code, first)
    lines = [line for block in blocks for line in block.lines]
    if not blocks or len(lines) > _MOST_INSTRUCTIONS or any(" frem " in line for line in lines):
        return False
    # For each block, the condition under which it is entered from each other one.
    taken: dict[str, dict[str, str]] = {block.label: {} for block in blocks}
    pending = [(block.label, block.lines, block.end) for block in blocks]
    code.block, first.lines, first.end = first, [], "unreachable"
    for label, lines, end in pending:
        runs = "false" if taken[label] else "true"
        for condition in taken[label].values():
            runs = code.value(f"or i1 {runs}, {condition}")
        for line in lines:
            _write(code, line, runs, taken[label])
        targets = _targets(end)
        if len(targets) == 2:
            holds = end.split()[2].rstrip(",")
            ways = [holds, code.value(f"xor i1 {holds}, true")]
            for target, way in zip(targets, ways, strict=True):
                taken[target][label] = code.value(f"and i1 {runs}, {way}")
        elif targets:
            taken[targets[0]][label] = runs
    merged = set(blocks[1:])
    code.blocks = [block for block in code.blocks if block not in merged]
    return True


def _targets(end: str) -> list[str]:
    return re.findall(r"label (%\w+)", end)


def _in_order(code: Function, first: Block) -> list[Block]:
    """The blocks, each after all that lead to it; none if they hold a loop."""
    by_label = {block.label: block for block in code.blocks[code.blocks.index(first) :]}
    waiting = dict.fromkeys(by_label, 0)
    for block in by_label.values():
        for target in _targets(block.end):
            waiting[target] += 1
    ordered = [first]
    for block in ordered:
        for target in _targets(block.end):
            waiting[target] -= 1
            if not waiting[target]:
                ordered.append(by_label[target])
    return ordered if len(ordered) == len(by_label) else []


def _write(code: Function, line: str, runs: str, entered: dict[str, str]) -> None:
    if phi := _PHI.fullmatch(line):
        name, held, incoming = phi.groups()
        (value, _), *others = _INCOMING.findall(incoming)
        for other, source in others:
            value = code.value(f"select i1 {entered[source]}, {held} {other}, {held} {value}")
        code.do(f"{name} = bitcast {held} {value} to {held}")
    elif store := _STORE.fullmatch(line):
        held, new, pointer = store.groups()
        old = code.value(f"load {held}, ptr {pointer}, align 1")
        value = code.value(f"select i1 {runs}, {held} {new}, {held} {old}")
        code.do(f"store {held} {value}, ptr {pointer}, align 1")
    else:
        code.do(line)
