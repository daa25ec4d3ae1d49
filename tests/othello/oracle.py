"""Othello the slow, obvious way, on a string of 64 marks, to check the kernels against."""

import random

from tickboard import othello

DIRECTIONS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
OTHER = {"X": "O", "O": "X"}

PASSING = "f5f6d3g5h5h4g7h6"
WIPE_OUT = "f5f6d3e3f3f4f7c3b2"


def flipped(cells, mover, square):
    found = []
    for down, across in DIRECTIONS if cells[square] == "-" else ():
        row, column, run = square // 8 + down, square % 8 + across, []
        while 0 <= row < 8 and 0 <= column < 8:
            mark = cells[8 * row + column]
            if mark != OTHER[mover]:
                found += run if mark == mover else []
                break
            run.append(8 * row + column)
            row, column = row + down, column + across
    return found


def moves(cells, mover):
    return [at for at, mark in enumerate(cells) if mark == "-" and flipped(cells, mover, at)]


def after(cells, mover, square):
    changed = {square, *flipped(cells, mover, square)}
    return "".join(mover if at in changed else mark for at, mark in enumerate(cells))


def margin(cells, mover):
    lead = cells.count(mover) - cells.count(OTHER[mover])
    return lead + cells.count("-") * ((lead > 0) - (lead < 0))


def move_scores(cells, mover):
    """Every action's exact score, by minimax with no pruning."""
    other = OTHER[mover]
    scores = {at: -score(after(cells, mover, at), other) for at in moves(cells, mover)}
    if not scores and moves(cells, other):
        return {othello.PASS: -score(cells, other)}
    return scores


def score(cells, mover):
    return max(move_scores(cells, mover).values(), default=margin(cells, mover))


def scattered(seed, empties):
    """Marks thrown down at random, so mostly a board that no game reaches."""
    rng = random.Random(seed)
    cells = rng.choices("XO", [share := rng.random(), 1 - share], k=64)
    for at in rng.sample(range(64), empties):
        cells[at] = "-"
    return "".join(cells), rng.choice("XO")


def random_record(seed, empties=0):
    rng, game = random.Random(seed), othello.OthelloGame()
    while not game.is_over() and game.view()["board"].count("-") > empties:
        (seat,) = game.to_act()
        game.tick([None] * seat + [rng.choice(game.legal_actions(seat))])
    return othello.GameRecord(game.history())


def position(black, white, mover=othello.Stone.BLACK):
    """A game from the names of each side's squares."""
    masks = (sum(othello.Position(name).raw for name in side.split()) for side in (black, white))
    return othello.Game.from_state(othello.Board(*masks), mover, False)
