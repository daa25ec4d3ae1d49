"""The eight ways to turn and mirror a board."""

from tickboard.core.kernel import kernel
from tickboard.core.records import U64, u64
from tickboard.othello.rules import bit_of, last_square


@kernel.inline
def _swap(bits: U64, lower: U64, shift: U64) -> U64:
    """Exchange the bits of `lower` with those `shift` places above them."""
    changed = (bits ^ bits >> shift) & lower
    return bits ^ changed ^ changed << shift


@kernel.inline
def _next_image(bits: U64, step: int) -> U64:
    """Mirroring in the middle and in a diagonal, by turns, goes through all eight."""
    if step % 2:
        bits = _swap(bits, u64(0x00AA00AA00AA00AA), 7)
        bits = _swap(bits, u64(0x0000CCCC0000CCCC), 14)
        return _swap(bits, u64(0x00000000F0F0F0F0), 28)
    bits = _swap(bits, u64(0x5555555555555555), 1)
    bits = _swap(bits, u64(0x3333333333333333), 2)
    return _swap(bits, u64(0x0F0F0F0F0F0F0F0F), 4)


@kernel
def standard_form(own: U64, other: U64, square: int) -> tuple[U64, U64, int]:
    """A position and a square in it, turned so that all their images give the same."""
    bit = bit_of(square)
    least = own, other, bit
    for step in range(7):
        own, other, bit = _next_image(own, step), _next_image(other, step), _next_image(bit, step)
        if (own, other, bit) < least:
            least = own, other, bit
    return least[0], least[1], last_square(least[2])
