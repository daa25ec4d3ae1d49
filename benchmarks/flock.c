/* The flock of benchmarks/entities.py, on a uniform grid that a counting sort rebuilds each tick. */
#include <stdlib.h>
#include <string.h>

typedef struct { float x, y, vx, vy; } Bird;

static int cell(float position, float radius, int cells) {
    int index = (int)(position / radius);
    return index < 0 ? 0 : index >= cells ? cells - 1 : index;
}

static float wrapped(float position, float side) {
    return position < 0 ? position + side : position >= side ? position - side : position;
}

void flock(Bird *birds, int count, float side, float radius, int ticks) {
    int cells = (int)(side / radius) + 1, *starts = malloc((cells * cells + 2) * sizeof(int));
    int *homes = malloc(count * sizeof(int));
    Bird *sorted = malloc(count * sizeof(Bird));
    while (ticks--) {
        memset(starts, 0, (cells * cells + 2) * sizeof(int));
        for (int i = 0; i < count; i++) {
            homes[i] = cell(birds[i].y, radius, cells) * cells + cell(birds[i].x, radius, cells);
            starts[homes[i] + 2]++;
        }
        for (int i = 2; i < cells * cells + 2; i++) starts[i] += starts[i - 1];
        for (int i = 0; i < count; i++) sorted[starts[homes[i] + 1]++] = birds[i];
        for (int i = 0; i < count; i++) {
            Bird me = birds[i];
            int column = homes[i] % cells, row = homes[i] / cells, seen = 0;
            int left = column > 0 ? column - 1 : 0, right = column + 1 < cells ? column + 1 : column;
            float vx = 0, vy = 0, ax = 0, ay = 0;
            for (int y = row > 0 ? row - 1 : 0; y <= row + 1 && y < cells; y++)
                for (int k = starts[y * cells + left]; k < starts[y * cells + right + 1]; k++) {
                    float dx = me.x - sorted[k].x, dy = me.y - sorted[k].y;
                    if (dx * dx + dy * dy <= radius * radius)
                        seen++, vx += sorted[k].vx, vy += sorted[k].vy, ax += dx, ay += dy;
                }
            me.vx += (vx / seen - me.vx) * 0.05f + ax * 0.002f;
            me.vy += (vy / seen - me.vy) * 0.05f + ay * 0.002f;
            me.x = wrapped(me.x + me.vx, side), me.y = wrapped(me.y + me.vy, side);
            birds[i] = me;
        }
    }
    free(starts), free(homes), free(sorted);
}
