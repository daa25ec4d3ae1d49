"""The rules again, naively: objects, recursion and lists of enchantments, sharing no code.

`oracle_cards` has each card as plain Python. Only the generator's arithmetic is the engine's.
"""

from dataclasses import dataclass, field
from types import SimpleNamespace

from cards.engine.oracle_cards import CARDS, POWERS


@dataclass(eq=False)
class Enchantment:
    stamp: int
    attack: int = 0
    health: int = 0
    set_health: int | None = None
    keywords: set = field(default_factory=set)
    trigger: tuple | None = None
    this_turn: bool = False


class Thing:
    def __init__(self, name, card, owner, stamp):
        self.name, self.card, self.owner, self.stamp = name, card, owner, stamp
        self.kind, self.printed_keywords = card.kind, set(card.keywords)
        self.enchantments, self.bonus = [], (0, 0)
        self.damage = self.attacks = 0
        self.silenced = self.frozen = self.doomed = False
        self.new, self.slot = True, None

    @property
    def max_health(self):
        health = self.card.health
        for enchantment in self.enchantments:
            health = (enchantment.set_health or health) + enchantment.health
        return health + self.bonus[1]

    @property
    def health(self):
        return self.max_health - self.damage

    @property
    def dying(self):
        return self.health <= 0 or self.doomed

    @property
    def keywords(self):
        return self.printed_keywords.union(*(e.keywords for e in self.enchantments))

    @property
    def asleep(self):
        return self.kind == "minion" and self.new and not self.keywords & {"charge", "rush"}

    def lose(self, keyword):
        for keywords in (self.printed_keywords, *(e.keywords for e in self.enchantments)):
            keywords.discard(keyword)

    def change(self, **attributes):
        """Set attributes that may move maximum Health."""
        before = self.max_health
        vars(self).update(attributes)
        self.damage = max(0, self.damage - max(0, before - self.max_health))

    def triggers(self):
        printed = [] if self.silenced else [(self.stamp, t) for t in self.card.triggers]
        return printed + [(e.stamp, e.trigger) for e in self.enchantments if e.trigger]


class Over(Exception):
    pass


