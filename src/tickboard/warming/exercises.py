"""Small uses of the product, which between them call every kernel with every type that it takes.

tools/test_wheel.py fails if a command or a tool needs one that is missing here.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import tickboard
from tickboard import Game, IllegalAction, Recorder, Replay, Simulation
from tickboard.core.usercode import import_object


def recorded_round(game: Simulation, seed: int) -> bytes:
    """The replay of a game between bots."""
    recorder = Recorder(game)
    # On the beach, `random` moves a signpost in every tick, which is like no real round.
    tickboard.run(recorder, "normal" if "normal" in game.bots() else "random", seed=seed)
    return recorder.replay().to_bytes()


def play(*names: str) -> None:
    """Just what the demo needs."""
    for name in names:
        replay = Replay.from_bytes(recorded_round(tickboard.new(name), 0))
        replay.verify()
        replay.play()


def _games(name: str) -> list[Game]:
    """One for each set of kernels that goes by this name."""
    if name == "own":
        from tickboard.warming.own_games import InTurns, Together

        return [InTurns(), Together()]
    variants = [{}, {"reverse": True}] if name == "sokoban" else [{}]
    return [tickboard.new(name, **options) for options in variants]


def _use(name: str) -> None:
    """What every game offers."""
    for game in _games(name):
        seat = game.to_act()[0]
        game.observation(seat)
        game.legal_actions(seat)
        game.resample(seat, 0)
        game.restarted(1).view(seat)
        for bot in game.bots():
            tickboard.run(game.clone(), bot, ticks=3)
            tickboard.run(Recorder(game.clone()), bot, ticks=3)
        tickboard.from_bytes(game.to_bytes()).picture()


def beach() -> None:
    from tickboard import beach

    _use("beach")
    beach.solve(beach.generate_puzzle(posts=1))
    board = beach.generate_arena().board()
    board.force_lure(0)
    board.force_tide_event(next(iter(beach.TideEvent)), 0)
    board.set_wrap(True)
    board.step(0, beach.Direction.UP)
    board.can_place_signpost(0, 0, 0)
    for index in range(board.width * board.height):
        board.place_signpost(0, *board.coords(index), beach.Direction.UP)
    board.newest_signpost_of(0)
    board.gull_may_stand(0, 0)
    board.remove_crabs_at(0, 0)


def cards() -> None:
    from tickboard import cards

    _use("cards")
    for bot in "greedy", "planner":
        cards.balance("mage", "warlock", games=2, bots=bot)
    game = cards.CardsGame()
    (seat,) = game.to_act()
    refused = min({*range(game.info.num_actions)} - {*game.legal_actions(seat)})
    with suppress(IllegalAction):
        game.tick([refused if each == seat else None for each in range(game.seats)])
    harness = cards.Harness()
    harness.summon("p1", "Leper Gnome")
    harness.activations("deathrattle", "p1")


def othello() -> None:
    from tickboard import othello
    from tickboard.othello.search import training

    _use("othello")
    othello.perft(2)
    othello.random_games(1)
    training.train(8, 0, 1, lambda share: None)


def sokoban() -> None:
    from tickboard import sokoban

    _use("sokoban")
    level = sokoban.generate()
    sokoban.solve(level, optimise="moves", time_limit=0.1)
    sokoban.Play(level).deadlock()
    for reverse in False, True:
        with suppress(IllegalAction):
            sokoban.Play(level, reverse=reverse).move("u")
    with TemporaryDirectory() as folder:
        Path(folder, "one.xsb").write_text("#####\n#@$.#\n#####")
        tickboard.new("sokoban", file=folder)


def batches(name: str) -> None:
    for game in _games(name):
        for threads in 1, 2:
            batch = tickboard.lab.Batch(game, size=2, threads=threads)
            batch.step(batch.legal_mask.argmax(axis=-1))


def _evaluate(kind: DTypeLike, seen: NDArray[Any], legal: NDArray[Any]) -> tuple[Any, Any]:
    return legal.astype(kind), np.zeros(len(legal))


def search(name: str) -> None:
    from tickboard.lab import MCTS, Batch

    guided = [MCTS(4, evaluate=partial(_evaluate, kind)) for kind in (np.float32, np.float64)]
    for game in _games(name):
        for searcher in MCTS(4, horizon=4, reuse=True), *guided:
            searcher.search(game)
            batch = Batch(game, size=2)
            for _ in range(2):
                batch.step(searcher.search_batch(batch).actions)


def equilibria() -> None:
    from tickboard.lab import CFR

    solver = CFR(_games("own")[0])
    solver.iterate(1)
    solver.exploitability()


def table(name: str) -> None:
    from tickboard.web import games, playback

    playback.warm_up(name)
    for warm_up in games.warm_ups_of(name):
        import_object(warm_up)()
