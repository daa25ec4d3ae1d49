"""What a session does with datagrams that it should not believe. All are on a simulated network."""

import random
import zlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from net.games import Tally
from net.table import Table
from xxhash import xxh32_hexdigest

import tickboard
from tickboard import net
from tickboard.net import keys, messages, packets, transfer, transport
from tickboard.net.messages import Frame, Piece, Report, Update, Want


def playing():
    table = Table(bot="random")
    return table, table.start(bot="random")


def signed(key, body, number=0, flags=0):
    data = b"Tb" + bytes([messages.VERSION, flags | bool(number)]) + number.to_bytes(10, "little")
    return data + body + keys.sign(key, data + body)[: packets.SIGNATURE_BYTES]


def link_between(table, sender, guest):
    """The sender's end of its link, and a way to send on it."""
    tap = table.taps[sender]
    if sender is guest:
        return guest._attempt.link, lambda data: tap.send(data, table.host.address)
    address = table.taps[guest].address
    return table.host._members[address].link, lambda data: tap.send(data, address)


def drops(table, session):
    before = session.stats.packets_dropped
    table.run(0.3)
    return session.stats.packets_dropped - before


def test_a_wrong_code_gets_no_answer_at_all():
    table = Table()
    guest = table.join(code="2222-2222-2222-2222", wait=2)
    table.run(2.5)
    assert "match code" in str(table.errors[guest])
    assert table.host.stats.packets_sent == 0 < table.host.stats.packets_dropped


def test_a_code_may_be_typed_in_any_case_and_spacing():
    table = Table()
    assert table.start(code=table.host.code.lower().replace("-", " ") + "\r\n").seat == 1


def test_neither_code_nor_token_is_ever_sent():
    table, first = playing()
    table.start(token=first.token)
    table.run(1)
    sent = b"".join(data for tap in table.taps.values() for data, _ in tap.sent).lower()
    for secret in (table.host.code.lower(), first.token.lower()):
        assert secret.encode() not in sent
        assert secret.replace("-", "").encode() not in sent


@pytest.mark.parametrize("same_address", [False, True])
def test_a_recorded_session_played_back_takes_no_seat_and_gets_no_state(same_address):
    table = Table(Tally(seats=3, ballast=50_000), timeout=1)
    guest = table.start(bot="random")
    table.run(1)
    table.sessions.remove(guest)
    table.run(2)
    recorded, before = table.taps[guest].sent, len(table.taps[table.host].sent)
    player = table.taps[guest].inner if same_address else table.network.transport()
    for data, to in recorded:
        player.send(data, to)
        table.frame()
    answers = [data for data, _ in table.taps[table.host].sent[before:]]
    assert answers
    assert all(len(data) < 80 and not packets.is_linked(data) for data in answers)
    assert [what for *_, what in table.changes()] == ["joined", "joined", "left"]


def test_repeated_reflected_and_altered_packets_are_all_dropped():
    table, guest = playing()
    table.run(1)
    up, down = table.taps[guest], table.taps[table.host]
    data = up.sent[-10][0]
    flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    cut_short = [data[:length] for length in range(len(data))]
    noise = [random.Random(size).randbytes(size) for size in (1, 40, 1200, 60_000)]
    bad = [data, down.sent[-10][0], data + bytes(2000), *flipped, *cut_short, *noise]
    for packet in bad:
        up.send(packet, table.host.address)
    assert drops(table, table.host) == len(bad)
    table.finish()


def test_one_player_cannot_act_for_another():
    table = Table(Tally(seats=3), players=3)
    victim, other = table.join(), table.start()
    link, _ = link_between(table, other, other)
    forged = link.pack(Report(0, 0, 0, (b"\x09",) * 100), other._time.now)
    table.taps[victim].send(forged, table.host.address)
    assert drops(table, table.host) == 1
    table.finish()
    assert not table.actions(victim.seat)


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        (b"", 0),
        (b"\xdd\xff\xff\xff\xff", 0),
        (b"\x91" * 1100, 0),
        (b"\x93\x03\xc4\x00\xa2\xff\xfe", 0),
        (b"not deflated", 2),
        (zlib.compress(bytes(10**6), wbits=-11), 2),
        *(
            (msgspec.msgpack.encode(message), 0)
            for message in (
                [99],
                Report(-1, 0),
                Report(0, 0, 2**63),
                Report(0, 0, 0, (bytes(161),)),
                Report(0, 10**9),
                Report(0, 0, 10**9, (b"\x01",)),
                Report(0, 0, 0, (None,) * 1000),
                Report(0, 0, hashes=b"odd"),
                Want(list(range(65))),
            )
        ),
    ],
    ids=lambda value: xxh32_hexdigest(value) if isinstance(value, bytes) else None,
)
def test_the_host_drops_signed_nonsense(body, flags):
    table, guest = playing()
    link, send = link_between(table, guest, guest)
    link.pack(Want([]), guest._time.now)  # uses up a number
    send(signed(link._sending_key, body, link._sent, flags))
    assert drops(table, table.host) == 1
    table.finish()