class Oracle:
    def __init__(self, setup, generator):
        self.generator, self.stamps, self.turn, self.result = generator, 0, 1, "ongoing"
        self.in_play, self.other_auras, self.players = [], [], []
        for side in (setup["p1"], setup["p2"]):
            player = SimpleNamespace(
                hero_class=side["class"], armor=0, crystals=side["mana"], mana=side["mana"],
                temporary=0, overload=0, fatigue=0, played=0, power_used=False, board=[],
                weapon=None, hand=[(name, 0) for name in side["hand"]], deck=list(side["deck"]),
                seat=len(self.players),
            )  # fmt: skip
            player.hero = self.enter("hero", player)
            self.players.append(player)
        self.active = self.players[0]

    def below(self, bound):
        old = self.generator
        self.generator = (old * 6364136223846793005 + 13) % 2**64
        mixed, turn = ((old >> 18 ^ old) >> 27) % 2**32, old >> 59
        return (mixed >> turn | mixed << 32 - turn) % 2**32 * bound >> 32

    def random(self, candidates, harmful=True):
        left = [c for c in candidates if not (harmful and c.dying)]
        return [left[self.below(len(left))]] if left else []

    def stamp(self):
        self.stamps += 1
        return self.stamps

    def enemy(self, player):
        return self.players[1 - player.seat]

    def find(self, kinds, owner=None, but=None):
        chosen = (t for t in self.in_play if t.kind in kinds and t is not but)
        return [t for t in chosen if owner is None or t.owner is owner]

    def minions(self, owner=None, but=None):
        return self.find(["minion"], owner, but)

    def characters(self, owner=None, but=None):
        return self.find(["minion", "hero"], owner, but)

    def neighbours(self, minion):
        if minion not in self.in_play:
            return []
        board = minion.owner.board
        return [m for m in board if abs(board.index(m) - board.index(minion)) == 1]

    def attack_of(self, thing):
        attack = thing.card.attack + sum(e.attack for e in thing.enchantments) + thing.bonus[0]
        if thing is self.active.hero and self.active.weapon:
            attack += self.attack_of(self.active.weapon)
        return max(0, attack)

    def enter(self, name, owner, position=None):
        thing = Thing(name, CARDS[name], owner, self.stamp())
        self.in_play.append(thing)
        if thing.kind == "minion":
            owner.board.insert(position, thing)
        if thing.kind == "weapon":
            if owner.weapon:
                owner.weapon.doomed = True
            owner.weapon = thing
        return thing

    def leave(self, thing):
        self.in_play.remove(thing)
        if thing.owner.weapon is thing:
            thing.owner.weapon = None
        if thing.kind == "minion":
            slot = thing.owner.board.index(thing)
            del thing.owner.board[slot]
            return slot
        return None

    def update_stats(self):
        for _ in range(2):  # "while damaged" looks at the new maximum
            givers = [m for m in self.minions() if m.card.stat_aura and not m.silenced]
            bonuses = {m: [g.card.stat_aura(self, g, m) for g in givers] for m in self.minions()}
            for minion, given in bonuses.items():
                minion.change(bonus=tuple(map(sum, zip((0, 0), *given, strict=True))))

    def update_other(self):
        working = (m for m in self.minions() if m.card.aura and not m.silenced)
        self.other_auras = [(m.owner, m.card.aura) for m in working]

    def auras(self, player, name):
        return [aura[1:] for owner, aura in self.other_auras if owner is player and aura[0] == name]

    def queue(self, event, it, other=None, own=(), among=None):
        watching = [t for t in self.in_play if among is None or t in among]
        own_kind = {"played": "battlecry", "death": "deathrattle", "feign": "deathrattle"}.get(
            event
        )
        entries = [
            (stamp, holder, trigger)
            for holder in dict.fromkeys([*watching, *own])
            for stamp, trigger in holder.triggers()
            if (trigger.on == own_kind and holder in own)
            or (trigger.on == event and holder in self.in_play and trigger.when(holder, it, other))
        ]
        for stamp, holder, trigger in sorted(entries, key=lambda entry: entry[0]):
            is_dead = event == "death" and holder is it
            if (holder in self.in_play or is_dead) and (stamp, trigger) in holder.triggers():
                self.fire(holder, trigger, it, other)

    def fire(self, holder, trigger, it, other):
        owner = holder.owner
        if not trigger.provided(holder, it):
            return
        if holder.kind == "secret":
            is_gone = it.kind in ("hero", "minion") and it not in self.in_play
            if owner is self.active or is_gone or (trigger.needs_slot and len(owner.board) == 7):
                return
            self.leave(holder)
        if trigger.on == "battlecry" and holder.card.targets and other is None:
            return
        found = self.auras(owner, trigger.on if holder.kind != "weapon" else "weapon")
        times = max([1] + [n for n, how in found if how == "max"])
        for _ in range(times + sum(n - 1 for n, how in found if how == "additive")):
            trigger.effect(Effect(self, holder, owner, other, it))

    def hits(self, hits):
        landed = []
        for source, victim, amount, steals in hits:
            if amount > 0 and "divine_shield" in victim.keywords:
                victim.lose("divine_shield")
            elif amount > 0 and victim in self.in_play:
                absorbed = min(amount, victim.owner.armor) if victim.kind == "hero" else 0
                victim.owner.armor -= absorbed
                victim.damage += amount - absorbed
                landed.append((source, victim, amount, steals))
        for source, victim, amount, steals in landed:
            keywords = source.keywords if source else ()
            if "poisonous" in keywords and victim.kind == "minion":
                victim.doomed = True
            if "lifesteal" in keywords and steals:
                Effect(self, source, source.owner).heal([source.owner.hero], amount)
            self.queue("damaged", victim, source)

    def boundary(self):
        self.update_stats()
        victims = [t for t in self.find(["hero", "minion", "weapon"]) if t.dying]
        for victim in victims:
            victim.slot = self.leave(victim)
        self.update_other()
        for victim in victims:
            self.queue("death", victim, own=[victim])
        if victims:
            self.boundary()

    def check(self):
        alive = [f"p{p.seat + 1}" for p in self.players if p.hero in self.in_play]
        if len(alive) < 2:
            self.result = alive[0] if alive else "draw"
            raise Over

    def cost(self, name, change):
        is_spell = CARDS[name].kind in ("spell", "secret")
        discount = len(self.auras(self.active, "cheaper spells")) * is_spell
        return max(0, CARDS[name].cost + change - discount)

    def pay(self, cost):
        self.active.mana -= cost
        self.active.temporary = max(0, self.active.temporary - cost)

    def targets(self, card):
        me = self.active
        if not card.targets:
            return [None]
        found = [
            c
            for c in self.characters()
            if card.targets(me, c)
            and not ("stealth" in c.keywords and c.owner is not me)
            and not ("elusive" in c.keywords and card.kind != "minion")
        ]
        return found or [None] * (card.kind == "minion")

    def moves(self):
        """Each legal move, by the engine's name for it, as a method and its arguments."""
        me, foe = self.active, self.enemy(self.active)

        def label(c):
            place = "hero" if c.kind == "hero" else c.owner.board.index(c)
            return f"{'own' if c.owner is me else 'enemy'}:{place}"

        def on(target):
            return f" on {label(target)}" if target else ""

        moves = {"end turn": (self.end_turn,)}
        is_full = len(me.board) == 7
        if not me.power_used and me.mana >= 2 and not (me.hero_class == "paladin" and is_full):
            moves |= {f"power{on(t)}": (self.power, t) for t in self.targets(POWERS[me.hero_class])}
        visible = [c for c in self.characters(foe) if "stealth" not in c.keywords]
        for c in self.characters(me):
            limit = 2 if "windfury" in c.keywords else 1
            if self.attack_of(c) and c.attacks < limit and not c.frozen and not c.asleep:
                for t in [t for t in visible if "taunt" in t.keywords] or visible:
                    if (
                        t.kind == "minion"
                        or c.kind == "hero"
                        or not c.new
                        or "charge" in c.keywords
                    ):
                        moves[f"attack with {label(c)}{on(t)}"] = self.attack, c, t
        secrets = [s.name for s in self.find(["secret"], me)]
        for place, (name, change) in enumerate(me.hand):
            card = CARDS[name]
            blocked = {"minion": is_full, "secret": name in secrets or len(secrets) == 5}
            if self.cost(name, change) <= me.mana and not blocked.get(card.kind):
                for position in range(len(me.board) + 1 if card.kind == "minion" else 1):
                    for t in self.targets(card):
                        at = f" at {position}" if position else ""
                        moves[f"play {place}{at}{on(t)}"] = self.play, place, position, t
        return moves

    def take(self, move):
        try:
            move[0](*move[1:])
            self.check()
        except Over:
            pass

    def play(self, place, position, target):
        me, sides = self.active, {thing: thing.owner for thing in self.in_play}
        name, change = me.hand.pop(place)
        self.pay(self.cost(name, change))
        me.played += 1

        def witnesses():
            return [thing for thing, owner in sides.items() if thing.owner is owner]

        if CARDS[name].kind in ("minion", "weapon"):
            thing = self.enter(name, me, position)
            self.queue("played", thing, target, own=[thing])
            self.boundary()
            if thing.kind == "minion" and thing in self.in_play:
                self.queue("after_play", thing, among=witnesses())
                self.queue("after_summon", thing, among=self.find(["minion"], but=thing))
                self.boundary()
            return
        spell, self.countered = Thing(name, CARDS[name], me, 0), False
        self.queue("cast", spell)
        self.boundary()
        if not self.countered:
            if spell.kind == "secret":
                self.enter(name, me)
            else:
                spell.card.effect(Effect(self, spell, me, target))
            me.overload += spell.card.overload
            self.boundary()
            self.queue("after_cast", spell, among=witnesses())
            self.boundary()

    def power(self, target):
        me = self.active
        self.pay(2)
        me.power_used, card = True, POWERS[me.hero_class]
        card.effect(Effect(self, Thing("power", card, me, 0), me, target))
        self.boundary()

    def attack(self, attacker, defender):
        self.defender = defender
        self.queue("attack_declared", attacker, defender)
        if attacker in self.in_play:
            self.queue("attack", attacker, self.defender)
        attacker.lose("stealth")
        self.boundary()
        self.check()
        pair = attacker, self.defender
        if all(fighter in self.in_play for fighter in pair):
            attacker.attacks += 1
            self.hits([(a, b, self.attack_of(a), True) for a, b in (pair, pair[::-1])])
            if attacker.kind == "hero" and attacker.owner.weapon:
                attacker.owner.weapon.damage += 1
            self.boundary()

    def end_turn(self):
        me = self.active
        self.queue("turn_end", me.hero)
        self.boundary()
        self.check()
        for thing in self.in_play:
            thing.change(enchantments=[e for e in thing.enchantments if not e.this_turn])
            if thing.owner is me and not thing.asleep and not thing.attacks:
                thing.frozen = False
        me.mana, me.temporary = me.mana - me.temporary, 0
        if self.turn == 89:
            self.result = "draw"
            raise Over
        self.turn += 1
        self.active = me = self.enemy(me)
        me.crystals = min(10, me.crystals + 1)
        me.mana = max(0, me.crystals - me.overload)
        me.overload, me.played, me.power_used = 0, 0, False
        for thing in self.in_play:
            thing.attacks, thing.new = 0, thing.new and thing.owner is not me
        self.boundary()
        self.queue("turn_start", me.hero)
        self.boundary()
        self.check()
        Effect(self, None, me).draw()
        self.boundary()


