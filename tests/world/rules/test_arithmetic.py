"""Numbers in rules: random expressions against exact Python, and the edges one by one."""

import math
import random

import numpy as np
import pytest
from world.scripts import evaluate, module_from

from tickboard import world as tw

EDGES = [0, 1, -1, 2, 3, 7, -7, 8, 31, 32, 33, 127, 128, 255, 256, -128, 2**15, 2**31 - 1, -(2**31)]
TYPES = {"a": "int32", "b": "uint8", "c": "int8", "d": "uint16", "e": "int64", "f": "bool_"}


def wrap(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


OPERATIONS = {
    "({} + {})": lambda a, b, bits: a + b,
    "({} - {})": lambda a, b, bits: a - b,
    "({} * {})": lambda a, b, bits: a * b,
    "({} // {})": lambda a, b, bits: a // b if b else 0,
    "({} % {})": lambda a, b, bits: a % b if b else 0,
    "({} & {})": lambda a, b, bits: a & b,
    "({} | {})": lambda a, b, bits: a | b,
    "({} ^ {})": lambda a, b, bits: a ^ b,
    "({} << {})": lambda a, b, bits: a << b % bits,
    "({} >> {})": lambda a, b, bits: a >> b % bits,
    "min({}, {})": lambda a, b, bits: min(a, b),
    "max({}, {})": lambda a, b, bits: max(a, b),
    "({} < {})": lambda a, b, bits: int(a < b),
    "({} == {})": lambda a, b, bits: int(a == b),
    "({} or {})": lambda a, b, bits: a or b,
    "abs({} - {})": lambda a, b, bits: abs(wrap(a - b, bits)),
}
UNARY = {"(-{})": lambda a: -a, "(~{})": lambda a: ~a}


def expression(rng, depth, literal=False):
    """Its text, its width, and a function that works it out exactly."""
    if literal:
        number = rng.choice(EDGES)
        return f"({number})", 32, lambda cell: number
    if depth == 0:
        name = rng.choice(list(TYPES))
        return f"cell.{name}", 64 if name == "e" else 32, lambda cell: int(cell[name])
    if rng.random() < 0.1:
        (form, change), (text, bits, inner) = (
            rng.choice(list(UNARY.items())),
            expression(rng, depth - 1),
        )
        return form.format(text), bits, lambda cell: wrap(change(inner(cell)), bits)
    form = rng.choice(list(OPERATIONS))
    shifts = "<<" in form or ">>" in form
    parts = [expression(rng, rng.randrange(depth)), expression(rng, depth - 1, rng.random() < 0.4)]
    if not shifts and " or " not in form and rng.random() < 0.3:
        parts.reverse()
    (left, left_bits, first), (right, right_bits, second) = parts
    compares = " < " in form or "==" in form
    bits = 32 if compares else left_bits if shifts else max(left_bits, right_bits)
    return (
        form.format(left, right),
        bits,
        lambda cell: wrap(OPERATIONS[form](first(cell), second(cell), bits), bits),
    )


@pytest.mark.parametrize("seed", range(4))
def test_narrowed_integer_arithmetic_is_exact(seed, tmp_path):
    rng = random.Random(seed)
    cases = [expression(rng, rng.randint(1, 4)) for _ in range(50)]
    module = module_from(
        tmp_path,
        "\n".join(
            [
                "@struct\nclass Numbers:",
                *(f"    {name}: np.{kind}" for name, kind in TYPES.items()),
                "@struct\nclass Results:",
                *(f"    r{n}: np.int64" for n in range(len(cases))),
                "@singleton\nclass Sums:\n    given: Grid2[Numbers] = Grid2(200, 1)",
                "    found: Grid2[Results] = Grid2(200, 1)",
                "@system\ndef work(sums: Mut[Sums]):\n    for at in parallel(sums.found):",
                "        cell = sums.given[at]",
                f"        sums.found[at] = Results({', '.join(case[0] for case in cases)})",
            ]
        ),
    )
    world = tw.World([module.work])
    given = world[module.Sums].given.to_numpy()
    for name, kind in TYPES.items():
        pool = EDGES + [rng.getrandbits(64) - 2**63 for _ in range(6)] + [-(2**63), 2**63 - 1]
        given[name] = np.array(rng.choices(pool, k=200)).astype(getattr(np, kind))
    world[module.Sums].given.load_numpy(given)
    (debugged := tw.World([module.work], debug=True)).load_state(world.dump_state())
    world.tick()
    debugged.tick()
    assert debugged.state_hash() == world.state_hash()
    found = world[module.Sums].found.to_numpy().view(np.int64).reshape(200, -1).T.tolist()
    for (text, _, exact), row in zip(cases, found, strict=True):
        assert row == [exact(cell) for cell in given[0]], text


F = np.float32
FACTS = {
    "i(2147483647) + 1": -(2**31),
    "i(-7) // 2": -4,
    "i(-7) % 2": 1,
    "trunc_div(i(-7), 2)": -3,
    "trunc_mod(i(-7), i(2))": -1,
    "trunc_div(i(5), i(0))": 0,
    "trunc_div(i(-2147483648), i(-1))": -(2**31),
    "i(1) << i(33)": 2,
    "i(3) * 2654435761": wrap(3 * 2654435761, 32),
    "np.int64(i(1)) << 40": 2**40,
    "np.uint32(i(-1)) >> 4": 2**28 - 1,
    "np.uint32(i(-1)) // 7": (2**32 - 1) // 7,
    "np.uint64(i(-1)) % 1000": (2**64 - 1) % 1000,
    "np.int8(-1) // np.uint64(2**62) == np.int8(i(-1)) // np.uint64(2**62)": 1,
    "np.uint32(i(-1)) > i(-1)": 1,
    "np.uint8(i(300))": 44,
    "i(3) ** 4 + 2 ** i(5)": 113,
    "i(-6).bit_count() + i(255).bit_length()": 10,
    "int(f(-2.9))": -2,
    "int(f(1e20))": 2**31 - 1,
    "int(f(-1e20))": -(2**31),
    "int(f(0.0) / f(0.0))": 0,
    "round(f(2.5)) + math.floor(f(-0.5)) + math.ceil(f(0.1))": 2,
    "i(7) / 2": 3.5,
    "f(0.1) + 0.2": F(0.1) + F(0.2),
    "f(0.1) * f(0.3) + f(-0.03)": F(0.1) * F(0.3) + F(-0.03),
    "np.float64(f(0.5)) / 3": 0.5 / 3,
    "f(1e-45) * 1": F(1e-45),
    "f(-7.5) % 2 + f(-7.5) // 2": -3.5,
    "f(1.0) / 0": math.inf,
    "math.sqrt(f(2.0))": np.sqrt(F(2)),
    "f(2.0) ** -2": 0.25,
    "clamp(i(12), 0, 9) + lerp(f(1.0), 3, 0.5)": 11,
    "noise(int2(i(-3), 4), i(99))": tw.noise(tw.int2(-3, 4), 99),
    "(int2(i(3), 4) * 0.5).length()": 2.5,
    "(-int3(i(1), 2, 3) % 4).dot((1, 10, 100))": 123,
    "float3(f(1.0), 0, 0).cross(float3(0, 1, 0)).z": 1,
    "(float2x2(f(1.0), 2, 3, 4) @ float2x2.identity() @ float2(1, 1)).y": 7,
    "float3x3(f(1.0), 2, 3, 4, 5, 6, 7, 8, 9).transposed()[0][i(2)]": 7,
    "round(quaternion.around(float3(0, 0, 2), f(1.5707964)).rotate(float3(5, 0, 0)).y)": 5,
    "Color(f(0.5), 0, 0).a + Color32(i(257), 0, 0).r": 2,
    "Rect(0, 0, f(2.0), 2).contains(float2(1, 1))": 1,
}
FUNCTIONS = {
    "sin": [0.5, -3, 40],
    "cos": [0, 2.5],
    "tan": [1],
    "exp": [-9, 0.3, 20],
    "log": [1e-9, 7],
}


def test_the_edges_of_arithmetic(tmp_path):
    found = evaluate(tmp_path, FACTS)
    assert found == {text: float(value) for text, value in FACTS.items()}


def test_our_transcendentals_are_accurate_and_the_same_in_python(tmp_path):
    calls = [(name, (float(F(x)),)) for name, inputs in FUNCTIONS.items() for x in inputs]
    calls += [("atan2", (y, x)) for y in (-2.0, 0.0, 1.0) for x in (-1.0, 0.0, 3.0)]
    texts = [f"{name}({', '.join(f'f({x})' for x in given)})" for name, given in calls]
    for (name, given), found in zip(calls, evaluate(tmp_path, texts).values(), strict=True):
        assert found == getattr(tw, name)(*given)
        assert found == pytest.approx(getattr(math, name)(*given), rel=1.2e-7)
