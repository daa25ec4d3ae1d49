import shutil
from contextlib import ExitStack

import pytest
from web.clients import PATIENCE, Client, open_room

from tickboard.web.limits import Limits
from tickboard.web.lobby import Lobby
from tickboard.web.server import Server
from tickboard.web.turns import TurnTable

_FEATURES_OFF = [
    # The window's own controls are web pages too, which take a second to load for each visitor.
    "InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup",
    # The flag replaces Playwright's. These are from its list, and keep Chromium steady and offline.
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,PaintHolding,HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,OptimizationHints,AimEnabled",
    "NetworkTimeServiceQuerying,PreconnectToSearch",
]
_QUIET = [
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def limits():
    """Parametrize it to change some."""
    return {}


@pytest.fixture
def games():
    """The user's own, as the command line names them."""
    return []


@pytest.fixture
def server(tmp_path, limits, games, monkeypatch):
    monkeypatch.setattr(TurnTable, "bot_pause", 0)
    made = Server(port=0, data=tmp_path, limits=Limits(**limits), warm_ahead=False, games=games)
    with made.in_background():
        yield made


@pytest.fixture
def no_countdown(monkeypatch):
    monkeypatch.setattr("tickboard.web.games.beach._COUNTDOWN_TICKS", 0)


@pytest.fixture
def new_rooms_wait(monkeypatch):
    """For their first visitor, however soon an empty room is closed."""

    def add(lobby, room, usual=Lobby._add):
        room.empty_since = None
        return usual(lobby, room)

    monkeypatch.setattr(Lobby, "_add", add)


@pytest.fixture
def join(server, stack):
    return lambda key, **hello: Client(stack, server, key, **hello)


@pytest.fixture
def host(server, join):
    """Open a room, sit down in it, and wait for its kernels."""

    def host(*args, **options):
        player = join(**open_room(server, *args, **options))
        player.until(lambda state: state["room"]["ready"])
        return player

    return host


@pytest.fixture(scope="package")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None
    )
    if program is None:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def visit(browser, server, stack):
    """Open a page as a new person. Any error in it, or request to elsewhere, fails the test."""
    faults = []

    def visit(address=None, **device):
        context = stack.enter_context(browser.new_context(**device))
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        own = (server.url, "data:", "blob:")
        context.on("weberror", lambda found: faults.append(found.error.stack))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda note: "Security" in note.text and faults.append(note.text))
        page.goto(address or server.url)
        return page

    yield visit
    assert faults == []
