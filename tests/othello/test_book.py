"""Opening books, against counts made from the games' text."""

import _thread
import pickle
import random
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from othello.oracle import PASSING, WIPE_OUT, random_record
from xxhash import xxh3_64_intdigest

import tickboard
from tickboard import othello
from tickboard.othello import Book, Game, GameRecord, Stone
from tickboard.othello.positions import format_cells

FIXTURES = Path(__file__).parent.parent / "fixtures" / "othello"


def after(moves):
    return GameRecord(moves).end()


def book_of(*games, plies=20):
    """Each game is its moves, and Black's margin."""
    book = Book()
    book.add_games([GameRecord(moves, recorded_margin=by) for moves, by in games], plies=plies)
    return book


def plain_form(game, action):
    """The least of the eight images of a move on a board, as the mover sees it."""
    cells = list(format_cells(game))
    if game.current_turn is Stone.WHITE:
        cells = [{"X": "O", "O": "X"}.get(cell, cell) for cell in cells]
    cells[action] = "*"
    grid = np.array(cells).reshape(8, 8)
    return min("".join(np.rot90(side, n).ravel()) for side in (grid, grid.T) for n in range(4))


def test_every_count_matches_a_plain_tally():
    records = [random_record(seed) for seed in range(25)]
    assert any(othello.PASS in record.actions for record in records)
    turns = [
        (game, action, record.margin * (1 if game.current_turn is Stone.BLACK else -1))
        for record in records
        for game, action in zip(record.positions(), record.actions, strict=False)
        if action != othello.PASS
    ]
    margins = defaultdict(list)
    for game, action, margin in turns:
        margins[plain_form(game, action)].append(margin)
    book = Book()
    assert book.add_games(iter(records), plies=60) == 25
    for game, _, _ in turns[::5]:
        forms = {plain_form(game, square.index) for square in game.moves()} & set(margins)
        moves = book.moves(game)
        assert sorted(plain_form(game, move.action) for move in moves) == sorted(forms)
        for move in moves:
            found = np.array(margins[plain_form(game, move.action)])
            assert (move.games, move.score) == (len(found), None)
            assert (move.wins, move.draws, move.losses) == tuple(
                (np.sign(found) == sign).sum() for sign in (1, 0, -1)
            )
            assert move.mean_margin == pytest.approx(found.mean())


def test_mirror_images_and_other_move_orders_are_one_position():
    book = book_of(("f5d6c3d3c4f4", 4), ("f5d6c4d3c3f4", -2), ("e6f4c3c4d3d6", None))
    (first,) = book.moves(Game())
    assert (first.move, first.games, first.wins, first.losses) == ("f5", 3, 1, 1)
    assert [(move.move, move.games) for move in book.moves(after("f5d6"))] == [("c3", 2), ("c4", 1)]
    (last,) = book.moves(tickboard.new("othello", moves="e6f4d3c4c3"))
    assert (last.move, last.games, last.mean_margin) == ("d6", 3, -1)


def test_only_the_first_plies_count_and_a_pass_is_none():
    book = book_of((PASSING + "c5d6", 2), plies=9)
    passed = GameRecord(PASSING + "pa").end()
    assert [(move.move, move.losses) for move in book.moves(passed)] == [("c5", 1)]
    assert book.moves(after(PASSING + "c5")) == book.moves(after(WIPE_OUT)) == []
    assert len(book) == 9


def test_the_best_move_needs_more_than_one_lucky_game_and_is_never_one_that_only_lost():
    games = [("f5d6", -2)] * 12 + [("f5d6", 2)] * 8 + [("f5f6", -30)]
    assert book_of(*games).best_move(after("f5")).move == "d6"
    assert book_of(("f5f4", 10)).best_move(after("f5")) is None


def test_the_engine_uses_its_book_unless_told_how_far_to_search(tmp_path):
    book_of(("f5f4", -10)).save(tmp_path / "a.book")
    engine, game = othello.Engine(1, book=tmp_path / "a.book"), after("c4")
    for each in (engine, pickle.loads(pickle.dumps(engine))):
        found = each.search(game, time_limit=5)
        assert (found.move, found.score, found.from_book, found.nodes) == ("c5", 10, True, 0)
    for limit in ({"depth": 6}, {"nodes": 5000}):
        assert not engine.search(game, **limit).from_book
    assert not engine.search(after("c4e3"), time_limit=0.01).from_book
    assert othello.Engine(1).search(game).from_book
    assert not othello.Engine(1, book=False).search(game, time_limit=0.01).from_book
    assert othello.Engine(1, book=Book()).book_move(game) is None


def check_minimax(book, game):
    """Gives the searched positions below `game`."""
    found = {game}
    for move in book.moves(game):
        (child := game.clone()).play(move.move)
        if replies := book.moves(child):
            assert move.score == -max(reply.score for reply in replies)
            found |= check_minimax(book, child)
    return found


