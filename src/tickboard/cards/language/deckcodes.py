"""The deck codes that Hearthstone's players share: base64 of a row of variable-length integers."""

import binascii
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from tickboard.core.errors import InvalidArgument

_CODE = re.compile(r"(?<![A-Za-z0-9+])AAE[B-H][A-Za-z0-9+/]{6,}")
_HEADER = (0, 1)
_WILD = 1
_MORE = 0x80
_MOST_BITS = 35


def code_in(text: str) -> str | None:
    """The first code in a text, such as a link, without its padding."""
    found = _CODE.search(unquote(text))
    return found[0] if found else None


def _numbers(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number |= (byte & ~_MORE) << shift
        shift += 7
        if not byte & _MORE:
            yield number
            number = shift = 0
        elif shift > _MOST_BITS:
            return


def decode(code: str) -> tuple[int, list[tuple[int, int]]]:
    """The hero's number, and each card's with its count."""
    try:
        numbers = _numbers(b64decode(code + "=="))
        _zero, _version, _format = next(numbers), next(numbers), next(numbers)
        (hero,) = [next(numbers) for _ in range(next(numbers))]
        cards = [(next(numbers), copies) for copies in (1, 2) for _ in range(next(numbers))]
        cards += [(next(numbers), next(numbers)) for _ in range(next(numbers))]
    except (binascii.Error, StopIteration, ValueError):
        raise InvalidArgument("the deck code is cut short or damaged: copy it again") from None
    return hero, cards


def encode(hero: int, copies: Mapping[int, int]) -> str:
    """For cards that a deck has once or twice."""
    numbers = [*_HEADER, _WILD, 1, hero]
    for count in (1, 2, 3):
        cards = sorted(card for card in copies if copies[card] == count)
        numbers += [len(cards), *cards]
    data = bytearray()
    for number in numbers:
        while number >= _MORE:
            data.append(number % _MORE | _MORE)
            number //= _MORE
        data.append(number)
    return b64encode(data).decode()
