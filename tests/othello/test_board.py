"""`Board`, `Bitboard`, `Position` and `Stone`."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tickboard
from tickboard import othello
from tickboard.othello import Bitboard, Board, Format, Position, Stone

FULL = 2**64 - 1
masks = st.integers(0, FULL)


def test_the_empty_and_the_standard_board():
    assert Board.empty().empty_squares().count_set() == 64
    assert Board.standard().empty_squares().count_set() == 60
    assert Board.standard() == Board.default() == Board()


def test_stones_on_one_square_make_a_board_invalid():
    board = Board.empty()
    assert board.is_valid()
    board.place_stone_unchecked(Stone.Black, FULL)
    board.place_stone_unchecked(Stone.White, Bitboard(FULL))
    assert not board.is_valid()
    assert copy.deepcopy(board) == board


def test_placing_a_stone_flips_nothing():
    board = Board.empty()
    board.place_stone_unchecked(Stone.Black, Position(1))
    assert board != Board.empty()
    board = Board.standard()
    board.place_stone_unchecked(Stone.BLACK, Position("f5"))
    assert board.stone_at(Position("e5")) is Stone.WHITE


def test_removing_stones():
    board = Board.standard()
    board.remove_stone_unchecked(Stone.Black, board.bits_for(Stone.White))
    assert board == Board.standard()
    for stone in Stone:
        board.remove_stone_unchecked(stone, board.bits_for(stone))
    assert board == Board.empty()


def test_playing_the_first_move():
    board = Board.standard()
    first = next(board.moves_for(Stone.Black).hot_bits())
    board.play(Stone.Black, first)
    assert first == Position("d3")
    assert board != Board.standard()
    assert [str(at) for at in board.bits_for(Stone.BLACK)] == ["d3", "d4", "e4", "d5"]


def test_queries_of_the_standard_board():
    board = Board.standard()
    black, white = board.bits_for(Stone.Black), board.bits_for(Stone.White)
    assert (black, white) == (0x0000000810000000, 0x0000001008000000)
    assert black & white == 0
    assert black.count_set() == white.count_set()
    assert not board.is_legal_move(Stone.Black, Position(1))
    assert board.is_legal_move(Stone.Black, Position("f5"))
    assert board.moves_for(Stone.Black).count_set() == 4
    assert board.stone_at(Position(0x8000000)) is Stone.White
    assert board.stone_at(Position("a1")) is None


def test_a_board_from_two_bitboards():
    black, white = map(Board().bits_for, Stone)
    assert Board.try_from((black, white)) == Board.try_from((black.raw, white.raw)) == Board()
    with pytest.raises(othello.OthelloError, match=r"^overlapping pieces$"):
        Board.try_from((3, 6))


def test_boards_are_values():
    board, other = Board(), Board.empty()
    twins = [board.clone(), copy.copy(board), pickle.loads(pickle.dumps(board)), eval(repr(board))]
    other.clone_from(board)
    assert len({board, other, *twins, Board.from_dict(board.to_dict())}) == 1
    board.play(Stone.BLACK, "f5")
    assert all(twin == other != board for twin in twins)
    assert board != "a board"


def test_loading_validates():
    with pytest.raises(othello.OverlappingPieces):
        Board.from_dict({"black_stones": 1, "white_stones": 1})
    with pytest.raises(tickboard.FormatError, match="white_stones"):
        Board.from_dict({"black_stones": 1})


@pytest.mark.bounds
@given(masks, masks, st.integers(0, 63))
def test_an_illegal_move_never_crashes(black, white, square):
    board = Board.empty()
    board.place_stone_unchecked(Stone.BLACK, black)
    board.place_stone_unchecked(Stone.WHITE, white)
    board.play(Stone.WHITE, Position.from_index(square))
    assert Position.from_index(square) in board.bits_for(Stone.WHITE)
    assert board.moves_for(Stone.BLACK) & ~board.empty_squares() == 0


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Board().play("black", "f5"),
        lambda: Board().play(Stone.BLACK, 37),
        lambda: Board().moves_for(0),
        lambda: Board().bits_for(None),
        lambda: Board().place_stone_unchecked(Stone.BLACK, -1),
        lambda: Board(1),
        lambda: Board.try_from(5),
        lambda: Bitboard(2**64),
        lambda: Bitboard(1.5),
        lambda: Bitboard(1) << -1,
        lambda: Board().display().with_format("wide"),
    ],
)
def test_bad_arguments_are_refused(misuse):
    with pytest.raises(tickboard.InvalidArgument):
        misuse()


def test_the_standard_display():
    lines = str(Board().display().with_stone(Stone.BLACK)).splitlines(keepends=True)
    assert lines[0] == "    A   B   C   D   E   F   G   H\n"
    assert lines[1::2] == ["  +---+---+---+---+---+---+---+---+\n"] * 9
    assert lines[8] == "4 |   |   | * | W | B |   |   |   |\n"
    assert str(Board()) == "".join(lines).replace("*", " ")


def test_the_compact_display():
    assert str(Board().display().with_format(Format.Compact).with_stone(Stone.Black)) == (
        "   ABCDEFGH\n"
        "  +--------+\n"
        "1 |........|\n"
        "2 |........|\n"
        "3 |...*....|\n"
        "4 |..*WB...|\n"
        "5 |...BW*..|\n"
        "6 |....*...|\n"
        "7 |........|\n"
        "8 |........|\n"
        "  +--------+\n"
    )


def test_stones():
    assert list(Stone) == [Stone.BLACK, Stone.WHITE]
    assert [stone.flip() for stone in Stone] == [Stone.White, Stone.Black]


@given(masks, masks, st.integers(0, 70))
def test_bitboards_work_like_64_bit_numbers(first, second, places):
    board = Bitboard(first)
    for other in (second, Bitboard(second), np.uint64(second)):
        results = [board & other, board | other, board ^ other, other & board, other ^ board]
        assert results == [first & second, first | second, first ^ second, *results[:3:2]]
        assert {type(result) for result in results} == {Bitboard}
        assert (board < other, board == other) == (first < second, first == second)
    assert [~board, board << places, board >> places] == [
        FULL - first,
        (first << places) % 2**64,
        first >> places,
    ]
    assert hash(board) == hash(first)
    assert (board.count_set(), board.count_empty()) == (first.bit_count(), 64 - first.bit_count())
    assert sum(at.raw for at in board.hot_bits()) == sum(bit.raw for bit in board.bits()) == first


def test_an_operator_in_place_changes_no_other_bitboard():
    board = Bitboard.EMPTY
    board |= Position("h8")
    board <<= 2
    assert (board, Bitboard.EMPTY, Bitboard.FILLED) == (4, Bitboard(), FULL)
    assert Bitboard.EMPTY.is_empty()


def test_iterators_start_at_a1_and_know_their_length():
    corners = Position("h8") | Position("a1")
    hot, bits = corners.hot_bits(), corners.bits()
    assert (len(hot), len(bits)) == (2, 64)
    assert (next(hot), next(bits)) == (Position("a1"), 1 << 63)
    assert (len(hot), len(bits)) == (1, 63)
    assert (list(hot), list(bits)) == ([Position("h8")], [0] * 62 + [1])


@pytest.mark.parametrize("index", [0, 7, 37, 56, 63])
def test_every_way_to_name_a_position(index):
    rank, file, raw = index // 8, index % 8, 1 << 63 - index
    name, position = f"{'abcdefgh'[file]}{rank + 1}", Position.from_index(index)
    for value in (raw, Bitboard(raw), (rank, file), name, name.upper(), np.uint64(raw), position):
        assert Position(value) == Position.try_from(value) == position
    assert (position.index, position.rank, position.file, position.raw) == (index, rank, file, raw)
    assert position.to_notation() == name
    assert pickle.loads(pickle.dumps(position)) == Position(rank, file) == Bitboard(raw)


def test_positions_are_ordered_by_mask_and_combine_into_bitboards():
    assert Position("a1") > Position("b1") > Position("h8")
    assert type(Position("b1") << 1) is type(~Position("b1")) is Bitboard


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0, 3, -1, 2**64, Bitboard(), None], "expected exactly one set bit"),
        (["", "i1", "a9", "a10", "5f"], "invalid notation"),
        ([(8, 0), (0, -1), (1, 2, 3)], "rank or file out of range (expected [0, 8))"),
    ],
)
def test_what_is_no_position(values, message):
    for value in values:
        with pytest.raises(othello.PositionError) as caught:
            Position(value)
        assert str(pickle.loads(pickle.dumps(caught.value))) == message
    with pytest.raises(othello.OutOfRange):
        Position.from_index(64)


def test_a_board_with_overlapping_stones_survives_pickling():
    board = Board()
    board.place_stone_unchecked(Stone.BLACK, Position("d4"))
    assert not board.is_valid()
    assert pickle.loads(pickle.dumps(board)) == board
