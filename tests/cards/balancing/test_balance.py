import csv
import io
import pickle
from collections import Counter
from functools import partial

import pytest
from cards.engine.test_rules import do, minion, on
from cards.wild import as_toml

import tickboard
from tickboard import InvalidArgument
from tickboard.cards import CardsGame, Deck, balance, events, parse_cards
from tickboard.cards.balancing.matchups import Matchup
from tickboard.cards.game import greedy_bot
from tickboard.core.rng import derive_seed

pytestmark = pytest.mark.bounds


def timeless(report):
    return report.to_dict() | {"seconds": None}


def test_the_report_is_what_the_games_own_logs_add_up_to():
    counts = Counter()
    for number in range(40):
        game = CardsGame(seed := derive_seed(7, number), "mage,warlock")
        tickboard.run(game, ["greedy", "random"], seed=seed, ticks=2)
        drawn = {card["name"] for card in game.view(0)["players"][0]["hand"]}
        played = set()
        while not game.is_over():
            tickboard.run(game, ["greedy", "random"], seed=seed, ticks=1)
            for event in game.events(0):
                match event:
                    case events.Drew(seat=0):
                        drawn.add(event.card)
                    case events.Summoned(card, from_hand=True) | events.SpellCast(card):
                        played |= {card.name} if card.seat == 0 else set()
        counts.update([("drawn", name) for name in drawn] + [("played", name) for name in played])
        counts.update({"wins": game.scores()[0], "first": game.view()["starter"] == 0})
    mage, _ = balance("mage", "warlock", 40, bots=["greedy", "random"], seed=7).decks
    assert (mage.overall.wins, mage.going_first.games) == (counts["wins"], counts["first"])
    assert mage.overall.wins > 30
    for card in mage.cards:
        assert card.drawn.games == counts["drawn", card.name]
        assert card.played.games == counts["played", card.name]


def test_a_seed_gives_one_report_on_any_threads_and_in_any_pieces():
    reports = [balance("mage", "warrior", 900, bots="random", seed=3, threads=n) for n in (1, 3)]
    matchup = pickle.loads(pickle.dumps(Matchup.of(("mage", "warrior"), "random", None, 3)))
    tally = matchup.play(range(77, 900)) + matchup.play(range(77))
    assert timeless(reports[0]) == timeless(reports[1]) == timeless(matchup.report(tally, 0))
    assert timeless(balance("mage", "warrior", 900, bots="random", seed=4)) != timeless(reports[0])
    report = reports[0]
    assert sum(report.wins) + report.draws == report.games == 900
    assert report.first_player.wins == sum(deck.going_first.wins for deck in report.decks)


# Not one that compiled play knows, yet ours, so it is given the same seeds.
own_bot = partial(greedy_bot)


def test_a_bot_in_python_is_counted_like_a_compiled_one():
    own, compiled = (
        balance("warrior", "mage", 6, bots=["random", bot]).to_csv()
        for bot in (f"{__file__}:own_bot", "greedy")
    )
    assert own == compiled


def deck_with(card):
    others = [name for name in parse_cards().deck("mage").cards if name != "Fireball"]
    return Deck("=cmd", "mage", (*others, card["name"], card["name"]))


def test_a_stronger_card_ranks_first_and_names_stay_text():
    card = minion("+Giant", attack=12, health=12)
    report = balance(deck_with(card), "mage", 400, cards=as_toml(card))
    assert report.decks[0].ranked()[0].name == "+Giant"
    assert report.decks[0].overall.low > 0.6
    rows = list(csv.DictReader(io.StringIO(report.to_csv())))
    assert [rows[4][key] for key in ("deck", "card", "when")] == ["'=cmd", "'+Giant", "drawn"]
    assert int(rows[1]["wins"]) == report.wins[0]
    assert report.chart().width > 1000


def test_a_card_that_can_be_played_for_ever_ends_in_a_draw():
    card = minion("Yo-yo", on("battlecry", do("armor", amount=1), do("return_to_hand", "self")))
    report = balance(deck_with(card), "mage", 4, cards=as_toml(card))
    assert report.draws > 0


@pytest.mark.parametrize(
    "options", [{"games": 0}, {"bots": "gredy"}, {"bots": []}, {"threads": 0}, {"seed": -1}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(InvalidArgument):
        balance("mage", "mage", **options)
