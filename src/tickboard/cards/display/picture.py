"""A view as a picture of the table."""

import math
from collections.abc import Sequence
from typing import Any
from zlib import crc32

from PIL.Image import Image

from tickboard.cards.engine.world import MAX_MANA
from tickboard.cards.language.text import keyword_label
from tickboard.cards.position import PLAYERS
from tickboard.core.drawing import INK, PAPER, SEAT_COLOURS, Canvas, Colour, Point, blend

_WIDTH, _HEIGHT = 1080, 800
_MIDDLE_X, _MIDDLE_Y = _WIDTH / 2, 362
_TABLE, _FELT, _DIM = "#18222e", "#243443", "#93a4b5"
_MANA, _ATTACK, _HEALTH, _ARMOR, _GOLD = "#2f7fd1", "#b8860b", "#b23a3a", "#6b7885", "#e6b800"
_ICE = "#a8dcff"
_ART = ("#3d7ea6", "#b5651d", "#3f8f6f", "#96588a", "#8a8635", "#5563a8", "#a8504d")
_CARD = 100, 158
_MINION = 112, 118

Seen = dict[str, Any]


def _fitted(canvas: Canvas, at: Point, text: str, size: float, room: float, ink: Colour) -> None:
    width = canvas.text_width(text, size)
    canvas.text(at, text, max(5, min(size, size * room / max(width, 1))), ink)


