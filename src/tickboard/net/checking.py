"""Sync tests: whether a game survives being rolled back, alone and among simulated peers."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from tickboard.core.checks import check_int
from tickboard.core.errors import FilePath, IllegalAction
from tickboard.core.interfaces import Simulation, check_started
from tickboard.core.replay import MAX_STEPS, Recorder, Replay
from tickboard.net.errors import Desync, NetError, desync
from tickboard.net.guest import Guest
from tickboard.net.host import Host
from tickboard.net.identity import differing, digests
from tickboard.net.messages import MAX_PLAYERS
from tickboard.net.session import (
    DEFAULT_DELAY,
    DEFAULT_WINDOW,
    MAX_WINDOW,
    TURN_BASED_TICK_RATE,
    Bots,
    Options,
    Session,
    replay_path,
)
from tickboard.net.simulator import Network
from tickboard.play.running import bot_turns

DEFAULT_TICKS = 600

_PATIENCE_SECONDS = 60.0
_PATIENCE_TRIPS = 20


class SyncResult(Struct, frozen=True, kw_only=True):
    """A sync test that passed."""

    ticks: int
    rollbacks: int
    deepest_rollback: int
    hashes: list[int]
    """Each peer's final confirmed hash."""
    replay_hash: int
    """The final hash of an offline replay of the input log."""
    replay: Replay
    seconds: float = 0.0
    """Simulated time, with the joining and the leaving."""
    bytes_per_second: list[int] = []
    """What each peer sent in that time, the host first, without UDP and IP headers."""


class _Step(NamedTuple):
    before: object
    actions: list[bytes | None]
    hash: int


def synctest(
    game: Simulation,
    *,
    ticks: int = DEFAULT_TICKS,
    window: int = DEFAULT_WINDOW,
    bots: Bots = "random",
    seed: int = 0,
    record: FilePath | None = None,
    progress: Callable[[int], None] | None = None,
) -> SyncResult:
    """Let bots play. After every tick go back `window` ticks, run them again, and compare.

    Raises `Desync` if a hash differs, which means that something outside the state decides play.
    """
    recent: deque[_Step] = deque(maxlen=check_int("the window", window, 1, MAX_WINDOW))
    recorder, done = Recorder(check_started(game, "a sync test")), 0
    players = [bots] if callable(bots) else bots
    try:
        for actions in bot_turns(game, players, seed, check_int("ticks", ticks, 1, MAX_STEPS)):
            before = game.snapshot()
            encoded = [None if action is None else game.encode_action(action) for action in actions]
            recorder.tick(actions)
            recent.append(_Step(before, encoded, game.state_hash()))
            _run_again(game, recent)
            done += 1
            if progress:
                progress(done)
        replay = recorder.replay()
        replay_hash = _replayed_hash(replay)
    except _Differs as found:
        raise found.saved(recorder.replay(), record or replay_path(game, "desync")) from None
    if record:
        replay.save(record)
    return SyncResult(
        ticks=done,
        rollbacks=done,
        deepest_rollback=len(recent),
        hashes=[game.state_hash()],
        replay_hash=replay_hash,
        replay=replay,
    )


def simulate(
    game: Simulation,
    network: Network,
    *,
    peers: int = 2,
    ticks: int = DEFAULT_TICKS,
    bots: Bots = "random",
    delay: int = DEFAULT_DELAY,
    window: int = DEFAULT_WINDOW,
    record: FilePath | None = None,
    progress: Callable[[int], None] | None = None,
) -> SyncResult:
    """Let bots play a match over a simulated network. Peers beyond the game's seats watch.

    Raises `Desync`, or `NetError` if the match gets stuck; either names the network's seed.
    """
    peers = check_int("the peers", peers, 2, MAX_PLAYERS)
    patience = _PATIENCE_SECONDS + _PATIENCE_TRIPS * (network.latency + network.jitter)
    options = Options(delay=delay, window=window, bot=bots, seed=network.seed, timeout=patience)
    start, began = check_started(game, "a simulated match").ticks, network.clock()
    sessions = _gather(game, network, peers, ticks, options)
    host = sessions[0]
    try:
        _play_out(sessions, network, patience, progress)
        replay = host.replay()
        replay_hash = _replayed_hash(replay)
    except _Differs as found:
        found.cause += f" (network seed {network.seed})"
        raise found.saved(host.replay(), record or replay_path(game, "desync")) from None
    except NetError as error:
        raise type(error)(f"{error} (network seed {network.seed})") from None
    if record:
        replay.save(record)
    seconds = network.clock() - began
    return SyncResult(
        ticks=host.confirmed_tick - start,
        rollbacks=sum(session.stats.rollbacks for session in sessions),
        deepest_rollback=max(session.stats.deepest_rollback for session in sessions),
        hashes=[session.confirmed_hash or 0 for session in sessions],
        replay_hash=replay_hash,
        replay=replay,
        seconds=seconds,
        bytes_per_second=[round(session.stats.bytes_sent / seconds) for session in sessions],
    )


