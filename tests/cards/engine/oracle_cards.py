"""Every built-in card as plain Python, for the oracle. `e` is an `oracle.Effect`."""

from collections.abc import Callable
from typing import NamedTuple


class Trigger(NamedTuple):
    on: str
    effect: Callable
    when: Callable = lambda holder, it, other: True
    provided: Callable = lambda holder, it: True
    needs_slot: bool = False


class Card(NamedTuple):
    kind: str
    cost: int
    attack: int = 0
    health: int = 0
    triggers: tuple = ()
    keywords: tuple = ()
    targets: Callable | None = None
    effect: Callable | None = None
    aura: tuple | None = None
    stat_aura: Callable | None = None
    overload: int = 0


def minion(cost, attack, health, *triggers, keywords="", **more):
    return Card("minion", cost, attack, health, triggers, tuple(keywords.split()), **more)


def spell(cost, effect, targets=None, kind="spell", **more):
    return Card(kind, cost, effect=effect, targets=targets, **more)


def secret(cost, *trigger, **more):
    return Card("secret", cost, triggers=(Trigger(*trigger, **more),))


def cry(effect):
    return Trigger("battlecry", effect)


def rattle(effect):
    return Trigger("deathrattle", effect)


def summons(name):
    return lambda e: e.summon(name)


def hurts(amount):
    return lambda e: e.damage(e.target, amount)


def sweeps(amount):
    return lambda e: e.damage(e.game.minions(), amount)


def draws(e):
    e.draw()


def anyone(me, c):
    return True


def a_minion(me, c):
    return c.kind == "minion"


def own(holder, it, other):
    return it.owner is holder.owner


def enemy(holder, it, other):
    return it.owner is not holder.owner


def itself(holder, it, other):
    return it is holder


def any_minion(holder, it, other):
    return it.kind == "minion"


def own_minion(*event):
    return own(*event) and any_minion(*event)


def enemy_minion(*event):
    return enemy(*event) and any_minion(*event)


def others(e):
    return e.game.minions(e.me, but=e.source)


