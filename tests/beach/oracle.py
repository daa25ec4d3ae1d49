"""The beach's rules again, as naively as they can be written, to hold the kernels against."""

from types import SimpleNamespace as Thing

STEPS = [(0, -1), (1, 0), (0, 1), (-1, 0)]
RING = [*STEPS, (1, -1), (1, 1), (-1, 1), (-1, -1)]
CRABS = {
    "common": (12, 1, 70),
    "juvenile": (18, 2, 85),
    "giant": (7, 10, 93),
    "molting": (12, 5, 96),
    "golden": (15, 50, 98),
    "sparkling": (12, 1, 100),
}
EVENTS = "crab_mania gull_mania monopoly gull_attack speed_up slow_down fresh_sand castle_swap"


def toward(dx, dy):
    return (1 if dx > 0 else 3) if abs(dx) >= abs(dy) else (2 if dy > 0 else 0)


class Oracle:
    """It starts from the fields of a text snapshot taken at tick 0."""

    def __init__(self, start):
        vars(self).update(start)
        self.rng = int(self.rng, 16)
        self.rows = [row.ljust(2 * self.width + 1) for row in start["map"]]
        places = [(x, y) for y in range(self.height) for x in range(self.width)]
        self.tiles = {(x, y): self.rows[2 * y + 1][2 * x + 1] for x, y in places}
        self.spawners = {places[t]: ("URDL".index(d), period) for t, d, period in self.spawners}
        self.tiles |= dict.fromkeys(self.spawners, "S")
        self.posts, self.notes = {}, {}
        self.crabs = [
            Thing(id=n, kind=kind, at=places[t], dir="URDL".index(d), progress=p, hand=hand)
            for n, kind, t, d, p, hand in self.crabs
        ]
        self.gulls = [
            Thing(id=n, kind="gull", at=places[t], dir="URDL".index(d), progress=p, hand=hand,
                  flight=flight, takeoff=takeoff)
            for n, t, d, p, hand, flight, takeoff in self.gulls
        ]  # fmt: skip

    def draw(self):
        old = self.rng
        self.rng = (old * 6364136223846793005 + 2 * 0x5EABA55ED + 1) % 2**64
        value, turn = (((old >> 18) ^ old) >> 27) % 2**32, old >> 59
        return (value >> turn | value << (32 - turn)) % 2**32

    def beyond(self, at, direction):
        x, y = at[0] + STEPS[direction][0], at[1] + STEPS[direction][1]
        place = (x % self.width, y % self.height) if self.wrap else (x, y)
        return place if place in self.tiles else None

    def is_open(self, who, direction):
        (x, y), (dx, dy) = who.at, STEPS[direction]
        if self.rows[2 * y + 1 + dy][2 * x + 1 + dx] != " " or not self.beyond(who.at, direction):
            return False
        return self.tiles[self.beyond(who.at, direction)] not in (
            "#K" if who.kind == "gull" else "#"
        )

    def settle(self, who):
        turns = [0, 3, 1] if who.hand == "L" else [0, 1, 3]
        turn = next((turn for turn in turns if self.is_open(who, (who.dir + turn) % 4)), 2)
        who.dir = (who.dir + turn) % 4

    def stride(self, speed):
        return {"fast": speed * 2, "slow": speed // 2}[self.tempo[0]] if self.tempo else speed

    def walk(self, who, speed):
        if not self.is_open(who, who.dir):
            return False
        who.progress += self.stride(speed) // (2 if self.tiles[who.at] == "~" else 1)
        if who.progress < 256:
            return False
        who.progress, who.at = who.progress - 256, self.beyond(who.at, who.dir)
        if (glyph := self.tiles[who.at]) in "Tt":
            who.dir = (who.dir + (1 if glyph == "T" else 3)) % 4
            self.tiles[who.at] = glyph.swapcase()
            self.settle(who)
            return False
        return True

    def new_crab(self, at, direction, hand, kind):
        crab = Thing(id=self.spawned, kind=kind, at=at, dir=direction, progress=0, hand=hand)
        self.spawned += 1
        self.settle(crab)
        self.crabs.append(crab)

    def new_gull(self, at, direction):
        gull = Thing(id=self.gulls_spawned, kind="gull", at=at, dir=direction, progress=0, flight=0)
        gull.hand, gull.takeoff = "LR"[self.draw() % 2], 150 + self.draw() % 211
        self.gulls_spawned += 1
        self.settle(gull)
        self.gulls.append(gull)

    def castles(self):
        return {at: int(glyph) for at, glyph in self.tiles.items() if glyph.isdigit()}

    def sand_around(self, at, offsets):
        places = [((at[0] + dx, at[1] + dy), (dx, dy)) for dx, dy in offsets]
        return [(place, offset) for place, offset in places if self.tiles.get(place) == "."]

    def surge(self):
        return self.round is not None and self.round - self.tick <= 900

    def act(self, seat, x, y, direction):
        (policy, cap), post = self.rule, self.posts.get((x, y))
        own = [at for at, other in self.posts.items() if other.owner == seat]
        if direction is None:
            if post and post.owner == seat:
                del self.posts[x, y]
        elif self.tiles.get((x, y)) == "." and not post and (len(own) < cap or policy == "evict"):
            if len(own) >= cap:
                del self.posts[own[0]]
            self.posts[x, y] = Thing(dir=direction, owner=seat, worn=0, placed=self.tick)

    def bank(self, crab, seat):
        self.crabs.remove(crab)
        self.scores[seat] += CRABS[crab.kind][1]
        self.banked += 1
        self.golden += crab.kind == "golden"

    def fire(self, event, banker):
        self.last_event = [event, self.tick]
        if event in ("crab_mania", "gull_mania"):
            self.mania = [event[:4], 300]
            self.gulls = self.gulls if event == "gull_mania" else []
        elif event == "monopoly":
            for crab in self.crabs[: len(self.crabs) // 2]:
                self.bank(crab, banker)
                self.notes[crab.id] = banker, self.tick
        elif event == "gull_attack":
            for at, owner in self.castles().items():
                for place, (dx, dy) in self.sand_around(at, STEPS)[: owner != banker]:
                    self.new_gull(place, toward(-dx, -dy))
        elif event == "fresh_sand":
            self.posts = {}
        elif event == "castle_swap":
            owners = list(dict.fromkeys(self.castles().values()))
            for at, owner in self.castles().items():
                self.tiles[at] = str(owners[(owners.index(owner) + 1) % len(owners)])
        else:
            self.tempo = ["fast" if event == "speed_up" else "slow", 300]

    def spawn(self):
        for at, (direction, period) in self.spawners.items():
            if self.tick % (8 if self.mania else period):
                continue
            if self.mania and self.mania[0] == "gull":
                if len(self.gulls) < 18:
                    self.new_gull(at, direction)
            elif len(self.crabs) < max(8, len(self.tiles) // 3) * (2 if self.mania else 1):
                hand, roll = "LR"[self.draw() % 2], self.draw() % 100
                self.new_crab(at, direction, hand, next(k for k in CRABS if roll < CRABS[k][2]))
        period = max(1, self.gull_period // 2) if self.surge() else self.gull_period
        if self.gull_period and self.tick % period == 0 and len(self.gulls) < 6:
            w, h = self.width, self.height
            rim = [((x, 0), 2) for x in range(w)] + [((x, h - 1), 0) for x in range(w)]
            rim += [((0, y), 1) for y in range(1, h - 1)] + [
                ((w - 1, y), 3) for y in range(1, h - 1)
            ]
            at, direction = rim[self.draw() % (w * h if 1 in (w, h) else len(rim))]
            if self.tiles[at] not in "#K":
                self.new_gull(at, direction)

    def move_crabs(self):
        spins = []
        for crab in list(self.crabs):
            if not self.walk(crab, CRABS[crab.kind][0]):
                continue
            if (owner := self.castles().get(crab.at)) is not None:
                self.bank(crab, owner)
                if crab.kind == "molting" and not self.lure and not self.lure_cooldown:
                    self.lure = [owner, 300]
                spins += [owner] * (crab.kind == "sparkling" and self.events)
                continue
            homes = [
                at for at, seat in self.castles().items() if self.lure and seat == self.lure[0]
            ]
            if homes:
                crab.dir = toward(homes[0][0] - crab.at[0], homes[0][1] - crab.at[1])
            elif crab.at in self.posts:
                crab.dir = self.posts[crab.at].dir
            self.settle(crab)
        for banker in spins:
            event, calmer = EVENTS.split()[self.draw() % 8], {"gull_mania": "crab_mania"}
            calmer["gull_attack"] = "speed_up"
            self.fire(calmer.get(event, event) if self.surge() else event, banker)

    def fly(self, gull):
        gull.progress += self.stride(16)
        if gull.progress < 256:
            return False
        gull.progress -= 256
        if not self.beyond(gull.at, gull.dir):
            gull.dir = (gull.dir + 2) % 4
            if not self.beyond(gull.at, gull.dir):
                gull.flight, gull.takeoff = 0, 150 + self.draw() % 211
                return False
        gull.at = self.beyond(gull.at, gull.dir)
        gull.flight = gull.flight - 1 or int(self.tiles[gull.at] in "#K")
        if not gull.flight:
            gull.takeoff = 150 + self.draw() % 211
            self.settle(gull)
        return not gull.flight

    def move_gull(self, gull):
        if not gull.flight and not gull.takeoff:
            gull.flight = 2 + self.draw() % 3
        if gull.flight:
            arrived = self.fly(gull)
        else:
            gull.takeoff -= 1
            if arrived := self.walk(gull, 8):
                if post := self.posts.get(gull.at):
                    gull.dir, post.worn = post.dir, post.worn + 1
                    self.posts = {at: post for at, post in self.posts.items() if post.worn < 2}
                self.settle(gull)
        if arrived and (owner := self.castles().get(gull.at)) is not None:
            self.gulls.remove(gull)
            lost = self.scores[owner] - self.scores[owner] // 2 if self.raids else 0
            self.scores[owner] -= lost
            for at, offset in self.sand_around(gull.at, RING)[:lost]:
                self.new_crab(at, toward(*offset), "LR"[self.draw() % 2], "common")

    def eat(self):
        def position(who):
            return [256 * p + d * who.progress for p, d in zip(who.at, STEPS[who.dir], strict=True)]

        for x, y in [position(gull) for gull in self.gulls if not gull.flight]:
            placed = [(crab, *position(crab)) for crab in self.crabs]
            self.crabs = [crab for crab, cx, cy in placed if abs(cx - x) + abs(cy - y) > 48]

    def step(self, actions):
        if self.round is not None and self.tick >= self.round:
            return
        self.notes = {n: note for n, note in self.notes.items() if note[1] + 64 > self.tick}
        playing = max(self.castles().values(), default=0) + 1
        first = (self.tick ^ self.tick >> 3) % playing
        for seat in [(first + i) % playing for i in range(playing)] + list(range(playing, 6)):
            if seat in actions:
                self.act(seat, *actions[seat])
        if self.rule[0] == "evict":
            self.posts = {
                at: post for at, post in self.posts.items() if self.tick - post.placed < 300
            }
        self.spawn()
        self.move_crabs()
        for gull in list(self.gulls):
            self.move_gull(gull)
        self.eat()
        if not self.lure:
            self.lure_cooldown = max(0, self.lure_cooldown - 1)
        elif self.lure[1] == 1:
            self.lure_cooldown = 600
        for name in ("lure", "mania", "tempo"):
            what, left = getattr(self, name) or (None, 1)
            setattr(self, name, [what, left - 1] if left > 1 else None)
        self.tick += 1

    def fields(self):
        """What a text snapshot should now say."""

        def index(at):
            return at[1] * self.width + at[0]

        def walking(who):
            return [index(who.at), "URDL"[who.dir], who.progress, who.hand]

        plain = "tick scores spawned banked golden lure lure_cooldown mania tempo last_event"
        return {
            **{name: getattr(self, name) for name in plain.split()},
            "rng": f"{self.rng:016x}",
            "crabs": [[crab.id, crab.kind, *walking(crab)] for crab in self.crabs],
            "gulls": [[gull.id, *walking(gull), gull.flight, gull.takeoff] for gull in self.gulls],
            "posts": sorted(
                [index(at), "URDL"[post.dir], post.owner, post.worn, post.placed]
                for at, post in self.posts.items()
            ),
            "castles": [[index(at), owner] for at, owner in self.castles().items()],
            "turnstiles": [
                [index(at), "R" if glyph == "T" else "L"]
                for at, glyph in self.tiles.items()
                if glyph in "Tt"
            ],
            "swept": [[n, seat, self.tick - when] for n, (seat, when) in self.notes.items()],
        }