@pytest.mark.parametrize(
    "update",
    [
        Update(0, 0, None, 10**12, (Frame(),)),
        Update(0, 10**12, None, 0),
        Update(0, 0, None, 0, (Frame((None,) * 3),)),
        Update(0, 0, None, 0, (Frame((), ((5, True),)),)),
        Update(0, 0, None, 0, (), ((),) * 3),
    ],
)
def test_a_guest_drops_signed_nonsense(update):
    table, guest = playing()
    link, send = link_between(table, table.host, guest)
    send(link.pack(update, table.host._time.now))
    assert drops(table, guest) == 1
    table.finish()


COUNTS = st.integers(0, 300) | st.integers(0, 2**62)
INPUTS = st.lists(st.none() | st.binary(max_size=3), max_size=20).map(tuple)


@settings(max_examples=60)
@given(
    st.lists(
        st.builds(Report, COUNTS, st.integers(0, 20), COUNTS, INPUTS, COUNTS, st.binary())
        | st.builds(Want, st.lists(COUNTS, max_size=5))
        | st.builds(Piece, COUNTS, COUNTS, st.binary()),
        max_size=6,
    )
)
def test_nothing_that_a_spectator_says_disturbs_the_players(said):
    table = Table(network=net.Network(), bot="random", players=1)
    table.host._disagree = lambda member, after: None  # sending it away has a test of its own
    watcher = table.join(spectate=True)
    table.run(0.4)
    link, send = link_between(table, watcher, watcher)
    for message in said:
        send(link.pack(message, watcher._time.now))
    table.run(0.2)
    assert table.host.confirmed_tick == 18
    assert table.host.game.scores()[1] == 0


def test_a_flood_is_read_a_bounded_amount_at_a_time_and_leaves_nothing_behind():
    table, guest = playing()
    stranger, key = table.network.transport(), keys.code_keys(table.host.code).guest
    for number in range(3000):
        stranger.send(packets.pack(key, messages.Hello(b"%d" % number)), table.host.address)
    table.network.advance(0.1)
    before = table.host.stats.packets_sent
    table.frame()
    assert 1000 < table.host.stats.packets_sent - before < 1100
    table.run(1)
    assert len(table.host._members) == len(table.host._door._used) == 1
    table.finish()
    assert guest.confirmed_tick > 25


def test_a_link_takes_each_number_once_in_any_order():
    sender, receiver = packets.Link(b"a", b"b", 0), packets.Link(b"b", b"a", 0)
    sent = [sender.pack(Want([number]), 0) for number in range(300)] * 2
    random.Random(1).shuffle(sent)
    taken = []
    for data in sent:
        try:
            taken += receiver.unpack(data, 0).pieces
        except packets.Dropped:
            continue
    assert sorted(taken) == list(range(300))
    assert receiver.unpack(packets.pack(b"a", Want([]), packets.Counters(2**32 - 1)), 0)


def fetch(upload):
    download = transfer.Download()
    while not download.complete:
        upload.work()
        for piece in reversed(upload.answer(download.want(0, -1))):
            download.add(piece)
    return download.save


@pytest.mark.parametrize("size", [1, 1039, 1040, 300_000])
def test_a_state_of_any_size_arrives_whole(size):
    save = random.Random(size).randbytes(size)
    assert fetch(transfer.Upload(0, save)) == save


def test_a_state_that_is_corrupt_or_too_large_is_refused(monkeypatch):
    (download := transfer.Download()).want(0, 0)
    with pytest.raises(packets.Dropped):
        download.add(Piece(0, 10**9, b""))
    with pytest.raises(tickboard.FormatError, match="decompressed"):
        download.add(Piece(0, 1, b"junk"))
    monkeypatch.setattr(transfer, "MAX_STATE_BYTES", 2**20)
    with pytest.raises(tickboard.FormatError, match="limit of 1 MiB"):
        fetch(transfer.Upload(0, bytes(2**22)))


def test_the_messages_are_those_of_this_version():
    """If this fails, raise `messages.VERSION` along with the digest."""
    kinds = msgspec.inspect.type_info(messages.Message)
    assert (messages.VERSION, xxh32_hexdigest(repr(layout(kinds)).encode())) == (1, "f0096d6a")


def layout(kind):
    if isinstance(kind, msgspec.inspect.StructType):
        return kind.tag, [(field.name, layout(field.type)) for field in kind.fields]
    inner = getattr(kind, "types", None) or getattr(kind, "item_types", None) or []
    inner = [kind.item_type] if hasattr(kind, "item_type") else inner
    members = list(map(int, kind.cls)) if isinstance(kind, msgspec.inspect.EnumType) else []
    return type(kind).__name__, members, list(map(layout, inner))


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("127.0.0.1:7777", ("127.0.0.1", 7777)),
        (" localhost:7777\n", ("localhost", 7777)),
        (":7777", ("127.0.0.1", 7777)),
        ("", ("127.0.0.1", 0)),
        ("::1", ("::1", 0)),
        ("[::1]", ("::1", 0)),
        ("[::1]:7777", ("::1", 7777)),
    ],
)
def test_addresses_as_they_are_typed(text, parts):
    assert transport.split(text) == parts


@pytest.mark.parametrize("text", ["7777", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:x", 7777])
def test_bad_addresses(text):
    with pytest.raises(tickboard.InvalidArgument):
        transport.split(text)
