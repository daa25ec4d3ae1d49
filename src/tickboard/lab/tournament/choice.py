"""Which games of a match get a replay."""

import re
from collections.abc import Callable, Iterable

from tickboard.core.checks import check_int, quoted
from tickboard.core.errors import InvalidArgument
from tickboard.lab.tournament.results import GameResult

_NUMBERS = re.compile(r"([0-9]{1,18})(?:\s*-\s*([0-9]{1,18}))?")
_KINDS: dict[str, Callable[[GameResult], bool]] = {
    "all": lambda result: True,
    "forfeits": lambda result: result.forfeit is not None,
    "draws": lambda result: result.winner is None and len(result.bots) > 1,
}


class Choice:
    """From text such as "1,5-8,forfeits", or from game numbers."""

    def __init__(self, chosen: str | Iterable[int], games: int) -> None:
        self._spans: list[range] = []
        self._kinds: list[str] = []
        if not isinstance(chosen, Iterable):
            raise InvalidArgument(f"the games to replay must be a list, not {quoted(chosen)}")
        for part in chosen.split(",") if isinstance(chosen, str) else map(str, chosen):
            self._add(part.strip().lower(), games)

    def _add(self, part: str, games: int) -> None:
        if part in _KINDS:
            self._kinds.append(part)
        elif numbers := _NUMBERS.fullmatch(part):
            first = check_int("a game to replay", int(numbers[1]), 1, games)
            last = check_int("a game to replay", int(numbers[2] or first), first, games)
            self._spans.append(range(first, last + 1))
        else:
            raise InvalidArgument(
                f"games to replay are numbers, ranges such as 5-8, or {', '.join(_KINDS)}; "
                f"not {quoted(part)}"
            )

    def may_include(self, number: int) -> bool:
        return bool(self._kinds) or any(number in span for span in self._spans)

    def includes(self, result: GameResult) -> bool:
        by_kind = any(_KINDS[kind](result) for kind in self._kinds)
        return by_kind or any(result.number in span for span in self._spans)