class _Differs(Exception):
    """A desync whose replay has yet to be saved."""

    def __init__(self, tick: int, cause: str, parts: tuple[str, ...] = ()) -> None:
        self.tick, self.cause, self.parts = tick, cause, parts

    def saved(self, replay: Replay, path: FilePath) -> Desync:
        replay.save(path)
        return desync(self.tick, self.cause, self.parts, Path(path))


def _run_again(game: Simulation, recent: deque[_Step]) -> None:
    afterwards = [*(step.before for step in recent), game.snapshot()][1:]
    game.restore(recent[0].before)
    for step, first_time in zip(recent, afterwards, strict=True):
        cause = "running it again after a rollback gave another hash"
        try:
            game.tick([None if data is None else game.decode_action(data) for data in step.actions])
            if game.state_hash() == step.hash:
                continue
        except IllegalAction as error:
            cause = f"an action was refused after a rollback ({error})"
        second_view = digests(game.view())
        game.restore(first_time)
        raise _Differs(game.ticks, cause, differing(digests(game.view()), second_view))


def _replayed_hash(replay: Replay) -> int:
    verdict = replay.verify()
    if not verdict:
        raise _Differs(verdict.ticks, f"an offline replay differs: {verdict.reason}")
    return verdict.hash


def _gather(
    game: Simulation, network: Network, peers: int, ticks: int, options: Options
) -> list[Session]:
    """A host and its guests, all of whom will be there before the first tick."""
    players = min(peers, game.seats)
    options["clock"] = network.clock
    host = _PatientHost(
        game,
        players=players,
        ticks=ticks,
        stand_in=options["bot"],
        transport=network.transport(),
        **options,
    )
    host.guests_expected = peers - 1
    sessions: list[Session] = [host]
    for peer in range(1, peers):
        guest = Guest(
            host.address,
            host.code,
            game,
            spectate=peer >= players,
            wait=options["timeout"],
            transport=network.transport(),
            **options,
        )
        sessions.append(guest)
    for session in sessions:
        session._saves_evidence = False  # one replay will do
    return sessions


class _PatientHost(Host):
    """It waits for spectators too, who might otherwise miss a short match."""

    guests_expected = 0

    def _has_quorum(self) -> bool:
        ready = sum(member.sealed is not None for member in self._members.values())
        return ready >= self.guests_expected and super()._has_quorum()


def _play_out(
    sessions: list[Session],
    network: Network,
    patience: float,
    progress: Callable[[int], None] | None,
) -> None:
    host = sessions[0]
    frame = 1 / (host.game.info.tick_rate or TURN_BASED_TICK_RATE)
    start = reached = host.confirmed_tick
    reached_at, found = network.clock(), None
    while not all(session.finished for session in sessions):
        for session in sessions:  # spread over the frame, as no two machines tick together
            network.advance(frame / len(sessions))
            try:
                session.update()
            except Desync as error:
                if session is host:
                    raise _Differs(error.tick, error.cause, error.parts) from None
                found = found or _Differs(error.tick, error.cause, error.parts)
        if host.confirmed_tick > reached:
            reached, reached_at = host.confirmed_tick, network.clock()
            if progress:
                progress(reached - start)
        elif network.clock() - reached_at > 3 * patience:
            raise NetError(f"the match is stuck at tick {reached}")
    if found:
        raise found
    if any(session.confirmed_hash != host.confirmed_hash for session in sessions):
        raise NetError("a peer lost the host before the end")
