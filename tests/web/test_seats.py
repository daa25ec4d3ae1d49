"""Friends: whose seat is whose, and what needs everybody's consent."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from web.clients import Refused, fetch

FRIENDS = ["human", "human"]


def test_the_host_frees_a_seat_or_hands_it_to_a_bot(host, join):
    ann = host("othello", FRIENDS)
    assert join(ann.key, token=ann.token, if_away=True).seat is None
    bo = join(ann.key)
    assert bo.seat == 1
    with pytest.raises(Refused, match="only the host"):
        bo.ask("free_seat", other=0)
    ann.ask("move", action=37)
    ann.ask("free_seat", other=1)
    with pytest.raises(Refused, match="given your seat away"):
        bo.until(lambda state: False)
    assert (join(ann.key).seat, join(ann.key, token=bo.token).seat) == (1, None)
    ann.ask("free_seat", other=1, to_bot=True)
    ann.until(lambda state: state["ticks"] == 2)


def test_conceding_ends_a_game_for_good_and_the_next_waits_for_both(server, host, join):
    ann = host("othello", FRIENDS)
    bo = join(ann.key)
    ann.ask("move", action=37)
    ann.ask("concede")
    ann.saved_replay()
    for player, name, args in (ann, "undo", {}), (bo, "move", {"action": 43}), (bo, "concede", {}):
        with pytest.raises(Refused, match="is over"):
            player.ask(name, **args)
    ann.ask("again")
    assert (ann.state["ticks"], ann.state["room"]["match"]["votes"]["again"]) == (1, [0])
    bo.ask("again")
    assert (bo.state["ticks"], bo.state["room"]["match"]["finished"]) == (0, False)
    assert len(json.loads(fetch(server, "/api/replays")[1])) == 1


def test_hints_and_the_graph_need_both_friends(host, join):
    ann = host("othello", FRIENDS)
    bo = join(ann.key)
    ann.ask("allow_hints", allowed=True)
    with pytest.raises(Refused, match="unless both"):
        ann.ask("hint")
    assert ann.state["values"] == []
    bo.ask("allow_hints", allowed=True)
    assert len(ann.ask("hint")["moves"]) == 4
    ann.until(lambda state: state["values"])


def test_links_work_from_another_network_namespace(tmp_path):
    probe = ["unshare", "--map-root-user", "--net", "ip", "link", "add", "type", "veth"]
    try:
        subprocess.run(probe, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs unshare, ip, and leave to make network namespaces")
    script = Path(__file__).with_name("two_machines.py")
    command = [*probe[:3], sys.executable, script, tmp_path]
    said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120)
    assert json.loads(said.stdout) == {"host": "10.77.0.1", "seat": 1, "listed": []}
