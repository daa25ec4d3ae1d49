"""The pygame programs, in the manual and in examples/, run without a display."""

import sys
from pathlib import Path

import pytest
from docs.pages import blocks
from support import EXAMPLES

import tickboard
from tickboard import net
from tickboard.core.usercode import import_file


@pytest.fixture
def pygame(monkeypatch, reader):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    import pygame

    pygame.display.init()
    yield pygame
    pygame.quit()


def on_every_frame(pygame, monkeypatch, other, act):
    """Between the program's frames, update the other peer, and `act` until that is true."""
    frames = iter(range(2000))

    def flip():
        next(frames)
        other.update()
        if other.confirmed_tick > 5 and act():
            pygame.event.post(pygame.Event(pygame.QUIT))

    monkeypatch.setattr(pygame.display, "flip", flip)


@pytest.mark.xdist_group("net")
@pytest.mark.parametrize("role", ["host", "join"])
def test_the_window_of_ones_own_game(role, pygame, monkeypatch):
    (rules,) = blocks("docs/start/game-developer.md", "python")
    window = blocks("docs/guides/net-own-game.md", "python")[0]
    Path("coins.py").write_text(rules)
    coins, program, others = import_file("coins.py").Coins, {}, []

    def flip():
        if not others:
            others.append(net.Guest(program["session"].address, program["session"].code, coins))
        on_every_frame(pygame, monkeypatch, others[0], lambda: True)

    arguments = ["127.0.0.1:0"]
    if role == "join":
        others.append(net.Host(coins()))
        arguments = [others[0].address, others[0].code]
    monkeypatch.setattr(pygame.display, "flip", flip)
    monkeypatch.setattr(sys, "argv", ["play.py", role, *arguments])
    exec(window, program)
    with others[0] as other:
        assert other.replay().play(5).state == program["session"].replay().play(5).state


@pytest.mark.parametrize("game_name", ["beach", "sand"])
def test_a_person_plays_in_the_lan_example(game_name, pygame, monkeypatch):
    lan = import_file(EXAMPLES / "lan.py")
    monkeypatch.setattr(sys, "argv", ["lan.py", "host", game_name, "--listen", "127.0.0.1:0"])
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: (150, 150))
    monkeypatch.setattr(pygame.mouse, "get_pressed", lambda: (True, False, False))
    with lan.open_session() as host:
        monkeypatch.setattr(sys, "argv", ["lan.py", "join", host.address, host.code])

        def press_keys_until_it_shows():
            for key in (pygame.K_LEFT, pygame.K_3):
                pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key))
            if game_name == "beach":
                post = host.game.board.signpost_at(2, 2)
                return post and (post.owner, post.dir.name) == (1, "LEFT")
            from tickboard.world.sand import Field, Material

            return host.game[Field].cells[49, 138] == Material.WALL

        on_every_frame(pygame, monkeypatch, host, press_keys_until_it_shows)
        with lan.open_session() as guest:
            lan.play(guest)
    assert tickboard.Replay.load("lan.replay").verify()
