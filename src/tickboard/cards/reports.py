"""What a balance run found, as data, CSV and a chart."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from tickboard.play.statistics import WinRate

if TYPE_CHECKING:
    from PIL.Image import Image


class CardReport(Struct, frozen=True):
    """The deck's wins in the games where a card was in hand after the mulligan, or was played."""

    name: str
    copies: int
    drawn: WinRate
    played: WinRate


class DeckReport(Struct, frozen=True, rename={"hero_class": "class"}):
    """A draw counts as a game that was not won."""

    name: str
    hero_class: str
    bot: str
    overall: WinRate
    going_first: WinRate
    going_second: WinRate
    cards: tuple[CardReport, ...]

    def ranked(self) -> list[CardReport]:
        """The cards, from the best win rate when drawn to the worst."""
        return sorted(self.cards, key=lambda card: -(card.drawn.rate or 0))


class _Report(Struct, frozen=True):
    def to_dict(self) -> dict[str, Any]:
        """The report as dicts, lists and numbers, ready for JSON."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields


class BalanceReport(_Report, frozen=True):
    """The win rates from `balance`, for each deck and each of its cards.

    `first_player` is the win rate of whoever went first, leaving out draws.
    `first_player_advantage` is that rate minus 50%.
    """

    games: int
    wins: tuple[int, int]
    draws: int
    seconds: float
    seed: int
    mean_turns: float
    mean_actions: float
    first_player: WinRate
    first_player_advantage: float | None
    decks: tuple[DeckReport, DeckReport]

    def to_csv(self) -> str:
        """The report as CSV text, with a row for each win rate."""
        return _csv(("side", "deck", "card", "when"), self._rates())

    def chart(self) -> Image:
        """A Pillow image of each deck's win rate, and of its cards' win rates."""
        from tickboard.cards.display.chart import Rates, draw_chart  # Pillow is slow to import

        decks = [
            Rates(f"{deck.name}, played by {deck.bot}", deck.overall, cards)
            for deck in self.decks
            for cards in [[(card.name, card.drawn, card.played) for card in deck.ranked()]]
        ]
        games = f"{self.games:,} games, {self.draws:,} draws"
        return draw_chart(f"{games}. The first player wins {self.first_player}.", decks)

    def _rates(self) -> Iterator[tuple[str, str, str, str, WinRate]]:
        yield "", "", "", "first player", self.first_player
        for side, deck in zip("AB", self.decks, strict=True):
            yield side, deck.name, "", "overall", deck.overall
            yield side, deck.name, "", "going first", deck.going_first
            yield side, deck.name, "", "going second", deck.going_second
            for card in deck.ranked():
                yield side, deck.name, card.name, "drawn", card.drawn
                yield side, deck.name, card.name, "played", card.played


class MatrixReport(_Report, frozen=True):
    """The win rates from `matrix`. `rates[a][b]` is how often deck `a` beat deck `b`.

    Each pair played `games` games, and a draw counts as not won. `rates[a][a]` is None.
    """

    decks: tuple[str, ...]
    bot: str
    games: int
    seconds: float
    seed: int
    rates: tuple[tuple[WinRate | None, ...], ...]
    overall: tuple[WinRate, ...]

    def ranked(self) -> list[int]:
        """The decks' indices, from the best overall win rate to the worst."""
        return sorted(range(len(self.decks)), key=lambda deck: -self.overall[deck].wins)

    def to_csv(self) -> str:
        """A row for each deck against all the others, and against each."""
        rows = (
            (deck, other, rate)
            for deck, overall, rates in zip(self.decks, self.overall, self.rates, strict=True)
            for other, rate in [("", overall), *zip(self.decks, rates, strict=True)]
            if rate is not None
        )
        return _csv(("deck", "against"), rows)

    def chart(self) -> Image:
        """A Pillow image of the win rate of each deck against each other one."""
        from tickboard.cards.display.chart import draw_matrix

        order = self.ranked()
        rows = [[*(self.rates[a][b] for b in order), self.overall[a]] for a in order]
        caption = f"{self.games:,} games for each pair, played by {self.bot}."
        return draw_matrix(caption, [self.decks[deck] for deck in order], rows)


def _csv(labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Each row is its labels and a rate."""
    writer = csv.writer(out := io.StringIO(), lineterminator="\n")
    writer.writerow([*labels, "games", "wins", "win_rate", "low", "high"])
    for *texts, found in rows:
        shares = (found.rate, found.low, found.high)
        numbers = ["" if found.rate is None else f"{share:.4f}" for share in shares]
        writer.writerow([*map(_as_text, texts), found.games, found.wins, *numbers])
    return out.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would take these for formulas."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
