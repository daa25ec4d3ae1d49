"""Random cards that use the whole language, to throw at the engine."""

import json

AREAS = ["all {}s", "random {}", "2 random enemy {}s", "all other friendly {}s", "damaged {}s"]
AMOUNTS = [1, 1, 2, 3, "number of minions", "2 * attack of self - 1", "hand size", "9999 * armor"]
AMOUNTS += ["cards played - number of spells in enemy hand", "cost of minions that died this turn"]
PILES = ["2 random cards in enemy hand", "all minions in own deck", "top 2 cards of enemy deck"]
PLACES = ["own hand", "enemy hand", "own deck", "enemy board"]
CONDITIONS = ["combo", "own turn", "there is a taunt minion", "health of own hero > 10"]
CONDITIONS += ["holding a non-beast minion or enemy turn"]
KEYWORDS = ["taunt", "charge", "rush", "windfury", "poisonous", "lifesteal", "elusive", "enduring"]
EVENTS = ["played", "after_play", "after_summon", "cast", "after_cast", "attack_declared", "attack"]
EVENTS += ["damaged", "healed", "death", "turn_start", "turn_end", "after_attack", "draw"]
EVENTS += ["fatal_damage", "secret_revealed", "discard", "power_used"]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def as_toml(*cards):
    tables = ("\n".join(f"{key} = {toml(value)}" for key, value in card.items()) for card in cards)
    return "".join(f"[[card]]\n{table}\n" for table in tables)


def _action(rng, on, depth):
    def some(noun):
        has_subject = on in ("death", "after_summon", "after_play", "damaged")
        extra = ["it", "minions adjacent to it"] * (has_subject and noun in ("minion", "character"))
        reachable = extra[1:] if on == "death" else extra
        return rng.choice([area.format(noun) for area in AREAS] + reachable)

    amount, player = rng.choice(AMOUNTS), rng.choice(["own", "enemy"])
    minion = rng.choice(["Wild 0", "Wild 1", "Wild 2", "Leper Gnome"])
    choices = {
        "damage": {"amount": amount, "target": some("character")},
        "split_damage": {"amount": amount, "target": "enemy characters"},
        "heal": {"amount": amount, "target": some("character")},
        "buff": {"target": some("character"), "attack": amount, "health": rng.randint(-2, 2)}
        | {"keywords": ["divine_shield", "stealth"], "this_turn": rng.random() < 0.5},
        "set": {"target": some("minion"), rng.choice(["attack", "health"]): amount},
        "destroy": {"target": some(rng.choice(["minion", "minion", "weapon", "secret"]))},
        "transform": {"target": some("minion"), "card": minion},
        "return_to_hand": {"target": some("minion"), "cost_change": amount},
        "summon": {"card": minion, "player": player},
        "equip": {"card": "Death's Bite", "player": player},
        "add_to_hand": {"card": rng.choice([minion, "Counterspell"]), "player": player},
        **{
            verb: {"amount": amount, "player": player}
            for verb in ("draw", "discard", "armor", "mana")
        },
        **{
            verb: {"target": some("minion")}
            for verb in ("silence", "freeze", "steal", "summon_copy")
        },
        "move": {"target": rng.choice(PILES[:2]), "to": rng.choice(PLACES)},
        "copy": {"target": rng.choice([*PILES, some("minion")]), "to": rng.choice(PLACES)},
        "discover": {
            "card": rng.choice(["minion", "card in enemy hand", "top 3 cards of own deck"])
        },
        "Move": {
            "target": f"2 random {rng.choice(['secrets', 'weapons'])} in decks",
            "to": "board",
        },
        "add_to_deck": {"card": "random secret", "player": "both"},
        "pick": {"target": some("minion"), "then": [{"action": "swap_stats", "target": "that"}]},
        "remove": {"target": some(rng.choice(["minion", "weapon", "secret"]))},
        "set_remaining_health": {"target": some("character"), "amount": "1 to 9"},
        "replace_hero": {"card": "Lord Jaraxxus (hero)", "player": player},
        **{verb: {"amount": amount} for verb in ("gain_crystals", "destroy_crystals")},
        "trigger_deathrattles": {"target": some("minion")},
        "summon_from_deck": {"player": player},
        **({"counter": {}} if on == "cast" else {}),
        **({"redirect": {"target": "random character"}} if on == "attack_declared" else {}),
    }
    verb, fields = rng.choice(list(choices.items()))
    if verb == "steal":
        fields["this_turn"] = rng.random() < 0.5
    if verb == "buff" and rng.random() < 0.5:
        fields |= {"aura": _aura(rng), "until": "next turn"}
    if verb == "buff" and depth < 2:
        fields["trigger"] = _trigger(rng, [*EVENTS, "deathrattle"], depth + 1)
    if "target" in fields and verb != "split_damage" and rng.random() < 0.2:
        fields["times"] = amount
    return {
        "action": verb,
        **fields,
        **({"if": rng.choice(CONDITIONS)} if rng.random() < 0.2 else {}),
    }


def _trigger(rng, kinds, depth=0):
    on = rng.choice(kinds)
    return {"on": on, "do": [_action(rng, on, depth) for _ in range(rng.randint(1, 2))]}


def _aura(rng):
    stats = {"target": rng.choice(["other minions", "adjacent minions", "own hero", "weapons"])}
    stats |= {"attack": rng.choice(AMOUNTS), "health": rng.randint(-1, 2), "keywords": ["rush"]}
    return rng.choice([
        {"effect": "stats", **stats, "if": rng.choice(CONDITIONS[1:])},
        {"effect": "multiplier", "on": rng.choice(EVENTS), "times": 3, "stacking": "additive"},
        {"effect": "cost", "amount": rng.randint(-2, 2), "player": "both"},
        {"effect": "healing_deals_damage"},
    ])  # fmt: skip


def wild_cards(rng, count=12):
    cards = []
    for number in range(count):
        kind = "minion" if number < 6 else rng.choice(["spell", "spell", "secret", "weapon"])
        card = {"name": f"Wild {number}", "type": kind, "cost": rng.randint(0, 4)}
        card["keywords"] = rng.sample(KEYWORDS, rng.randint(0, 2))
        if kind == "spell":
            card["do"] = [_action(rng, None, 0) for _ in range(2)]
        else:
            own = ["battlecry", "deathrattle", "combo"] * 3 * (kind != "secret")
            card["trigger"] = [_trigger(rng, EVENTS + own) for _ in range(rng.randint(1, 2))]
        if kind in ("minion", "weapon"):
            card["attack"] = rng.randint(0, 4)
            card["health" if kind == "minion" else "durability"] = rng.randint(1, 5)
        if kind == "minion" and rng.random() < 0.4:
            card["aura"] = _aura(rng)
        if kind == "spell" and rng.random() < 0.4:
            card["option"] = [{"do": action} for action in card.pop("do")]
            own = [
                {"action": "discard", "target": "self"},
                {"action": "transform", "target": "self", "card": "random card"},
            ]
            card["trigger"] = {"on": rng.choice(EVENTS), "in_hand": True, "do": rng.choice(own)}
        cards.append(card)
    return as_toml(*cards)
