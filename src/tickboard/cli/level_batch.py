"""Running a search on each Sokoban level of a file, and printing the results."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import typer

from tickboard.cli import common
from tickboard.cli.common import report
from tickboard.core import interrupts
from tickboard.play.jobs import Cancelled, is_cancelled, run_jobs

if TYPE_CHECKING:
    from tickboard.sokoban import Level, Solution


@dataclass
class _Searches:
    """Ctrl-C asks those under way for the best that they have, and no other starts."""

    search: Callable[..., Solution]
    is_interrupted: bool = False
    _is_listening: bool = False
    """Not yet while the search is compiled, and never if it runs on a cluster."""

    def run(self, level: Level) -> Solution:
        if self.is_interrupted:
            raise Cancelled
        return self.search(level, should_stop=self._should_stop)

    def _should_stop(self) -> bool:
        self._is_listening = True
        return self.is_interrupted or is_cancelled()

    def interrupt(self, *_: object) -> None:
        if self.is_interrupted or not self._is_listening:
            raise KeyboardInterrupt
        self.is_interrupted = True


@dataclass
class LevelBatch:
    """Long work on each level. What is found is kept and printed, whatever happens next."""

    doing: str
    levels: Sequence[Level]
    columns: list[str]
    as_json: bool
    details: Mapping[int, dict[str, Any]] = field(default_factory=dict)

    def run(
        self,
        search: Callable[..., Solution],
        keep: Callable[[dict[int, Solution]], None],
        threads: int,
        cluster: str | None,
    ) -> None:
        found: dict[int, Solution] = {}
        cut_short: list[int] = []
        count, as_json, searches = len(self.levels), self.as_json, _Searches(search)
        unprinted = [each.number for each in self.levels][::-1] if as_json else []

        def deliver(each: Level, solution: Solution) -> None:
            if searches.is_interrupted:
                if solution.result == "unknown":
                    return
                cut_short.append(each.number)
            found[each.number] = solution
            show(len(found))
            while unprinted and unprinted[-1] in found:  # in order, whichever ends first
                number = unprinted.pop()
                report([self._row(number, found[number])], as_json)

        try:
            with interrupts.handled(searches.interrupt), common.progress(self.doing, count) as show:
                run_jobs(searches.run, self.levels, deliver, threads=threads, cluster=cluster)
            if searches.is_interrupted:
                raise KeyboardInterrupt
        except KeyboardInterrupt:
            said = f"{len(found) - len(cut_short)} of {count} levels were finished"
            more = f", and {len(cut_short)} stopped at the best found so far" if cut_short else ""
            common.warn(said + more, "interrupted")
            raise typer.Exit(common.INTERRUPTED) from None
        finally:
            columns = [*self.columns, "solution"]
            try:
                with interrupts.held():
                    keep(found)
                columns = columns if count == 1 else self.columns
            finally:
                left = [number for number in sorted(found) if not as_json or number in unprinted]
                report((self._row(number, found[number]) for number in left), as_json, columns)

    def _row(self, number: int, found: Solution) -> dict[str, Any]:
        row = {"level": number, **self.details.get(number, {}), **vars(found)}
        return row | {"seconds": round(found.seconds, 4)}
