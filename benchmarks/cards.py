"""Games a second, and the cost of each call from Python. One thread."""

import itertools
import random
import subprocess
import sys

from harness import heading, seconds_per_call, show

import tickboard
from tickboard import cards

DECKS = ("mage", "warrior", "warlock")


def whole_games():
    heading("Whole games, through cards.balance")
    for bots, games in ("random", 5_000), ("greedy", 1_000):
        for pair in itertools.combinations(DECKS, 2):
            report = min((cards.balance(*pair, games, bots=bots) for _ in range(3)), key=seconds)
            rate, note = games / report.seconds, f"{report.mean_actions:.0f} actions a game"
            show(f"{bots} bots, {pair[0]} against {pair[1]}", f"{rate:,.0f} games/s", note)
    game, seeds = tickboard.new("cards"), itertools.count()
    each = seconds_per_call(lambda: tickboard.run(game.restarted(next(seeds))), repeat=3)
    show("random bots, tickboard.run on each game", f"{1 / each:,.0f} games/s")


def random_deck(library, rng):
    hero_class = rng.choice(library.classes)
    fitting = [c for c in library if c.collectible and c.hero_class in (hero_class, "neutral")]
    copies = [card.name for card in fitting for _ in range(2 - card.legendary)]
    return cards.Deck("random", hero_class, tuple(rng.sample(copies, 30)))


def whole_set():
    heading("The whole set")
    library, rng = cards.load_cards(), random.Random(1)
    pairs = [[random_deck(library, rng) for _ in range(2)] for _ in range(30)]
    reports = [
        min((cards.balance(*pair, 1_000, bots="random") for _ in range(3)), key=seconds)
        for pair in pairs
    ]
    rate, slowest = 30_000 / sum(map(seconds, reports)), 1_000 / max(map(seconds, reports))
    note = f"the slowest pair: {slowest:,.0f}"
    show("random bots, 30 pairs of random decks", f"{rate:,.0f} games/s", note)
    duels = [cards.balance(deck, deck, 100, bots=["planner", "greedy"]) for deck in library.decks]
    wins, rate = [duel.wins[0] for duel in duels], 900 / sum(map(seconds, duels))
    note = f"wins {sum(wins)} of 900; {min(wins)} to {max(wins)} of each 100"
    show("planner against greedy, each deck against itself", f"{rate:,.0f} games/s", note)
    timed = "import timeit, tickboard.cards as c; "
    timed += "print(timeit.timeit(c.load_cards, 'import gc; gc.enable()', number=1))"
    loads = [float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(5)]
    show("loading the built-in library, median of 5", f"{sorted(loads)[2]:.3f} s")


def seconds(report):
    return report.seconds


def single_calls():
    heading("Calls from Python, in mid-game")
    game = tickboard.new("cards", seed=1)
    tickboard.run(game, seed=1, ticks=50)
    (seat,) = game.to_act()
    move = [None] * seat + [game.legal_actions(seat)[-1]]
    names = {"game": game, "seat": seat, "snapshot": game.snapshot(), "move": move}
    for statement in (
        "game.snapshot()",
        "game.restore(snapshot)",
        "game.clone()",
        "game.state_hash()",
        "game.tick(move); game.restore(snapshot)",
        "game.legal_actions(seat)",
        "game.observation(seat)",
        "game.resample(seat, 1)",
        "game.view(seat)",
    ):
        show(statement, f"{seconds_per_call(statement, 3, names) * 1e6:.2f} µs")


if __name__ == "__main__":
    whole_games()
    whole_set()
    single_calls()
