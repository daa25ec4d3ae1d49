import pytest

from tickboard import InvalidArgument
from tickboard.cards import balance, matrix, parse_cards


def test_each_cell_is_the_pairs_own_report_on_any_threads():
    decks = ["druid", "rogue", "shaman"]
    report = matrix(decks, 300, bot="random", seed=2, threads=2)
    for a, b in (0, 1), (0, 2), (1, 2):
        first, second = balance(decks[a], decks[b], 300, bots="random", seed=2).decks
        assert (report.rates[a][b], report.rates[b][a]) == (first.overall, second.overall)
    assert report.overall[1].wins == report.rates[1][0].wins + report.rates[1][2].wins
    assert (report.overall[1].games, report.rates[1][1]) == (600, None)


def test_the_command_takes_every_deck_or_codes(cli, tmp_path):
    (row,) = cli("cards", "matrix", "--games", 2, "--json", "-o", tmp_path / "a.png").rows
    assert row["decks"] == parse_cards().decks
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    code = parse_cards().deck_code("mage")
    lines = cli("cards", "matrix", code, code, "--games", 2, "--csv").out.splitlines()
    assert [line.split(",")[:3] for line in lines[1:3]] == [
        ["mage", "", "2"],
        ["mage", "mage (2)", "2"],
    ]
    assert "overall" in cli("cards", "matrix", "mage", "priest", "--games", 2).out


@pytest.mark.parametrize(
    "options", [{"decks": ["mage"]}, {"decks": "mage"}, {"games": 0}, {"bot": "x"}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(InvalidArgument):
        matrix(**options)
