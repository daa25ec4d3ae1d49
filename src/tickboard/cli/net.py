"""The commands for playing over a network, and for checking that a game is fit for it."""

import shlex
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tickboard import InvalidArgument
from tickboard.cli import common
from tickboard.cli.common import CHECK_FAILED, report
from tickboard.core import interrupts

if TYPE_CHECKING:
    from tickboard.net import Confirmed, Desync, Guest, Session, SyncResult

commands = typer.Typer()

Delay = Annotated[int, typer.Option(help="Ticks between an action and its effect.")]
Window = Annotated[int, typer.Option(help="How many ticks may be predicted; 0 is lockstep.")]
Timeout = Annotated[
    float, typer.Option(metavar="SECONDS", help="The silence after which a peer counts as gone.")
]
Spectate = Annotated[bool, typer.Option("--spectate", help="Watch, and take no seat.")]
Record = Annotated[
    Path | None, typer.Option(help="Write the replay here, not under a new name in this folder.")
]

_POLL_SECONDS = 0.002
_MS = 1000


@commands.command()
def host(
    name: common.GameName,
    file: common.File = None,
    level: common.LevelNumber = None,
    options: common.Options = None,
    seed: common.Seed = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST[:PORT]", help="0.0.0.0 lets other machines join.")
    ] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(help="The UDP port; by default a free one.")] = None,
    code: Annotated[
        str | None, typer.Option(envvar="TICKBOARD_CODE", help="The match code; else a random one.")
    ] = None,
    players: Annotated[
        int | None, typer.Option(help="Start once so many play, the host included; by default 2.")
    ] = None,
    bots: common.Bots = "random",
    stand_in: Annotated[
        str | None, typer.Option(metavar="A,B", help="For vacant seats: idle, or else --bots.")
    ] = None,
    spectate: Spectate = False,
    ticks: common.Ticks = None,
    tick_rate: Annotated[int | None, typer.Option(help="Ticks a second, for all peers.")] = None,
    delay: Delay = 2,
    window: Window = 8,
    timeout: Timeout = 5.0,
    record: Record = None,
    as_json: common.Json = False,
) -> None:
    """Open a match for others to join, and let a bot play in it."""
    from tickboard.net import Host, transport

    common.check_writable(record)
    names = common.bot_names(bots)
    game = common.start_game(name, seed, file, level, options, players=len(names))
    if players is not None and players > game.seats:
        game = common.start_game(name, seed, file, level, options, players=players)
    stand_ins = common.bot_names(stand_in) if stand_in else names
    session = Host(
        game,
        listen if port is None else transport.spell(transport.split(listen)[0], port),
        code=code,
        players=players,
        ticks=ticks,
        spectate=spectate,
        stand_in=None if stand_ins == ["idle"] else stand_ins,
        tick_rate=tick_rate,
        bot=names,
        seed=seed or 0,
        delay=delay,
        window=window,
        timeout=timeout,
        record=record,
    )
    bound, bound_port = transport.split(session.address)
    address = f"THIS-MACHINE:{bound_port}" if bound in ("0.0.0.0", "::") else session.address
    command = ["tickboard", "join", address, "--code", session.code]
    command += ["--game", name] if ":" in name else []
    text = f"Hosting {game.info.name} on {session.address}. To join:\n  {shlex.join(command)}"
    _announce(text, as_json, event="listening", address=session.address, code=session.code)
    _play(session, record, as_json)


@commands.command()
def join(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="The host's HOST:PORT.")],
    code: Annotated[str, typer.Option(envvar="TICKBOARD_CODE", help="The host's match code.")],
    game: common.OwnGame = None,
    file: common.File = None,
    level: common.LevelNumber = None,
    options: common.Options = None,
    token: Annotated[
        str | None, typer.Option(envvar="TICKBOARD_TOKEN", help="Take your seat back.")
    ] = None,
    bots: common.Bots = "random",
    seed: common.Seed = None,
    spectate: Spectate = False,
    delay: Delay = 2,
    window: Window = 8,
    timeout: Timeout = 5.0,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long the host has to answer.")
    ] = 10.0,
    record: Record = None,
    as_json: common.Json = False,
) -> None:
    """Join a match, and let a bot play in it.

    The game and its options come from the host. Give them only to insist on them.
    """
    from tickboard.net import Guest

    common.check_writable(record)
    insists = bool(options) or file is not None or level is not None
    if insists and game is None:
        raise InvalidArgument("--option, --file and --level need --game, to say whose they are")
    session = Guest(
        address,
        code,
        common.start_game(game, None, file, level, options) if game and insists else game,
        token=token,
        spectate=spectate,
        wait=wait,
        bot=None if spectate else common.bot_names(bots),
        seed=seed or 0,
        delay=delay,
        window=window,
        timeout=timeout,
        record=record,
    )
    _play(session, record, as_json, session)