# fmt: off
CARDS = {
    "hero": Card("hero", 0, 0, 30),
    "Wisp": minion(0, 1, 1),
    "Chillwind Yeti": minion(4, 4, 5),
    "Sen'jin Shieldmasta": minion(4, 3, 5, keywords="taunt"),
    "Argent Squire": minion(1, 1, 1, keywords="divine_shield"),
    "Wolfrider": minion(3, 3, 1, keywords="charge"),
    "Worgen Infiltrator": minion(1, 2, 1, keywords="stealth"),
    "Young Dragonhawk": minion(1, 1, 1, keywords="windfury"),
    "Emperor Cobra": minion(3, 2, 3, keywords="poisonous"),
    "Vicious Scalehide": minion(2, 1, 3, keywords="lifesteal rush"),
    "Faerie Dragon": minion(2, 3, 2, keywords="elusive"),
    "Kobold Geomancer": minion(2, 2, 2, aura=("spell damage",)),
    "Amani Berserker": minion(
        2, 2, 3, stat_aura=lambda g, a, m: (3 * (m is a and m.damage > 0), 0)),
    "Dire Wolf Alpha": minion(2, 2, 2, stat_aura=lambda g, a, m: (m in g.neighbours(a), 0)),
    "Stormwind Champion": minion(
        7, 6, 6, stat_aura=lambda g, a, m: (m is not a and m.owner is a.owner,) * 2),
    "Sorcerer's Apprentice": minion(2, 3, 2, aura=("cheaper spells",)),
    "Auchenai Soulpriest": minion(4, 3, 5, aura=("healing hurts",)),
    "Baron Rivendare": minion(4, 1, 7, aura=("deathrattle", 2, "max")),
    "Brann Bronzebeard": minion(3, 2, 4, aura=("battlecry", 2, "max")),
    "Drakkari Enchanter": minion(3, 1, 5, aura=("turn_end", 2, "max")),
    "Elven Archer": minion(1, 1, 1, cry(hurts(1)), targets=anyone),
    "Novice Engineer": minion(2, 1, 1, cry(draws)),
    "Murloc Tidehunter": minion(2, 2, 1, cry(summons("Murloc Scout"))),
    "Abusive Sergeant": minion(
        1, 1, 1, cry(lambda e: e.enchant(e.target, attack=2, this_turn=True)), targets=a_minion),
    "Defender of Argus": minion(4, 2, 3, cry(
        lambda e: e.enchant(e.game.neighbours(e.source), ["taunt"], attack=1, health=1))),
    "Ironbeak Owl": minion(3, 2, 1, cry(lambda e: e.silence(e.target)), targets=a_minion),
    "Youthful Brewmaster": minion(
        2, 3, 2, cry(lambda e: e.bounce(e.target)), targets=lambda me, c: c in me.board),
    "Acidic Swamp Ooze": minion(2, 3, 2, cry(lambda e: e.mark([e.foe.weapon], "doomed"))),
    "Leper Gnome": minion(1, 1, 1, rattle(lambda e: e.damage([e.foe.hero], 2))),
    "Loot Hoarder": minion(2, 2, 1, rattle(draws)),
    "Zombie Chow": minion(1, 2, 3, rattle(lambda e: e.heal([e.foe.hero], 5))),
    "Harvest Golem": minion(3, 2, 3, rattle(summons("Damaged Golem"))),
    "Haunted Creeper": minion(
        2, 1, 2, rattle(lambda e: [e.summon("Spectral Spider") for _ in "ab"])),
    "Nerubian Egg": minion(2, 0, 2, rattle(summons("Nerubian"))),
    "Explosive Sheep": minion(2, 1, 1, rattle(sweeps(2))),
    "Abomination": minion(
        5, 4, 4, rattle(lambda e: e.damage(e.game.characters(), 2)), keywords="taunt"),
    "Dark Cultist": minion(
        3, 3, 4, rattle(lambda e: e.enchant(e.game.random(others(e), harmful=False), health=3))),
    "Deathlord": minion(3, 2, 8, rattle(lambda e: e.recruit_for_enemy()), keywords="taunt"),
    "Anub'ar Ambusher": minion(4, 5, 5, rattle(lambda e: e.bounce(e.game.random(others(e))))),
    "Sylvanas Windrunner": minion(
        6, 5, 5, rattle(lambda e: e.steal(e.game.random(e.game.minions(e.foe))))),
    "Knife Juggler": minion(2, 2, 2, Trigger("after_summon", lambda e: e.split(1), own)),
    "Violet Teacher": minion(4, 3, 5, Trigger("cast", summons("Violet Apprentice"), own)),
    "Wild Pyromancer": minion(2, 3, 2, Trigger("after_cast", sweeps(1), own)),
    "Acolyte of Pain": minion(3, 1, 3, Trigger("damaged", draws, itself)),
    "Armorsmith": minion(2, 1, 4, Trigger("damaged", lambda e: e.armor(1), own_minion)),
    "Grim Patron": minion(
        5, 3, 3, Trigger("damaged", summons("Grim Patron"), itself, lambda h, it: not h.dying)),
    "Water Elemental": minion(
        4, 3, 6, Trigger("damaged", lambda e: e.mark(e.it, "frozen"), lambda h, it, by: by is h)),
    "Northshire Cleric": minion(1, 1, 3, Trigger("healed", draws, any_minion)),
    "Cult Master": minion(4, 4, 2, Trigger("death", draws, own_minion)),
    "Flesheating Ghoul": minion(
        3, 2, 3, Trigger("death", lambda e: e.enchant([e.source], attack=1), any_minion)),
    "Doomsayer": minion(
        2, 0, 7, Trigger("turn_start", lambda e: e.mark(e.game.minions(), "doomed"), own)),
    "Baron Geddon": minion(
        7, 7, 5, Trigger("turn_end", lambda e: e.damage(e.game.characters(but=e.source), 2), own)),
    "The Coin": spell(0, lambda e: e.coin()),
    "Moonfire": spell(0, hurts(1), anyone),
    "Soul of the Forest": spell(
        4, lambda e: e.enchant(e.game.minions(e.me), trigger=rattle(summons("Treant")))),
    "Arcane Missiles": spell(1, lambda e: e.split(3)),
    "Frostbolt": spell(2, lambda e: (e.damage(e.target, 3), e.mark(e.target, "frozen")), anyone),
    "Arcane Intellect": spell(3, lambda e: e.draw(2)),
    "Fireball": spell(4, hurts(6), anyone),
    "Polymorph": spell(4, lambda e: e.transform(e.target, "Sheep"), a_minion),
    "Flamestrike": spell(7, lambda e: e.damage(e.foe.board, 4)),
    "Whirlwind": spell(1, sweeps(1)),
    "Execute": spell(2, lambda e: e.mark(e.target, "doomed"),
                     lambda me, c: c.kind == "minion" and c.owner is not me and c.damage),
    "Shield Block": spell(3, lambda e: (e.armor(5), e.draw())),
    "Hellfire": spell(4, lambda e: e.damage(e.game.characters(), 3)),
    "Twisting Nether": spell(8, lambda e: e.mark(e.game.minions(), "doomed")),
    "Equality": spell(4, lambda e: e.enchant(e.game.minions(), set_health=1)),
    "Blessing of Kings": spell(4, lambda e: e.enchant(e.target, attack=4, health=4), a_minion),
    "Circle of Healing": spell(0, lambda e: e.heal(e.game.minions(), 4)),
    "Lightning Bolt": spell(1, hurts(3), anyone, overload=1),
    "Eviscerate": spell(2, lambda e: e.damage(e.target, 4 if e.me.played > 1 else 2), anyone),
    "Feign Death": spell(2, lambda e: e.game.queue("feign", None, own=e.game.minions(e.me))),
    "Explosive Trap": secret(2, "attack_declared", lambda e: e.damage(e.game.characters(e.foe), 2),
                             lambda h, it, on: on is h.owner.hero),
    "Freezing Trap": secret(
        2, "attack_declared", lambda e: e.bounce(e.it, 2), enemy_minion,
        lambda h, it: it.health > 0),
    "Noble Sacrifice": secret(
        1, "attack_declared",
        lambda e: e.summon("Defender", prepare=lambda m: setattr(e.game, "defender", m)),
        enemy, needs_slot=True),
    "Counterspell": secret(3, "cast", lambda e: setattr(e.game, "countered", True), enemy),
    "Mirror Entity": secret(3, "after_play", lambda e: e.copy(*e.it), enemy, needs_slot=True),
    "Fiery War Axe": Card("weapon", 3, 3, 2),
    "Death's Bite": Card("weapon", 4, 4, 2, (rattle(sweeps(1)),)),
    "Truesilver Champion": Card("weapon", 4, 4, 2, (Trigger(
        "attack", lambda e: e.heal([e.me.hero], 2), lambda h, it, on: it is h.owner.hero),)),
    "Echo Warden": minion(2, 1, 4, aura=("deathrattle", 2, "additive")),
    "Echo Herald": minion(
        2, 1, 4, cry(lambda e: e.damage([e.foe.hero], 1)), aura=("battlecry", 2, "max")),
    "Murloc Scout": minion(1, 1, 1),
    "Damaged Golem": minion(1, 2, 1),
    "Spectral Spider": minion(1, 1, 1),
    "Nerubian": minion(4, 4, 4),
    "Violet Apprentice": minion(1, 1, 1),
    "Treant": minion(2, 2, 2),
    "Sheep": minion(1, 1, 1),
    "Defender": minion(1, 2, 1),
    "Silver Hand Recruit": minion(1, 1, 1),
    "Wicked Knife": Card("weapon", 1, 1, 2),
}

POWERS = {
    "mage": spell(2, hurts(1), anyone, "power"),
    "warrior": spell(2, lambda e: e.armor(2), None, "power"),
    "warlock": spell(2, lambda e: (e.damage([e.me.hero], 2), e.draw()), None, "power"),
    "priest": spell(2, lambda e: e.heal(e.target, 2), anyone, "power"),
    "hunter": spell(2, lambda e: e.damage([e.foe.hero], 2), None, "power"),
    "paladin": spell(2, summons("Silver Hand Recruit"), None, "power"),
    "rogue": spell(2, lambda e: e.game.enter("Wicked Knife", e.me), None, "power"),
    "druid": spell(
        2, lambda e: (e.armor(1), e.enchant([e.me.hero], attack=1, this_turn=True)), None, "power"),
}
# fmt: on
