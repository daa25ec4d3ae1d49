"""Mistakes that Sokoban programs are known to make."""

from tickboard.sokoban import Level, Play, SokobanPlus, check, parse_collection, solve

board = Level.from_text


def played(text, moves):
    play = Play(board(text))
    play.play(moves)
    return play


def counts(level):
    analysis = level.analysis()
    return len(analysis.pushers()), len(analysis.boxes()), len(analysis.goals())


def test_crlf_and_no_final_newline():
    found = parse_collection(b"\r\n\r\n".join([b"#####\r\n#@$.#\r\n#####"] * 2))
    assert [level.size for level in found] == [(5, 3), (5, 3)]


def test_pusher_on_goal():
    level = board("######|#+$  #|#    #|######")
    assert counts(level) == (1, 1, 1)
    assert check(level, "drruL")


def test_a_box_on_a_goal_is_a_box():
    level = board("######|#@$*.#|######")
    assert (check(level, "R").result, counts(level)) == ("illegal", (1, 2, 2))


def test_no_push_through_a_wall():
    assert check(board("######|#@#$.#|######"), "r")[:4] == ("illegal", 0, 0, 1)


def test_overshoot():
    play = played("#######|#@$ . #|#######", "RRR")
    assert check(play.level, "RRR").result == "unsolved"
    assert (play.is_solved(), play.undo(), play.is_solved()) == (False, True, True)


def test_undoing_a_walk_pulls_nothing():
    play = played("######|# @$.#|######", "l r l")
    for _ in range(3):
        assert play.undo()
        assert play.boxes()[0].position == (3, 1)


def test_unequal_counts():
    assert board("######|#@$$.#|######").problems() == ["it has 2 boxes, 1 goal"]


def test_decoration():
    assert played("#######|#@$.#*#|#######", "").deadlock() is None
    assert played("#######|#@$.#*#|#######", "R").is_solved()


def test_solved_at_the_start():
    level = board("#######|#@ *  #|#     #|#######")
    assert check(level, "").result == check(level, "r").result == "unsolved"
    assert check(level, "rRdrruL")


def test_an_open_board_does_not_wrap():
    assert check(board("@$."), "l").result == "illegal"
    assert not board("@$.").analysis().is_playable_area_confined()


def test_titles_that_look_like_rows():
    for title in ("#7 (2)", "3."):
        (level,) = parse_collection(f"{title}\n#####\n#@$.#\n#####")
        assert (level.title, level.height) == (title, 3)


def test_latin_1():
    assert parse_collection(b"#####\n#@$.#\n#####\nAuthor: Ren\xe9")[0].author == "René"


def test_a_count_split_over_lines():
    (level,) = parse_collection("17#|#@14-#|#15-#|#--$9-.--#|17#\n\n2(dr)1\n0R\n")
    assert level.saved_games[0].moves == "2(dr)10R"
    level = board("17#|#@14-#|#15-#|#3-$9-.-#|17#")
    assert played(str(level), "2(dr)1\n0R").lurd() == "drdr" + "R" * 10


def test_lost_case():
    level = board("#####|#@$.#|#####")
    assert check(level, "r")[:4] == ("wrong case", 0, 0, 1)
    assert check(level, "r", strict=False)


def test_tags_that_end_in_zero():
    level = board("#######|#@$$..#|#######", sokoban_plus=SokobanPlus("1 10", "10 1"))
    assert [goal.tag for goal in level.analysis().goals()] == [10, 1]


def test_freeze():
    assert played("#######|#.$$ .#|#     #|#@    #|#######", "").deadlock() == ("freeze", [9, 10])


def test_frozen_on_goals():
    level = board("#######|# **  #|#     #|#@$ . #|#######")
    assert Play(level).deadlock() is None
    assert check(level, "RR")


def test_matching():
    play = played("########|#. $ $ #|#      #|#@   . #|#      #|########", "")
    assert play.deadlock().kind == "matching"


def test_a_used_up_budget_is_unknown():
    assert solve(board("#######|#@$  .#|#######"), node_limit=1).result == "unknown"
