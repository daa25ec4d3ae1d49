import pytest
from cards.content.test_cards import table

import tickboard
from tickboard.cards import balance

pytestmark = pytest.mark.bounds

WINS = {
    "buffs in order": lambda: table(
        "Inner Fire",
        "Divine Spirit",
        "Divine Spirit",
        own=["Oasis Snapjaw"],
        enemy=["War Golem"],
        p2={"health": 28},
    ),
    "past a Taunt": lambda: table(
        "Ironbeak Owl", "Bloodlust", own=["Wisp"] * 3, enemy=["Sunwalker"], p2={"health": 12}
    ),
    "an option": lambda: table(
        "Druid of the Claw", "Savage Roar", enemy=["Chillwind Yeti"], p2={"health": 8}
    ),
    "Spell Damage first": lambda: table(
        "Frostbolt",
        "Ice Lance",
        "Fireball",
        "Kobold Geomancer",
        enemy=["Raid Leader"],
        p2={"health": 16},
    ),
    "its own minion": lambda: table(
        "Grommash Hellscream", "Inner Rage", enemy=["Magma Rager"], p2={"health": 12}
    ),
    "twice from hand": lambda: table(
        "Leeroy Jenkins", "Shadowstep", "Cold Blood", enemy=["Wisp"], p2={"health": 16}
    ),
}


@pytest.mark.parametrize("name", WINS)
def test_it_finds_a_win_that_takes_several_actions(name):
    game = WINS[name]().game
    while game.to_act() == [0]:
        tickboard.run(game, "planner", ticks=1)
    assert game.scores() == [1, 0]


def test_it_clears_what_would_kill_it():
    game = table(own=["War Golem"], enemy=["Wisp", "Magma Rager"], p1={"health": 5, "mana": 0}).game
    assert (
        game.action_name(tickboard.bot(game, "planner")(game, 0, 0))
        == "attack with own:0 on enemy:1"
    )


def test_it_beats_greedy():
    report = balance("druid", "druid", 100, bots=["planner", "greedy"])
    assert report.decks[0].overall.low > 0.5
