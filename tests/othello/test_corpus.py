"""Real archives and the FFO positions, against figures that other programs worked out."""

import hashlib
import json
from functools import cache

import pytest
from support import SHARED

from tickboard import othello
from tickboard.othello import Stone

pytestmark = pytest.mark.corpus
DATA = SHARED / "othello" / "data"
ARCHIVES = [f"wthor/WTH_{year}.wtb" for year in (1977, 1985, 1997, 2001, 2004, 2021, 2025)]
ARCHIVES += ["pgn/WTHOR-1977.pgn", "pgn/WTH_1985.pgn", "pgn/WTH_2021.pgn"]


@cache
def expected():
    return json.loads((DATA / "expected.json").read_text(encoding="utf-8"))


def facts(game):
    end = game.end()
    return {
        "moves": game.moves,
        "passes": game.actions.count(othello.PASS),
        "finished": game.finished,
        "final_board": othello.format_position(end)[:64],
        "black_discs": len(end.bits_for(Stone.BLACK)),
        "white_discs": len(end.bits_for(Stone.WHITE)),
    }


def check_sample(game, sample):
    assert facts(game).items() <= sample.items()
    assert (game.margin if game.finished else None) == sample.get("black_margin")
    names = sample.get("tags", sample)
    assert game.black == (names.get("black") or names.get("Black") or names["PB"])
    assert game.white == (names.get("white") or names.get("White") or names["PW"])
    if "stored_score" in sample:
        assert (game.event, game.recorded_margin, int(game.tags["theoretical_score"])) == (
            sample["tournament"],
            2 * sample["stored_score"] - 64,
            sample["theoretical_score"],
        )


@pytest.mark.parametrize("name", ARCHIVES)
def test_archives(name):
    games = othello.read_games(DATA / name)
    rows, over = list(map(facts, games)), [game for game in games if game.finished]
    transcripts = othello.format_games(games, "transcript").encode()
    assert {
        "games": len(games),
        "total_moves": sum(len(row["moves"]) // 2 for row in rows),
        "total_passes": sum(row["passes"] for row in rows),
        "unfinished": len(games) - len(over),
        "finished_with_empties": sum(row["finished"] and "-" in row["final_board"] for row in rows),
        "black_wins": sum(game.margin > 0 for game in over),
        "white_wins": sum(game.margin < 0 for game in over),
        "draws": sum(game.margin == 0 for game in over),
        "sum_black_discs": sum(row["black_discs"] for row in rows),
        "sum_white_discs": sum(row["white_discs"] for row in rows),
        "transcripts_sha256": hashlib.sha256(transcripts).hexdigest(),
    }.items() <= expected()[name].items()
    assert all(game.margin == game.recorded_margin for game in over)
    for sample in expected()[name].get("samples", []):
        check_sample(games[sample["index"]], sample)


@pytest.mark.parametrize("name", ["wthor/WTHOR.JOU", "wthor/WTHOR.TRN"])
def test_name_files(name):
    names = othello.read_names(DATA / name)
    assert len(names) == expected()[name]["records"]
    assert all(names[int(at)] == text for at, text in expected()[name]["samples"].items())


@pytest.mark.parametrize(("name", "unsupported"), [("TestGames", []), ("test2", [1])])
def test_ggf(name, unsupported):
    skipped, wanted = [], expected()[f"ggf/{name}.ggf"]
    games = othello.read_games(DATA / f"ggf/{name}.ggf", skipped=lambda at, _: skipped.append(at))
    assert (skipped, len(games)) == (unsupported, wanted["games"] - len(unsupported))
    assert othello.parse_games(othello.format_games(games, "ggf")) == games
    for game in games:
        check_sample(game, wanted["samples"][game.number - 1])
        assert game.recorded_margin == game.margin


def ffo():
    for name in ("ffo/fforum-1-19.obf", "ffo/fforum-20-39.obf", "ffo/fforum-40-59.obf"):
        yield from zip(othello.read_games(DATA / name), expected()[name]["answers"], strict=True)


def test_ffo_1_to_44():
    engine = othello.Engine()
    for position, answer in ffo():
        assert len(position.start.empty_squares()) == answer["empties"]
        assert othello.format_position(position.start)[-1] == answer["to_move"]
        if answer["number"] <= 44:
            solved = engine.solve(position.start)
            assert (solved.score, solved.exact) == (answer["score"], True)
            assert solved.move in answer["best"]


def test_every_move_of_ffo_1_to_22_has_its_published_score():
    engine = othello.Engine()
    for position, _ in list(ffo())[:22]:
        ranked = engine.rank(position.start, depth=64)
        assert {move.action: f"{move.score:+}" for move in ranked} == position.notes