def _wrapped(canvas: Canvas, text: str, size: float, room: float, most: int) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and canvas.text_width(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        elif len(lines) == most:
            lines[-1] = lines[-1].rpartition(" ")[0] + "..."
            break
        else:
            lines.append(word)
    return lines


def _badge(canvas: Canvas, at: Point, value: int, fill: Colour, radius: float = 14) -> None:
    canvas.ellipse(at, radius, fill, PAPER, 1.5)
    _fitted(canvas, at, str(value), radius * 1.2, radius * 1.6, PAPER)


def _emblem(canvas: Canvas, corner: Point, size: Point, name: str) -> None:
    """A card's art: a star, whose colour and shape follow from the name."""
    bits = crc32(name.encode())
    colour, points, waist = _ART[bits % len(_ART)], 3 + (bits >> 8) % 6, 0.35 + (bits >> 16) % 4 / 8
    canvas.rectangle(corner, size, colour, radius=6)
    x, y, reach = corner[0] + size[0] / 2, corner[1] + size[1] / 2, min(size) * 0.42
    canvas.ellipse((x, y), reach * 1.08, blend(colour, INK, 0.3))
    angles = (math.pi * step / points for step in range(2 * points))
    radii = [reach, reach * waist] * points
    star = [(x + r * math.sin(a), y - r * math.cos(a)) for a, r in zip(angles, radii, strict=True)]
    canvas.polygon(star, blend(colour, PAPER, 0.65))


def _hand_card(canvas: Canvas, centre: Point, card: Seen) -> None:
    (width, height), x = _CARD, centre[0]
    left, top = x - width / 2, centre[1] - height / 2
    canvas.rectangle((left, top), _CARD, PAPER, _GOLD if card["legendary"] else None, 3, 9)
    _emblem(canvas, (left + 5, top + 5), (width - 10, 44), card["name"])
    _fitted(canvas, (x, top + 59), card["name"], 12, width - 8, INK)
    for row, line in enumerate(_wrapped(canvas, card["text"], 9.5, width - 10, 6)):
        canvas.text((x, top + 75 + 11 * row), line, 9.5, blend(INK, PAPER, 0.2))
    _fitted(canvas, (x, top + height - 10), (card["tribe"] or "").title(), 9, 46, INK)
    _badge(canvas, (left + 13, top + 11), card["cost"], _MANA, 13)
    if card["attack"] is not None:
        _badge(canvas, (left + 13, top + height - 11), card["attack"], _ATTACK, 12)
        _badge(canvas, (left + width - 13, top + height - 11), card["health"], _HEALTH, 12)


def _states(character: Seen) -> str:
    states = [state for state in ("frozen", "asleep", "silenced") if character[state]]
    return ", ".join(keyword_label(word).lower() for word in [*character["keywords"], *states])


def _minion(canvas: Canvas, centre: Point, minion: Seen) -> None:
    (width, height), x = _MINION, centre[0]
    left, top = x - width / 2, centre[1] - height / 2
    if "taunt" in minion["keywords"]:
        canvas.rectangle((left - 6, top - 6), (width + 12, height + 12), _DIM, radius=14)
    edge = _GOLD if "divine_shield" in minion["keywords"] else None
    canvas.rectangle((left, top), _MINION, _ICE if minion["frozen"] else PAPER, edge, 4, 10)
    _emblem(canvas, (left + 6, top + 6), (width - 12, 54), minion["name"])
    _fitted(canvas, (x, top + 72), minion["name"], 13, width - 10, INK)
    _fitted(canvas, (x, top + 87), _states(minion), 10, width - 10, blend(INK, PAPER, 0.3))
    _badge(canvas, (left + 15, top + height - 10), minion["attack"], _ATTACK)
    _badge(canvas, (left + width - 15, top + height - 10), minion["health"], _HEALTH)
    if minion["health"] < minion["max_health"]:
        canvas.text(
            (left + width - 32, top + height - 12), f"of {minion['max_health']}", 10, _HEALTH, "rm"
        )


def _row(count: int, pitch: float) -> list[float]:
    return [_MIDDLE_X + (place - (count - 1) / 2) * pitch for place in range(count)]


def _panel(canvas: Canvas, centre: Point, title: str, detail: str, lit: bool = True) -> None:
    x, y = centre
    canvas.rectangle((x - 60, y - 28), (120, 56), _FELT, _DIM if lit else None, 1, 10)
    _fitted(canvas, (x, y - 9), title, 13, 108, PAPER if lit else _DIM)
    _fitted(canvas, (x, y + 11), detail, 11, 108, _DIM)


def _hero(canvas: Canvas, y: float, seat: int, player: Seen, is_active: bool) -> None:
    hero, x = player["hero"], _MIDDLE_X
    edge = _ICE if hero["frozen"] else PAPER if is_active else None
    canvas.rectangle((x - 76, y - 34), (152, 68), SEAT_COLOURS[seat], edge, 3, 16)
    _fitted(
        canvas,
        (x, y - 8),
        hero.get("name") or player["class"].replace("_", " ").title(),
        21,
        110,
        PAPER,
    )
    _fitted(
        canvas, (x, y + 16), ", ".join(filter(None, [PLAYERS[seat], _states(hero)])), 12, 100, PAPER
    )
    _badge(canvas, (x + 74, y + 18), hero["health"], _HEALTH, 18)
    if player["armor"]:
        _badge(canvas, (x + 74, y - 18), player["armor"], _ARMOR)
    if hero["attack"]:
        _badge(canvas, (x - 74, y + 18), hero["attack"], _ATTACK, 18)
    power, weapon = player["power"], player["weapon"]
    detail = "used" if power["used"] else f"{power['cost']} mana"
    _panel(canvas, (x + 166, y), power["name"], detail, not power["used"])
    if weapon:
        _panel(
            canvas,
            (x - 166, y),
            weapon["name"],
            f"{weapon['attack']} attack, {weapon['health']} left",
        )


def _resources(canvas: Canvas, y: float, player: Seen) -> None:
    for place in range(min(MAX_MANA, max(player["crystals"], player["mana"]))):
        x, is_locked = 822 + 23 * place, place >= player["crystals"] - player["locked"]
        fill = _MANA if place < player["mana"] else _HEALTH if is_locked else _FELT
        gem = [(x, y - 3), (x + 9, y + 9), (x, y + 21), (x - 9, y + 9)]
        canvas.polygon(gem, fill, _DIM, 1)
    canvas.text((813, y - 16), f"Mana {player['mana']} of {player['crystals']}", 14, PAPER, "lm")
    fatigue = f", fatigue {player['fatigue']}" if player["fatigue"] else ""
    canvas.text((40, y - 16), f"Deck {player['deck_size']}{fatigue}", 14, PAPER, "lm")
    if count := player["secret_count"]:
        names = ", ".join(card["name"] for card in player["secrets"] or ()) or f"{count} hidden"
        for row, line in enumerate(_wrapped(canvas, f"Secrets: {names}", 12, 260, 2)):
            canvas.text((40, y + 6 + 15 * row), line, 12, _GOLD, "lm")


def _hand(canvas: Canvas, y: float, seat: int, size: int, cards: Sequence[Seen] | None) -> None:
    if cards is not None:
        for x, card in zip(_row(size, _CARD[0] + 6), cards, strict=True):
            _hand_card(canvas, (x, y), card)
        return
    back = blend(SEAT_COLOURS[seat], INK, 0.45)
    for x in _row(size, 54):
        canvas.rectangle((x - 24, y - 34), (48, 68), back, _DIM, 1, 7)
        canvas.polygon([(x, y - 16), (x + 11, y), (x, y + 16), (x - 11, y)], SEAT_COLOURS[seat])


def _choice(canvas: Canvas, choice: Seen) -> None:
    width, height = max(300, choice["count"] * (_CARD[0] + 12) + 24), _CARD[1] + 56
    canvas.rectangle(
        (_MIDDLE_X - width / 2, _MIDDLE_Y - height / 2), (width, height), _TABLE, _GOLD, 2, 14
    )
    verb = "discovers" if choice["kind"] == "discover" else "chooses one"
    title = f"{choice['card']}: {PLAYERS[choice['seat']]} {verb}"
    _fitted(canvas, (_MIDDLE_X, _MIDDLE_Y - height / 2 + 20), title, 15, width - 20, PAPER)
    _hand(canvas, _MIDDLE_Y + 16, choice["seat"], choice["count"], choice["options"])


def _headline(view: Seen) -> str:
    if view["result"] != "ongoing":
        return "A draw" if view["result"] == "draw" else f"{view['result']} wins"
    stage = f"Turn {view['turn']}" if view["turn"] else "Mulligan"
    return f"{stage}: {PLAYERS[view['active']]} to act"


def draw_table(view: Seen) -> Image:
    canvas = Canvas(_WIDTH, _HEIGHT, 1, _TABLE)
    canvas.rectangle((24, _MIDDLE_Y - 166), (_WIDTH - 48, 332), _FELT, radius=28)
    for start, end in (60, _MIDDLE_X - 100), (_MIDDLE_X + 100, _WIDTH - 60):
        canvas.line([(start, _MIDDLE_Y), (end, _MIDDLE_Y)], blend(_FELT, _DIM, 0.4), 1)
    canvas.text((_MIDDLE_X, _MIDDLE_Y), _headline(view), 15, PAPER)
    for seat, player in enumerate(view["players"]):
        is_near = seat == (view["seat"] or 0)
        away = 1 if is_near else -1
        for x, minion in zip(_row(len(player["board"]), 136), player["board"], strict=True):
            _minion(canvas, (x, _MIDDLE_Y + away * 87), minion)
        _hero(canvas, _MIDDLE_Y + away * 214, seat, player, seat == view["active"])
        _resources(canvas, _MIDDLE_Y + away * 214, player)
        _hand(canvas, 706 if is_near else 58, seat, player["hand_size"], player["hand"])
    if view["choice"]:
        _choice(canvas, view["choice"])
    return canvas.image()
