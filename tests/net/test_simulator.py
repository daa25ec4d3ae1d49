"""The simulated network, and a sample of random matches on it."""

from statistics import mean

import pytest
from net import chaos

from tickboard import net


def arrivals(network, count=2000):
    """The number and the travelling time of each datagram that arrives."""
    sender, receiver, arrived = network.transport(), network.transport(), []
    for now in range(count + 500):
        if now < count:
            sender.send(b"%d" % now, receiver.address)
        network.advance(0.001)
        while packet := receiver.receive():
            arrived.append((int(packet[0]), now + 1 - int(packet[0])))
    return arrived


def test_delay_and_jitter():
    times = [ms for _, ms in arrivals(net.Network(latency=0.1, jitter=0.02))]
    assert (len(times), min(times), max(times)) == (2000, 81, 120)
    assert mean(times) == pytest.approx(100.5, abs=1)


def test_loss_duplication_and_reordering():
    assert len(arrivals(net.Network(loss=0.2))) == pytest.approx(1600, abs=60)
    assert len(arrivals(net.Network(duplication=0.2))) == pytest.approx(2400, abs=60)
    numbers = [number for number, _ in arrivals(net.Network(reordering=0.2))]
    assert numbers != sorted(numbers) == list(range(2000))


def test_a_partition_is_one_way_and_heals():
    network = net.Network()
    one, other = network.transport(), network.transport()
    network.cut(one.address, other.address, 1)
    one.send(b"lost", other.address)
    other.send(b"back", one.address)
    network.advance(1)
    one.send(b"healed", other.address)
    assert (one.receive(), other.receive()) == ((b"back", other.address), (b"healed", one.address))


@pytest.mark.parametrize("seed", range(12))
def test_a_random_match_has_no_desync_and_no_deadlock(seed):
    assert chaos.play(seed)["ticks"] > 20


def test_a_seed_repeats_its_match():
    assert chaos.play(12) == chaos.play(12) != chaos.play(13)


def test_a_failure_names_its_seed(monkeypatch):
    monkeypatch.setattr("tickboard.net.timeline.Timeline.correct", lambda timeline: None)
    with pytest.raises((AssertionError, net.NetError)) as failure:
        chaos.play(12)
    assert "python -m net.chaos 12 1" in failure.value.__notes__[0]
