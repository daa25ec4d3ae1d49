"""The three rules on Taichi's CPU back end, for benchmarks/world.py: dense, padded, one thread."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu, cpu_max_num_threads=1, log_level=ti.ERROR)

SIZE = 1024


@ti.kernel
def heat(old: ti.template(), new: ti.template()):
    for y in range(1, SIZE + 1):
        for x in range(1, SIZE + 1):
            near = old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1]
            new[y, x] = (old[y, x] * 4 + near) >> 3


@ti.kernel
def life(old: ti.template(), new: ti.template()):
    for y in range(1, SIZE + 1):
        for x in range(1, SIZE + 1):
            near = ti.u8(0)
            for dy, dx in ti.static(ti.ndrange((-1, 2), (-1, 2))):
                near += old[y + dy, x + dx]
            new[y, x] = ti.u8((near == 3) | (near == 4) & (old[y, x] == 1))


@ti.kernel
def sand(cells: ti.template(), offset: int):
    for row in range(SIZE // 2 - offset):
        for column in range(SIZE // 2 - offset):
            y, x = 1 + offset + 2 * row, 1 + offset + 2 * column
            block = ti.Vector([cells[y, x], cells[y, x + 1], cells[y + 1, x], cells[y + 1, x + 1]])
            for top, low in ti.static(((2, 0), (3, 1), (2, 1), (3, 0))):
                moves = ti.u8((block[top] == 1) & (block[low] == 0))
                block[top] -= moves
                block[low] += moves
            cells[y, x], cells[y, x + 1], cells[y + 1, x], cells[y + 1, x + 1] = block


def in_taichi(name, cells):
    fields = [ti.field(ti.i32 if name == "heat" else ti.u8, (SIZE + 2, SIZE + 2)) for _ in range(2)]

    def tick(number):
        if name == "sand":
            sand(fields[0], number % 2)
        else:
            {"heat": heat, "life": life}[name](fields[number % 2], fields[1 - number % 2])

    def start():
        fields[0].from_numpy(np.pad(cells, 1))
        return tick, lambda: fields[0].to_numpy()[1:-1, 1:-1]

    return start
