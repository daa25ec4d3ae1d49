"""`synctest`, and `host` and `join` as real processes over UDP on loopback."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import EXAMPLES

import tickboard
from tickboard import net

GAMES = Path(__file__).with_name("games.py")
TALLY, PIG = f"{GAMES}:Tally", f"{EXAMPLES / 'pig.py'}:Pig"
BAD_NETWORK = ("--latency", 100, "--jitter", 30, "--loss", 0.15, "--json")


@pytest.mark.parametrize("game_name", tickboard.games())
def test_every_game_survives_a_rollback_on_every_tick(game_name, cli):
    (row,) = cli("synctest", game_name, "--ticks", 40, "--seed", 2, "--json").rows
    (plain,) = cli("run", game_name, "--ticks", 40, "--seed", 2, "--json").rows
    assert row["hashes"] == [row["replay_hash"]] == [plain["hash"]]
    assert row["rollbacks"] == row["ticks"] == plain["ticks"]


@pytest.mark.parametrize("game_name", tickboard.games())
def test_every_game_is_played_by_three_peers_or_refused(game_name, cli):
    done = cli("synctest", game_name, "--peers", 3, "--ticks", 60, *BAD_NETWORK, "--record", "r")
    if game_name == "cards":
        for refused in (done, cli("host", game_name)):
            assert refused.code == 2
            assert "hidden information, and exchanging inputs would reveal it" in refused.err
        return
    (row,) = done.rows
    assert row["hashes"] == [row["replay_hash"]] * 3
    assert cli("verify", "r", "--json").rows[0]["hash"] == row["replay_hash"]


@pytest.mark.parametrize(("game", "peers"), [(TALLY, 6), (PIG, 2)])
def test_a_simulated_match_is_decided_by_its_seed(game, peers, cli):
    first, again, other = (
        cli("synctest", game, "--peers", peers, "--ticks", 90, "--seed", seed, *BAD_NETWORK).rows[0]
        for seed in (1, 1, 2)
    )
    assert first == again
    assert first["hashes"] == [first["replay_hash"]] * peers != other["hashes"]
    assert (first["ticks"], first["ok"]) == (90, True)
    assert first["rollbacks"] > 0


@pytest.mark.parametrize("more", [(), ("--peers", 2, "--latency", 80)])
def test_state_outside_the_snapshot_fails_the_check(more, cli):
    done = cli("synctest", f"{GAMES}:Leaky", "--seed", 7, "--json", *more)
    (row,) = done.rows
    assert (done.code, row["ok"], row["bad_tick"], row["parts"]) == (1, False, 21, ["mix"])
    assert "the first bad tick is 21" in done.err
    assert not more or "seed 7" in done.err
    assert [path.name for path in Path().iterdir()] == [row["replay"]]
    verified = cli("verify", row["replay"], "--game", f"{GAMES}:Leaky", "--json")
    assert verified.rows[0]["bad_tick"] == 21


@pytest.mark.parametrize("network", [("--loss", 0.9), ("--latency", 2000, "--jitter", 2000)])
def test_a_dreadful_network_is_slow_but_right(network, cli):
    (row,) = cli("synctest", TALLY, "--ticks", 30, "--json", *network).rows
    assert row["hashes"] == [row["replay_hash"]] * 2


def test_a_match_that_cannot_go_on_fails_with_its_seed():
    with pytest.raises(net.NetError, match="seed 5"):
        net.simulate(tickboard.new(TALLY), net.Network(5, loss=1))


def test_a_beach_guest_sends_under_five_kilobytes_a_second():
    network = net.Network(latency=0.15, jitter=0.02, loss=0.2)
    result = net.simulate(tickboard.new("beach", seats=2), network, ticks=300, window=12)
    headers = 28 * 30
    assert result.bytes_per_second[1] + headers < 5000


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("synctest", TALLY, "--peers", 7), "from 2 to 6"),
        (("synctest", TALLY, "--peers", 0), "from 2 to 6"),
        (("synctest", TALLY, "--loss", 20), "such as 0.2"),
        (("synctest", TALLY, "--loss", "nan"), "such as 0.2"),
        (("synctest", TALLY, "--latency", -1), "--latency must be from 0"),
        (("synctest", TALLY, "--ticks", 0), "ticks must be from 1"),
        (("host", TALLY, "--players", 9), "players must be from 0 to"),
        (("host", TALLY, "--port", 70000), "from 0 to 65535"),
        (("host", TALLY, "--record", "nowhere/r"), "folder doesn't exist"),
        (("join", "127.0.0.1", "--code", "x"), "needs a port"),
        (("join", "127.0.0.1", "--code", "x", "--option", "a=1"), "need --game"),
        (("join", "127.0.0.1", "--code", "x", "--token", "t", "--spectate"), "a token is for"),
    ],
)
def test_bad_input(args, words, cli):
    done = cli(*args)
    assert (done.code, done.out) == (2, "")
    assert words in done.err


def test_a_port_that_is_taken_and_one_that_never_answers(cli):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        hosting = cli("host", TALLY, "--port", port)
        joining = cli("join", f"127.0.0.1:{port}", "--code", "x", "--wait", 0.2)
    assert (hosting.code, joining.code) == (2, 2)
    assert "can't listen on" in hosting.err
    assert "no answer from" in joining.err


class Process:
    def __init__(self, args):
        command = [sys.executable, "-m", "tickboard", *map(str, args), "--json"]
        self.popen = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def until(self, event, **facts):
        for line in self.popen.stdout:
            if json.loads(line).items() >= {"event": event, **facts}.items():
                return json.loads(line)
        raise AssertionError(f"it ended with {self.popen.wait()}, and no {event} {facts}")


@pytest.fixture
def spawn():
    started = []

    def end_all(*_):
        for process in started:
            process.popen.kill()

    def start(*args):
        started.append(Process(args))
        return started[-1]

    before = signal.signal(signal.SIGALRM, end_all)  # a hang becomes a failure
    signal.alarm(150)
    yield start
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)
    end_all()
    for process in started:
        process.popen.communicate()


def test_real_processes_with_one_killed_and_coming_back(spawn, cli):
    host = spawn("host", "beach", "--players", 3, "--bots", "hard", "--timeout", 2)
    invitation = host.until("listening")
    assert invitation["address"].startswith("127.0.0.1:")
    join = ("join", invitation["address"], "--code", invitation["code"])
    steady, victim = spawn(*join, "--bots", "normal"), spawn(*join)
    steady.until("joined", seat=steady.until("welcome")["seat"])
    welcome = victim.until("welcome")
    victim.until("joined", seat=welcome["seat"])
    victim.popen.kill()
    host.until("left", seat=welcome["seat"])
    returned = spawn(*join, "--token", welcome["token"])
    assert returned.until("welcome") == welcome
    returned.until("joined", seat=welcome["seat"])
    host.popen.send_signal(signal.SIGINT)
    results = [process.until("finished") for process in (host, steady, returned)]
    assert [process.popen.wait() for process in (host, steady, returned)] == [0, 0, 0]
    for result in results:
        (verdict,) = cli("verify", result["replay"], "--json").rows
        assert verdict["ok"]
        assert verdict["hash"] == result["hash"] == results[0]["hash"]


def test_a_game_of_ones_own_is_played_to_its_end_after_refusals(spawn, cli):
    host = spawn("host", PIG, "--option", "goal=40", "--code", "Oink oink", "--tick-rate", 200)
    join = ("join", host.until("listening")["address"], "--code", "OINK-OINK")
    for more, words in [
        (("--game", TALLY), "a different game: 'pig', not 'tally'"),
        (("--game", PIG, "--option", "goal=50"), "different options: goal"),
        ((), "--game FILE.py:name"),
        (("--game", PIG, "--bots", "nobody"), "unknown bot"),
    ]:
        refused = cli(*join, *more)
        assert (refused.code, refused.out) == (2, "")
        assert words in refused.err
    done = cli(*join, "--game", PIG, "--record", "pig.replay")
    result = host.until("finished")
    assert (done.code, result["over"]) == (0, True)
    assert result["hash"] in done.out
    assert cli("verify", "pig.replay", "--game", PIG).code == 0


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX's signals")
@pytest.mark.parametrize("record", [(), ("--record", "named.replay")])
def test_a_host_whose_terminal_closes_leaves_a_replay(record, spawn, cli):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # in case the tests run under nohup
    host = spawn("host", TALLY, "--code", "x", "--tick-rate", 200, *record)
    signal.signal(signal.SIGHUP, before)
    join = ("join", host.until("listening")["address"], "--code", "x", "--game", TALLY)
    guest = spawn(*join, "--record", "guest")
    host.until("joined", seat=guest.until("welcome")["seat"])
    host.popen.send_signal(signal.SIGHUP)
    host.popen.send_signal(signal.SIGHUP)
    result = host.until("finished")
    (verdict,) = cli("verify", result["replay"], "--game", TALLY, "--json").rows
    assert (verdict["ok"], verdict["hash"]) == (True, result["hash"])
