"""The beach's speed, its solver, its bots' strength and its arenas' fairness.

With arguments, only those parts: `benchmarks/beach.py speed solver bots fairness`.
"""

import sys
from collections import Counter

from harness import SHARED, heading, seconds_per_call, show

import tickboard
from tickboard import beach

DATA = SHARED / "beach" / "data"
CLASSIC = DATA / "bench" / "classic4_round.replay"


def workload():
    if CLASSIC.exists():
        return "classic4_round", beach.parse_replay(CLASSIC.read_text(encoding="utf-8"))
    tickboard.run(recorder := tickboard.Recorder(tickboard.new("beach")), "normal")
    return "Lagoon, as classic4_round is absent", recorder.replay()


def speed():
    name, replay = workload()
    heading(f"Beach, on {name}")
    show("replay", f"{replay.steps / seconds_per_call(replay.play):,.0f} ticks/s")
    start, middle = replay.play(0), replay.play(replay.steps // 2)
    names = {"game": middle, "snapshot": middle.snapshot()}
    for call in ("game.state_hash()", "game.snapshot()", "game.restore(snapshot)", "game.clone()"):
        show(call, f"{seconds_per_call(call, names=names) * 1e6:.2f} µs", "in mid-round")

    turns = [[None] * start.seats for _ in range(replay.steps)]
    for step, seat, action in replay._actions:
        turns[step][seat] = action

    def tick_by_tick():
        game = start.clone()
        for actions in turns:
            game.tick(actions)

    show("game.tick(actions)", f"{seconds_per_call(tick_by_tick) / replay.steps * 1e6:.2f} µs")

    def rounds():
        for seed in range(50):
            tickboard.run(start.restarted(seed), "normal", seed=seed)

    show("whole rounds, four normal bots", f"{50 / seconds_per_call(rounds, 5):,.0f} /s")


def solver():
    heading("Solver, 10 s a puzzle")
    original = [beach.Level.load(path) for path in sorted(DATA.glob("levels/*.txt"))]
    for name, levels in (("the original's campaign", original), ("ours", beach.campaign())):
        found = [beach.solve(level, 10) for level in levels]
        solved, times = sum(s.result == "solved" for s in found), [s.seconds for s in found]
        note = f"{sum(times):.1f} s in all, the slowest {max(times):.2f} s" if found else "absent"
        show(name, f"{solved} of {len(levels)} solved", note)


def winner(game, bots, seed):
    """The seat with the highest score, or None for a tie."""
    tickboard.run(game, bots, seed=seed)
    scores = game.scores()
    return scores.index(max(scores)) if scores.count(max(scores)) == 1 else None


def bots():
    heading("Wins in 400 rounds on Lagoon, seats rotated")
    for lineup in ("hard normal", "normal easy", "hard normal " * 2, "normal easy " * 2):
        names, wins = lineup.split(), Counter()
        for seed in range(400):
            seated = names[seed % 2 :] + names[: seed % 2]
            seat = winner(tickboard.new("beach", seed, seats=len(names)), seated, seed)
            wins["tie" if seat is None else seated[seat]] += 1
        show(lineup, f"{wins[names[0]]} to {wins[names[1]]}")


def fairness():
    heading("Each seat's share of wins: normal bots, 600 rounds on 60 generated arenas")
    for seats in range(2, 7):
        games = [tickboard.new("beach", seats=seats, arena=arena) for arena in range(60)]
        wins = Counter(winner(games[n % 60].restarted(n), "normal", n) for n in range(600))
        show(f"{seats} seats", " ".join(f"{wins[seat] / 600:.0%}" for seat in range(seats)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, solver, bots, fairness)}
    for part in sys.argv[1:] or parts:
        parts[part]()
