"""`Most`: the greatest length of a list in a state."""

from dataclasses import dataclass

from tickboard.core.checks import check_int

LONGEST = 2**24


@dataclass(frozen=True)
class Most:
    """`Annotated[list[int], Most(6)]` is a list of at most six ints."""

    length: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "length", check_int("Most's length", self.length, 0, LONGEST))
