"""LLVM's intermediate form, written as text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

_FIRST_NODE = 100
_GAP = "\0"


@dataclass(eq=False)
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    end: str = "unreachable"
    """Kept apart, so that code can still be added to a block that has ended."""
    is_dropped: bool = False


class Function:
    """A function under construction. Code goes to the end of `block`."""

    def __init__(self, module: "Module", header: str) -> None:
        self.module = module
        self.header = header
        self.names = 0
        self.blocks: list[Block] = []
        self.slots: dict[str, str] = {}
        self.merged = 0
        """The instructions of other functions that LLVM is told to merge into it."""
        self.is_cold = False
        self.entry = self.block = self.new_block()
        self.jump(self.new_block())

    def new_name(self) -> str:
        self.names += 1
        return f"%v{self.names}"

    def new_block(self) -> Block:
        self.blocks.append(Block(self.new_name()))
        return self.blocks[-1]

    def drop_from(self, count: int) -> None:
        """Take back all but the first so many blocks."""
        for block in self.blocks[count:]:
            block.is_dropped = True
        del self.blocks[count:]

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def value(self, instruction: str) -> str:
        name = self.new_name()
        self.block.lines.append(f"{name} = {instruction}")
        return name

    def call(self, result: str, name: str, *arguments: str) -> str:
        """Call a function from elsewhere. Each argument is a type and an operand."""
        types = ", ".join(argument.split()[0] for argument in arguments)
        self.module.declared[name] = f"declare {result} @{name}({types})"
        call = f"call {result} @{name}({', '.join(arguments)})"
        if result != "void":
            return self.value(call)
        self.do(call)
        return ""

    def reserve(self, size: int) -> str:
        """A pointer to so many bytes on the stack."""
        with self.inside(self.entry):
            return self.value(f"alloca [{size} x i8], align 8")

    def slot(self, name: str, first: int) -> str:
        """A pointer to a word on the stack, the same one for each name."""
        if name not in self.slots:
            self.slots[name] = self.reserve(8)
            self.entry.lines.append(f"store i64 {first}, ptr {self.slots[name]}")
        return self.slots[name]

    def offset(self, pointer: str, size: int | str) -> str:
        return self.value(f"getelementptr i8, ptr {pointer}, i64 {size}") if size else pointer

    def jump(self, target: Block) -> None:
        self.block.end = f"br label {target.label}"
        self.block = target

    def fork(self, condition: str) -> tuple[Block, Block]:
        """End the block with a choice between two new ones: for true, and for false."""
        yes, no = self.new_block(), self.new_block()
        self.block.end = f"br i1 {condition}, label {yes.label}, label {no.label}"
        return yes, no

    def branch_off(self, usual: str) -> Block:
        """Carry on where a condition holds, as it nearly always does. Gives the other block."""
        ending = self.block
        self.block, seldom = self.fork(usual)
        ending.end += self.module.note("prof", '!"branch_weights", i32 2000, i32 1')
        return seldom

    @contextmanager
    def only_if(self, condition: str) -> Iterator[None]:
        self.block, after = self.fork(condition)
        yield
        self.jump(after)

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        resume, self.block = self.block, block
        try:
            yield
        finally:
            self.block = resume

    def __str__(self) -> str:
        lines = [f"{self.header} {{"]
        for block in self.blocks:
            lines += [f"{block.label[1:]}:", *block.lines, block.end]
        return "\n".join([*lines, "}"])


class Module:
    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}
        self.declared: dict[str, str] = {}
        self.definitions: dict[str, str] = {}
        self._tables: dict[bytes, str] = {}
        self._nodes: dict[str, str] = {}
        self._late: list[Callable[[], object]] = []

    def late(self, text: Callable[[], object]) -> str:
        """Stands for text that can be worked out only once the whole module is written."""
        self._late.append(text)
        return f"{_GAP}{len(self._late) - 1}{_GAP}"

    def node(self, contents: str) -> str:
        """The name of a piece of metadata. Low numbers are left to the caller."""
        if contents not in self._nodes:
            name = self._nodes[contents] = f"!{_FIRST_NODE + len(self._nodes)}"
            self.definitions[name] = f"{name} = !{{{contents}}}"
        return self._nodes[contents]

    def note(self, topic: str, contents: str) -> str:
        """What goes after an instruction to tell LLVM more of it."""
        return f", !{topic} {self.node(contents)}"

    def zone(self, name: str) -> str:
        """A note that an access overlaps none of another zone."""
        root = self.node('!"zones"')
        kind = self.node(f'!"{name}", {root}, i64 0')
        return self.note("tbaa", f"{kind}, {kind}, i64 0")

    def table(self, data: bytes) -> str:
        """A pointer to constant bytes."""
        if data not in self._tables:
            name = self._tables[data] = f"@table{len(self._tables)}"
            text = "\\" + data.hex("\\")
            self.definitions[name] = f'{name} = private constant [{len(data)} x i8] c"{text}"'
        return self._tables[data]

    def __str__(self) -> str:
        needed = [line for name, line in self.declared.items() if name not in self.functions]
        pieces = "\n".join(map(str, self.functions.values())).split(_GAP)
        pieces[1::2] = [str(self._late[int(index)]()) for index in pieces[1::2]]
        return "\n".join([*needed, *self.definitions.values(), "".join(pieces)])
