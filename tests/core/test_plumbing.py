import threading
from collections import Counter

import pytest

import tickboard
from tickboard import Rng, TickboardError, othello, sokoban
from tickboard.core.files import decode_text, read_bytes, write_file
from tickboard.core.threads import map_threads


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    write_file(path := tmp_path / "save", "old")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(TickboardError, match="save: can't write it: No space left"):
        write_file(path, "new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_reading_names_the_file_and_the_limit(tmp_path):
    (path := tmp_path / "big").write_bytes(bytes(2**20 + 1))
    with pytest.raises(TickboardError, match="big: it is larger than the limit of 1 MiB"):
        read_bytes(path, 2**20)
    with pytest.raises(TickboardError, match="can't read it"):
        read_bytes(tmp_path, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["© Yoshio", "Café", "½ way", "“Große” – 5 €", ""])  # noqa: RUF001
def test_text_comes_back_as_it_was_written(title, encoding):
    text = f"; {title}\n#####\n#@$.#\n#####\n"
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("title", ["Cafe", "Café"])
def test_utf16_without_its_mark_is_named_as_the_cause(title, encoding):
    with pytest.raises(TickboardError, match="UTF-16 with a byte order mark"):
        decode_text(f"; {title}\n#####\n#@$.#\n#####\n".encode(encoding))


def test_a_few_chinese_characters_in_english_text_stay_utf8():
    text = "Levels by 笺抖藩癸, for beginners.\n" + "Push the boxes home.\n" * 9
    assert decode_text(text.encode()) == text


def test_threads_really_run_side_by_side_and_keep_order():
    meeting = threading.Barrier(3, timeout=30)
    assert map_threads(lambda n: (meeting.wait(), n * n)[1], range(6), 3) == [0, 1, 4, 9, 16, 25]


def test_an_error_on_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 // (n - 50), range(100), 4)


def test_shuffles_are_even():
    rng, orders = Rng(1), Counter()
    for _ in range(6000):
        rng.shuffle(items := [1, 2, 3])
        orders[tuple(items)] += 1
    assert len(orders) == 6
    assert all(900 < count < 1100 for count in orders.values())


@pytest.mark.parametrize("path", [-1, None, b"x", [1], "a\0b", "\ud800"])
def test_what_is_no_path_is_refused_by_every_reader_and_writer(path):
    for use in (
        tickboard.load,
        tickboard.Replay.load,
        othello.read_game,
        othello.read_games,
        othello.read_names,
        sokoban.read_collection,
        lambda path: othello.write_games(path, []),
        lambda path: sokoban.write_collection(path, []),
    ):
        with pytest.raises(tickboard.InvalidArgument, match="must be given as a path"):
            use(path)
