"""LLVM's intermediate form, written as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(eq=False)
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    end: str = "unreachable"
    """Kept apart, so that code can still be added to a block that has ended."""


class Function:
    """A function under construction. Code goes to the end of `block`."""

    def __init__(self, module: "Module", header: str) -> None:
        self.module = module
        self.header = header
        self.names = 0
        self.blocks: list[Block] = []
        self.entry = self.block = self.new_block()
        self.jump(self.new_block())

    def new_name(self) -> str:
        self.names += 1
        return f"%v{self.names}"

    def new_block(self) -> Block:
        self.blocks.append(Block(self.new_name()))
        return self.blocks[-1]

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

    def table(self, data: bytes) -> str:
        """A pointer to constant bytes."""
        if data not in self._tables:
            name = self._tables[data] = f"@table{len(self._tables)}"
            text = "\\" + data.hex("\\")
            self.definitions[name] = f'{name} = private constant [{len(data)} x i8] c"{text}"'
        return self._tables[data]

    def __str__(self) -> str:
        needed = [line for name, line in self.declared.items() if name not in self.functions]
        return "\n".join([*needed, *self.definitions.values(), *map(str, self.functions.values())])
