"""What one tick changes of a beach, found without describing all of it again."""

from bisect import bisect_right

from tickboard.beach import Board
from tickboard.beach.drawing.picture import TIER_SCORES
from tickboard.beach.model.stored import CRAB_KINDS, describe_posts
from tickboard.beach.rules.state import CREATURE, HEAD_BYTES, SLOT_BYTES, TILE, head_offset
from tickboard.web.table import State

_CRABS, _CREATURES = (head_offset(name) // 4 for name in ("crab_count", "creature_count"))
_SCORES = slice(head_offset("scores"), head_offset("spawned"))
_EVENT = slice(head_offset("last_event_tick"), head_offset("scores"))
_LURE = slice(head_offset("lure_left"), head_offset("lure_cooldown"))
_DETAIL = dict(TILE.fields or ())["detail"][1]

CREATURE_LAYOUT = {
    "size": SLOT_BYTES,
    "offsets": {name: field[1] for name, field in dict(CREATURE.fields or ()).items()},
    "kinds": list(CRAB_KINDS),
}
"""Creatures move in every tick, so they travel as the state holds them, for the page to unpack."""


def tiers_of(scores: list[int]) -> list[int]:
    return [bisect_right(TIER_SCORES, score) for score in scores]


class Changes:
    """It follows the entries that a page draws. The others stay as they were last sent whole."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._tiles = self._scores = self._lure = b""
        self._rare: object = None
        self._details = slice(_DETAIL, board.width * board.height * TILE.itemsize, TILE.itemsize)

    def since_last(self) -> State | None:
        """None after what is rare: a tide event, the surge, or a turnstile or castle changing."""
        board = self._board
        data, words = board._bytes, board._words
        slots = data[board._slots_start : board._slots_start + SLOT_BYTES * words[_CREATURES]]
        changes: State = {"tick": board.ticks, "creatures": (words[_CRABS], slots.tobytes())}
        if (tiles := data[HEAD_BYTES : board._slots_start].tobytes()) != self._tiles:
            self._tiles = tiles
            changes["posts"] = [post[:-1] for post in describe_posts(board._fields)]
        if (scores := data[_SCORES].tobytes()) != self._scores:
            self._scores, points = scores, board.scores()
            changes |= {"scores": points, "tiers": tiers_of(points)}
        if (lure := data[_LURE].tobytes()) != self._lure:
            self._lure, changes["lure"] = lure, board.lure()
        rare, self._rare = (
            self._rare,
            (tiles[self._details], data[_EVENT].tobytes(), board.in_surge()),
        )
        return changes if rare == self._rare else None
