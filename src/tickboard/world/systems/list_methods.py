"""The methods of a list that is a field, in the Python that compiles."""

from typing import Any

from tickboard.compiler.prelude import lists

__blames_callers__ = True


def resize(items: Any, length: int) -> None:
    """Raise if that is past its `Most`. New items are zero."""
    raise NotImplementedError


def become(items: Any, others: Any) -> None:
    count = 0
    for item in others if isinstance(others, list | tuple) else lists.new_list(others):
        resize(items, max(len(items), count + 1))
        items[count] = item
        count += 1
    resize(items, count)


def changed(items: Any, change: Any, *arguments: Any) -> Any:
    """Have a function of lists change a copy, which then takes the field's place."""
    copy = lists.new_list(items)
    result = change(copy, *arguments)
    become(items, copy)
    return result


class ListField:
    def append(self: Any, item: Any, /) -> None:
        resize(self, len(self) + 1)
        self[len(self) - 1] = item

    def extend(self: Any, items: Any, /) -> None:
        for item in lists.new_list(items):
            self.append(item)

    def pop(self: Any, index: int = -1, /) -> Any:
        if not -len(self) <= index < len(self):
            raise IndexError(f"the list of {len(self)} has no item {index} to pop")
        item = self[index]
        for at in range(index % len(self), len(self) - 1):
            self[at] = self[at + 1]
        resize(self, len(self) - 1)
        return item

    def insert(self: Any, index: int, item: Any, /) -> None:
        place = min(max(index + len(self), 0) if index < 0 else index, len(self))
        resize(self, len(self) + 1)
        for at in range(len(self) - 1, place, -1):
            self[at] = self[at - 1]
        self[place] = item

    def remove(self: Any, item: Any, /) -> None:
        if self.index(item) < 0:
            raise ValueError("the item is not in the list")
        self.pop(self.index(item))

    def clear(self: Any) -> None:
        resize(self, 0)

    def index(self: Any, item: Any, /) -> int:
        for at in range(len(self)):
            if self[at] == item:
                return at
        return -1

    def count(self: Any, item: Any, /) -> int:
        return lists.count(self, item)

    def copy(self: Any) -> Any:
        return lists.new_list(self)

    def reverse(self: Any) -> None:
        changed(self, lists.reverse)

    def sort(self: Any, *, key: Any = None, reverse: bool = False) -> None:
        become(self, lists.in_order(self, key=key, reverse=reverse))

    def __delitem__(self: Any, key: Any) -> None:
        changed(self, lists.delete, key)