@commands.command()
def synctest(
    name: common.GameName,
    file: common.File = None,
    level: common.LevelNumber = None,
    options: common.Options = None,
    seed: common.Seed = None,
    bots: common.Bots = "random",
    ticks: Annotated[int, typer.Option(help="Stop after so many ticks.")] = 600,
    peers: Annotated[
        int | None, typer.Option(help="Play a match of 2 to 6 peers on a simulated network.")
    ] = None,
    latency: Annotated[float | None, typer.Option(metavar="MS", help="One way.")] = None,
    jitter: Annotated[float | None, typer.Option(metavar="MS", help="More or less.")] = None,
    loss: Annotated[float | None, typer.Option(metavar="P", help="From 0 to below 1.")] = None,
    delay: Delay = 2,
    window: Annotated[int, typer.Option(help="How many ticks are rolled back, at most.")] = 8,
    record: common.Record = None,
    as_json: common.Json = False,
) -> None:
    """Check that a game survives rollback.

    It rolls back on every tick and compares, or plays a match over a simulated network.
    """
    from tickboard import net

    common.check_writable(record)
    names = common.bot_names(bots)
    if peers is None and (latency, jitter, loss) != (None, None, None):
        peers = 2
    game = common.start_game(name, seed, file, level, options, players=peers or len(names))
    row: dict[str, Any] = {"game": game.info.name, "peers": peers or 1, "seed": seed or 0}
    try:
        with common.progress("Checking", ticks) as show:
            shared: dict[str, Any] = {"ticks": ticks, "bots": names, "record": record}
            if peers is None:
                result = net.synctest(game, window=window, seed=seed or 0, progress=show, **shared)
            else:
                network = net.Network(seed or 0, **_conditions(latency, jitter, loss))
                shared |= {"peers": peers, "delay": delay, "window": window}
                result = net.simulate(game, network, progress=show, **shared)
    except net.Refused:
        raise
    except net.NetError as error:
        evidence = _evidence(error) if isinstance(error, net.Desync) else {"reason": str(error)}
        if as_json:
            report([row | {"ok": False} | evidence], as_json)
        common.warn(f"{error}; the same command repeats it", "failed")
        raise typer.Exit(CHECK_FAILED) from None
    columns = ["game", "peers", "ticks", "rollbacks", "deepest_rollback", "replay_hash", "ok"]
    report([row | _passed(result)], as_json, columns)


def _conditions(latency: float | None, jitter: float | None, loss: float | None) -> dict[str, Any]:
    from tickboard.net.simulator import MAX_LATENCY, check_number

    if loss is not None and not 0 <= loss < 1:
        raise InvalidArgument(f"--loss is a chance from 0 to below 1, such as 0.2, not {loss:g}")
    return {
        "latency": check_number("--latency", latency or 0, MAX_LATENCY * _MS) / _MS,
        "jitter": check_number("--jitter", jitter or 0, MAX_LATENCY * _MS) / _MS,
        "loss": loss or 0,
    }


def _passed(result: "SyncResult") -> dict[str, Any]:
    return {
        "ok": True,
        "ticks": result.ticks,
        "rollbacks": result.rollbacks,
        "deepest_rollback": result.deepest_rollback,
        "hashes": [f"{state_hash:016x}" for state_hash in result.hashes],
        "replay_hash": f"{result.replay_hash:016x}",
        "seconds": round(result.seconds, 3),
        "bytes_per_second": result.bytes_per_second,
    }


def _evidence(error: "Desync") -> dict[str, Any]:
    replay = error.replay and str(error.replay)
    return {"bad_tick": error.tick, "parts": error.parts, "replay": replay, "reason": str(error)}


def _play(
    session: "Session", record: Path | None, as_json: bool, newcomer: "Guest | None" = None
) -> None:
    """Run a match to its end. However that comes, it leaves a replay."""
    from tickboard.net import Desync, Disconnected

    failure: Desync | Disconnected | None = None
    with _noted_signals() as interrupted:
        try:
            with session:
                while not session.finished:
                    if interrupted:
                        session.stop()
                    for confirmed in session.update():
                        _show_seats(confirmed, as_json)
                    if newcomer and newcomer.game is not None:  # until then it may be refused
                        _show_welcome(newcomer, as_json)
                        newcomer = None
                    time.sleep(_POLL_SECONDS)
        except (Desync, Disconnected) as error:
            if session.game is None:
                raise
            failure = error
        finally:
            if record is None and session.game is not None:
                with interrupts.held():
                    record = getattr(failure, "replay", None) or _save_replay(session)
    if session.game is not None:
        row = _summary(session) | {"ok": failure is None, "replay": record and str(record)}
        row |= _evidence(failure) if isinstance(failure, Desync) else {}
        report([row], as_json, ["game", "seat", "ticks", "scores", "hash", "rollbacks", "replay"])
    if failure:
        common.warn(str(failure), "failed")
        raise typer.Exit(CHECK_FAILED)


def _save_replay(session: "Session") -> Path | None:
    from tickboard.net.session import replay_path

    replay = session.replay()
    if not replay.steps:
        return None
    replay.save(path := replay_path(session.game, "match"))
    return path


def _summary(session: "Session") -> dict[str, Any]:
    return {
        "event": "finished",
        **common.summary(session.game),
        "seat": session.seat,
        "rollbacks": session.stats.rollbacks,
        "bytes_sent": session.stats.bytes_sent,
    }


def _show_welcome(guest: "Guest", as_json: bool) -> None:
    text = "Watching."
    if guest.seat is not None:
        text = f"You have seat {guest.seat}. To get it back, add:\n  --token {guest.token}"
    _announce(text, as_json, event="welcome", seat=guest.seat, token=guest.token)


def _show_seats(confirmed: "Confirmed", as_json: bool) -> None:
    for event, seats in (("left", confirmed.left), ("joined", confirmed.joined)):
        for seat in seats:
            if as_json:
                report([{"event": event, "seat": seat, "tick": confirmed.tick}], as_json)
            else:
                print(f"tick {confirmed.tick}: seat {seat} {event}", file=sys.stderr)


def _announce(text: str, as_json: bool, **facts: Any) -> None:
    if as_json:
        report([facts], as_json)
    else:
        print(common.printable(text), flush=True)


@contextmanager
def _noted_signals() -> Iterator[list[int]]:
    """Notes Ctrl-C, `kill` and a closed terminal, so that a match ends in good order.

    A second Ctrl-C or `kill` is final. A terminal may say twice that it has closed.
    """
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if received and number in (signal.SIGINT, signal.SIGTERM):
            raise KeyboardInterrupt
        received.append(number)

    with interrupts.handled(note):
        yield received
