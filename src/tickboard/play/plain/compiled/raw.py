"""What the compiled parts of a game are built on. `lowering` has the code for each."""

from dataclasses import dataclass
from functools import cache
from types import FunctionType
from typing import Any

__blames_callers__ = True


def _only_compiled(*arguments: Any) -> Any:
    raise NotImplementedError


def _primitive(name: str) -> Any:
    return FunctionType(_only_compiled.__code__, globals(), name)


heap_top = _primitive("heap_top")
"""`heap_top()`: the address at which the next list or object will be made."""
install = _primitive("install")
"""`install(state, mark)`: move all that was made since `mark` into the buffer, as the state."""
has_moved = _primitive("has_moved")
"""`has_moved()`: how far the buffer is from where its pointers think it is."""
shifted = _primitive("shifted")
"""`shifted(value, distance)`: the value with its own pointers moved."""
shift_items = _primitive("shift_items")
"""`shift_items(items, distance)`: move a list's pointer to its items."""
put = _primitive("put")
"""`put(record, name, value)`: assign a field, which doesn't count as changing the record."""
is_dirty = _primitive("is_dirty")
"""`is_dirty()`: whether the state may point to something outside its buffer."""
tidy = _primitive("tidy")
"""`tidy()`: note that the state points only within its buffer, and empty the heap."""
visit = _primitive("visit")
"""`visit(value, layout)`: raise if a list is past its `Most`, or if this was visited before."""
word_at = _primitive("word_at")
"""`word_at(address, layout)`: the 8 bytes there, as a leaf of that layout, or else as an int."""
emit = _primitive("emit")
"""`emit(address, bits, count)`: write a number's low bytes, highest first. Gives the end."""
emit_bytes = _primitive("emit_bytes")
"""`emit_bytes(address, constant)`: the same for bytes."""
answer = _primitive("answer")
"""`answer(start, end)`: hand so many bytes to Python."""
symbols_of = _primitive("symbols_of")
"""`symbols_of(layout)`: each member or text that a leaf may hold, with its bytes and its number."""
plain = _primitive("plain")
"""`plain(number)`: an enum's member as its number, and an int that was among floats as a float."""
check_step = _primitive("check_step")
"""`check_step(result)`: refuse a `step` that gives a state or a generator."""
observe_ints = _primitive("observe_ints")
"""`observe_ints(items, first, count, out, at)`: so many items of a list in the buffer, from an
index on, with `MISSING` past its end. It has no branch that depends on the length."""
each_legal_action = _primitive("each_legal_action")
"""`each_legal_action(seat)`: what `legal_actions` gives, without making a list of it."""
own_start = _primitive("own_start")
"""`own_start()`: call the user's `start` with the game's options."""
number_at = _primitive("number_at")
set_number_at = _primitive("set_number_at")
words = _primitive("words")
"""`words(count)`: so many ints on the stack, each `IDLE`."""
note_acting = _primitive("note_acting")
"""`note_acting(seats)`: have the machine know if several seats may act at once."""


class Form:
    def __init__(self, kind: Any, length: int) -> None:
        self.kind, self.length = kind, length


form = cache(Form)
"""The same object for the same array, as the compiler tells constants apart by identity."""


@dataclass(frozen=True)
class Numbers:
    """So many numbers of one kind at an address. Its indexes are not checked."""

    address: int
    form: Form

    def __len__(self) -> int:
        return self.form.length

    def __getitem__(self, index: int) -> Any:
        return number_at(self, index)

    def __setitem__(self, index: int, value: Any) -> None:
        set_number_at(self, index, value)
