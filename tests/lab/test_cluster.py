"""A real Dask scheduler and two worker processes, on this machine's loopback address alone."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import dask
import psutil
import pytest
from distributed import Client, LocalCluster
from lab.games import LEVELS
from support import EXAMPLES

import tickboard
from tickboard import TickboardError, lab
from tickboard.cards import load_cards
from tickboard.play import shipping
from tickboard.play.jobs import run_jobs

OWN = Path(__file__).with_name("bots.py")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, []
        card = folder / "scheduler.json"
        self.scheduler = self.start("dask_scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]

    def start(self, program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *arguments, *LOOPBACK]
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder))
        self.stack.callback(process.kill)
        return process

    def have_two_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            options = "--no-nanny", "--nthreads", "1", "--local-directory", self.folder
            self.workers.append(self.start("dask_worker", self.address, *options))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

    def kill_a_worker(self):
        self.workers[0].kill()
        self.workers[0].wait()


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(started):
    started.have_two_workers()
    return started


def test_it_listens_on_the_loopback_address_alone(cluster):
    for process in (cluster.scheduler, *cluster.workers):
        sockets = psutil.Process(process.pid).net_connections()
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_both_workers_play(cluster):
    report = lab.match("othello", ["random", f"{OWN}:where"], 12, cluster=cluster.address)
    while len(seen := {int(result.reason.split()[-1]) for result in report.results}) < 2:
        assert report.results[-1].number < 1000, "one worker did it all"
        games = 2 * len(report.results)
        report = lab.match("othello", ["random", f"{OWN}:where"], games, cluster=cluster.address)
    assert seen == {worker.pid for worker in cluster.workers}


@pytest.mark.parametrize(
    ("game", "bots"),
    [("othello", f"random,mcts-20,{OWN}:moody"), (f"{EXAMPLES / 'pig.py'}:Pig", "careful,random")],
)
def test_a_match_is_the_same_there(cli, cluster, tmp_path, game, bots):
    def run(folder, *more):
        (folder := tmp_path / folder).mkdir()
        files = "-o", folder / "results.jsonl", "--replays", folder, "--replay-games", "2,forfeits"
        done = cli("match", game, "--bots", bots, "--games", 24, "--json", *files, *more)
        return done.code, done.rows, {path.name: path.read_bytes() for path in folder.iterdir()}

    here = run("here")
    assert here[0] == 0
    assert run("there", "--cluster", cluster.address) == here


@pytest.mark.parametrize(("bots", "games"), [("random", 1100), (f"random,{OWN}:lowest", 5)])
def test_a_balance_report_is_the_same_there(cli, cluster, bots, games):
    arguments = "cards", "balance", *list(load_cards().decks)[:2], "--bots", bots, "--games", games
    (here,) = cli(*arguments, "--json").rows
    (there,) = cli(*arguments, "--json", "--cluster", cluster.address).rows
    assert there | {"seconds": 0} == here | {"seconds": 0}


def test_sokoban_solutions_are_the_same_there(cli, cluster, tmp_path):
    def run(name, *more):
        done = cli("sokoban", "solve", file, "--json", "-o", out := tmp_path / name, *more)
        return [row | {"seconds": 0} for row in done.rows], out.read_text()

    (file := tmp_path / "levels.txt").write_text(LEVELS)
    here = run("here.sok")
    assert [row["result"] for row in here[0]] == ["solved"] * 3
    assert run("there.sok", "--cluster", cluster.address) == here


def test_an_edited_bot_is_sent_again(cluster, tmp_path, monkeypatch):
    for reason in ("first", "later"):
        (tmp_path / "edited_bot.py").write_text(f"def play(*_):\n    raise KeyError({reason!r})")
        monkeypatch.delitem(sys.modules, "edited_bot", raising=False)
        bots = ["random", f"{tmp_path}/edited_bot.py:play"]
        results = lab.match("othello", bots, 8, cluster=cluster.address).results
        assert all(reason in result.reason for result in results)


@pytest.mark.parametrize("kept", [True, False], ids=["on a shared disk", "on another machine"])
def test_what_a_bot_imports_is_never_stale(cluster, tmp_path, monkeypatch, kept):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_parts").mkdir()
    bot = "def play(*_):\n    import lab_middle\n    raise KeyError(lab_middle.WORD)"

    def pack(work):
        parcel = real_pack(work)
        for file in [] if kept else tmp_path.rglob("*.py"):
            file.write_text("")
        return parcel

    real_pack = shipping.pack
    monkeypatch.setattr(shipping, "pack", pack)
    for word in ("first", "later"):
        (tmp_path / "lab_importer.py").write_text(bot)
        (tmp_path / "lab_middle.py").write_text("from lab_parts import WORD")
        (tmp_path / "lab_parts" / "__init__.py").write_text("from .words import WORD")
        (tmp_path / "lab_parts" / "words.py").write_text(f"WORD = {word!r}")
        monkeypatch.delitem(sys.modules, "lab_importer", raising=False)
        results = lab.match("othello", ["lab_importer:play"], 6, cluster=cluster.address).results
        assert all(word in result.reason for result in results)


def test_a_large_bot_goes_to_each_worker_once(cluster, monkeypatch):
    weights, sent = bytes(2_000_000), []

    def heavy(game, seat, seed):
        return game.legal_actions(seat)[weights[0]]

    with Client(cluster.address, set_as_default=False) as client:
        send = client._send_to_scheduler
        monkeypatch.setattr(client, "_send_to_scheduler", lambda m: send(sent.append(m) or m))
        assert len(lab.match("othello", [heavy], 20, cluster=client).results) == 20
        graphs = [message["expr_ser"] for message in sent if message["op"] == "update-graph"]
        assert 0 < sum(len(frame) for graph in graphs for frame in graph.frames) < len(weights)
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
        assert "tickboard" not in str(plugins)


def test_a_file_that_a_worker_cannot_open_is_no_forfeit(cluster, tmp_path):
    weights, results = tmp_path / "weights", tmp_path / "results.jsonl"

    def needy(game, seat, seed):
        return game.legal_actions(seat)[int(weights.read_text())]

    with pytest.raises(TickboardError, match="the bot needy raised FileNotFoundError"):
        lab.match("othello", [needy, "random"], 4, output=results, cluster=cluster.address)
    weights.write_text("0")
    report = lab.match("othello", [needy, "random"], 4, output=results, cluster=cluster.address)
    assert not any(result.forfeit for result in report.results)


def test_a_bot_that_ends_its_process_forfeits_by_name():
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, **local) as own,
    ):
        results = lab.match("othello", [f"{OWN}:dies", "random"], 2, cluster=own).results
        assert own.status.name == "running"
    assert [(result.forfeit, result.reason) for result in results] == [
        (f"{OWN}:dies", "it ended its process, with exit status 9"),
        (None, None),
    ]


def test_a_jobs_error_comes_back(cluster):
    with pytest.raises(TickboardError, match="unknown game 'chess'"):
        run_jobs(tickboard.new, ["chess"], print, cluster=cluster.address)


def test_a_worker_killed_in_mid_run_loses_nothing(cluster, tmp_path):
    def progress(done):
        if done == 5:
            cluster.kill_a_worker()

    bots, here, there = ["random", f"{OWN}:slow"], tmp_path / "here", tmp_path / "there"
    report = lab.match(
        "othello", bots, 40, output=there, cluster=cluster.address, progress=progress
    )
    assert cluster.workers[0].returncode < 0
    assert report == lab.match("othello", bots, 40, output=here, threads=8)
    assert there.read_bytes() == here.read_bytes()


def test_a_lost_scheduler_is_a_clear_error(started, cli, monkeypatch):
    def deliver(item, result):
        started.scheduler.kill()

    monkeypatch.setattr("tickboard.play.cluster.CONNECT_SECONDS", 1)
    with pytest.raises(TickboardError, match="the cluster was lost"):
        run_jobs(time.sleep, [0.1] * 50, deliver, cluster=started.address)
    for address, message in ((started.address, "can't reach a Dask"), (" ", "is empty")):
        done = cli("match", "othello", "--bots", "random", "--cluster", address)
        assert done.code == 2
        assert message in done.err