def test_a_grown_book_is_minimaxed_and_alike_on_any_number_of_threads(tmp_path):
    for threads in (1, 3):
        book, heard = Book(), []
        assert othello.grow_book(book, 30, depth=4, threads=threads, progress=heard.append) == 30
        assert (len(book), heard) == (30, list(range(1, 31)))
        book.save(tmp_path / f"{threads}.book")
    assert (tmp_path / "1.book").read_bytes() == (tmp_path / "3.book").read_bytes()
    assert len(check_minimax(book, Game())) >= 30
    othello.grow_book(book, 10, depth=4, start=after("f5f4e3"))
    assert len(book) == 40
    check_minimax(book, Game())


def test_growing_through_passes_to_the_end_finds_the_exact_score():
    engine = othello.Engine(1)
    for seed in range(12):
        game, book = random_record(seed, 5).end(), Book()
        assert othello.grow_book(book, 1000, depth=1, start=game) < 1000
        if game.moves():
            assert book.best_move(game).score == engine.solve(game).score


def test_ctrl_c_keeps_what_was_grown():
    def interrupt(done):
        if done == 5:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        othello.grow_book(book := Book(), 10_000, depth=6, threads=2, progress=interrupt)
    assert 5 <= len(book) < 1000
    check_minimax(book, Game())


def test_the_shipped_book_is_minimaxed_and_knows_the_weak_second_move():
    book = Book.shipped()
    assert len(check_minimax(book, Game())) >= len(book) >= 100
    assert [move.move for move in book.moves(after("f5"))][2:] == ["f4"]


def test_a_file_of_version_1_still_opens(tmp_path):
    book = Book.load(FIXTURES / "version-1.book")
    assert book.moves(after("f5")) == [
        othello.BookMove(43, 2, 1, 0, 1, 3.0, 1.5, 12),
        othello.BookMove(45, 1, 0, 1, 0, 0.0, None, 0),
    ]
    book.save(tmp_path / "again.book")
    assert (tmp_path / "again.book").read_bytes() == (FIXTURES / "version-1.book").read_bytes()


def resealed(data):
    return data[:-8] + struct.pack("<Q", xxh3_64_intdigest(data[:-8]))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: b"", "empty"),
        (lambda data: b"f5d6c3\n", "not a Tickboard opening book"),
        (lambda data: data[:5], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\n", "checksum"),
        (lambda data: data[:8] + b"\2" + data[9:], "format version 2, newer"),
        (lambda data: resealed(data[:14] + b"\xff" * 16 + data[30:]), "move 1 is not valid"),
        (lambda data: resealed(data[:31] + bytes(4) + data[35:]), "move 1 is not valid"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, spoil, reason):
    (path := tmp_path / "bad.book").write_bytes(spoil((FIXTURES / "version-1.book").read_bytes()))
    with pytest.raises(tickboard.FormatError, match=rf"bad\.book.*{reason}"):
        Book.load(path)


def test_no_changed_bit_goes_unnoticed(tmp_path):
    whole, rng = (FIXTURES / "version-1.book").read_bytes(), random.Random(0)
    for at in range(len(whole)):
        (data := bytearray(whole))[at] ^= 1 << rng.randrange(8)
        (tmp_path / "bad.book").write_bytes(data)
        with pytest.raises(tickboard.FormatError):
            Book.load(tmp_path / "bad.book")


@pytest.mark.parametrize(
    "call",
    [
        lambda: Book().add_games("games.pgn"),
        lambda: Book().add_games(["f5"]),
        lambda: Book().add_games([], plies=0),
        lambda: Book().moves("f5"),
        lambda: othello.grow_book("a.book", 1),
        lambda: othello.grow_book(Book(), 0),
        lambda: othello.Engine(1, book=3),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(tickboard.InvalidArgument):
        call()


def test_the_commands_build_one_book_from_games_and_self_play(cli, tmp_path):
    book, games = tmp_path / "my.book", tmp_path / "games.pgn"
    othello.write_games(games, [GameRecord(WIPE_OUT), GameRecord("f5d6c3", recorded_margin=-4)])
    (added,) = cli("othello", "book", "add", book, games, games, "--plies", 2, "--json").rows
    assert added == {"games": 4, "left_out": 0, "positions": 2}
    assert cli("othello", "book", "grow", book, "--positions", 3, "--depth", 2).code == 0
    for position in ("F5", othello.format_position(after("f5"))):
        rows = cli("othello", "book", "show", "--book", book, "--json", "--", position).rows
        assert {row["move"]: (row["games"], row["mean_margin"], row["depth"]) for row in rows} == {
            "f6": (2, -64, 2),
            "d6": (2, 4, 2),
            "f4": (0, None, 2),
        }
    assert "f5" in cli("othello", "book", "show").out
    assert "no moves" in cli("othello", "book", "show", WIPE_OUT).err
    assert cli("othello", "book", "show", "f5a1").code == 2


def test_a_command_that_fails_changes_no_file(cli, tmp_path):
    book, games = tmp_path / "my.book", tmp_path / "games.txt"
    games.write_text("f5d6\nf5a1\n")
    assert cli("othello", "book", "add", book, games, "--strict").code == 2
    assert cli("othello", "book", "add", book, games, tmp_path / "missing.txt").code == 2
    assert not book.exists()
    swapped = cli("othello", "book", "add", games, book)
    assert (swapped.code, games.read_text()) == (2, "f5d6\nf5a1\n")
    assert "not a Tickboard opening book" in swapped.err