class Effect:
    """What a card's text can do, for one activation."""

    def __init__(self, game, source, me, target=None, it=None):
        self.game, self.source, self.me, self.foe = game, source, me, game.enemy(me)
        self.target, self.it = [target] if target else [], [it]

    def here(self, things):
        return [thing for thing in self.game.in_play if thing in things]

    def spell_damage(self):
        is_spell = self.source.kind in ("spell", "secret")
        return len(self.game.auras(self.me, "spell damage")) * is_spell

    def damage(self, victims, amount, steals=True):
        amount += self.spell_damage()
        self.game.hits([(self.source, victim, amount, steals) for victim in self.here(victims)])

    def split(self, amount):
        for _ in range(amount + self.spell_damage()):
            victims = self.game.random(self.game.characters(self.foe))
            self.game.hits([(self.source, victim, 1, True) for victim in victims])

    def heal(self, patients, amount):
        if self.game.auras(self.me, "healing hurts"):
            self.damage(patients, amount, steals=False)
            return
        healed = [patient for patient in self.here(patients) if patient.damage]
        for patient in healed:
            patient.damage = max(0, patient.damage - amount)
        for patient in healed:
            self.game.queue("healed", patient, self.source)

    def draw(self, count=1):
        for _ in range(count):
            if self.me.deck:
                self.me.hand = [*self.me.hand, (self.me.deck.pop(0), 0)][:10]
            else:
                self.me.fatigue += 1
                self.game.hits([(None, self.me.hero, self.me.fatigue, False)])

    def armor(self, amount):
        self.me.armor += amount * (self.me.hero in self.game.in_play)

    def coin(self):
        if self.me.mana < 10:
            self.me.mana, self.me.temporary = self.me.mana + 1, self.me.temporary + 1

    def enchant(self, things, keywords=(), **changes):
        for thing in self.here(things):
            added = Enchantment(self.game.stamp(), keywords=set(keywords), **changes)
            thing.change(enchantments=[*thing.enchantments, added])
            if added.set_health:
                thing.damage = 0

    def mark(self, things, flag):
        for thing in self.here(things):
            setattr(thing, flag, True)

    def silence(self, things):
        for thing in self.here(things):
            thing.change(enchantments=[], printed_keywords=set(), silenced=True, frozen=False)

    def summon(self, name, owner=None, prepare=lambda minion: None):
        owner, source = owner or self.me, self.source
        if len(owner.board) == 7:
            return
        position = len(owner.board)
        if source in owner.board:
            position = owner.board.index(source) + 1
        elif source.slot is not None and source.owner is owner:
            position = min(source.slot, position)
        minion = self.game.enter(name, owner, position)
        prepare(minion)
        self.game.update_stats()
        self.game.update_other()
        self.game.queue("after_summon", minion, among=self.game.minions(but=minion))

    def copy(self, original):
        def imitate(twin):
            twin.printed_keywords, twin.silenced = set(original.printed_keywords), original.silenced
            twin.damage = original.damage
            for enchantment in original.enchantments:
                own = {"stamp": self.game.stamp(), "keywords": set(enchantment.keywords)}
                twin.enchantments.append(Enchantment(**vars(enchantment) | own))

        self.summon(original.name, prepare=imitate)

    def recruit_for_enemy(self):
        places = [n for n, name in enumerate(self.foe.deck) if CARDS[name].kind == "minion"]
        if places and len(self.foe.board) < 7:
            self.summon(self.foe.deck.pop(places[self.game.below(len(places))]), self.foe)

    def transform(self, things, name):
        for thing in self.here(things):
            self.game.enter(name, thing.owner, self.game.leave(thing))

    def bounce(self, things, change=0):
        for thing in self.here(things):
            if len(thing.owner.hand) == 10:
                thing.doomed = True
            else:
                self.game.leave(thing)
                thing.owner.hand.append((thing.name, change))

    def steal(self, things):
        for thing in things:
            if len(self.me.board) == 7:
                thing.doomed = True
            else:
                thing.owner.board.remove(thing)
                self.me.board.append(thing)
                thing.owner, thing.new = self.me, True
